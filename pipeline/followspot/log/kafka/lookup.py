"""Asks the brokers about the topic directly, outside the workers' group."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from followspot.errors import BadRecord
from followspot.log.kafka.cluster import TIMEOUT, Cluster, answering, stop
from followspot.log.kafka.framing import Kind, kind_of

_POLL_MS = 50


class Span(NamedTuple):
    """The offsets that a partition still holds."""

    start: int
    end: int


class Lookup:
    """Reads a topic's offsets and single records."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic = cluster, topic
        # It never fetches: a broker answers a connection in order, and a fetch waits for records.
        self._offsets = self._new_consumer()

    async def start(self) -> None:
        await self._offsets.start()

    async def close(self) -> None:
        await stop(self._offsets)

    async def ends(self, partitions: Iterable[int]) -> dict[int, int]:
        async with answering():
            found = await self._offsets.end_offsets([TopicPartition(self._topic, number) for number in partitions])
        return {place.partition: offset for place, offset in found.items()}

    async def span(self, partition: int) -> Span:
        place = TopicPartition(self._topic, partition)
        async with answering():
            starts = await self._offsets.beginning_offsets([place])
        return Span(starts[place], (await self.ends([partition]))[partition])

    async def first_record(self, partition: int, start: int, end: int) -> int:
        """The first of these offsets that holds a record, or else `end`. A transaction's marker is none."""
        async with self._reading(partition) as (consumer, place), answering():
            consumer.seek(place, start)
            while await consumer.position(place) < end:
                if found := await consumer.getmany(timeout_ms=_POLL_MS, max_records=1):
                    return min(end, int(found[place][0].offset))
        return end

    async def joined(self, partition: int, offsets: list[int]) -> bytes:
        """The payload whose parts are at these offsets."""
        parts = []
        async with self._reading(partition) as (consumer, place):
            for offset in offsets:
                async with answering():
                    parts.append(await _part_at(consumer, place, offset))
        return b"".join(parts)

    @asynccontextmanager
    async def _reading(self, partition: int) -> AsyncIterator[tuple[Any, Any]]:
        consumer, place = self._new_consumer(), TopicPartition(self._topic, partition)
        try:
            async with answering():
                await consumer.start()
            consumer.assign([place])
            yield consumer, place
        finally:
            await stop(consumer)

    def _new_consumer(self) -> Any:
        return AIOKafkaConsumer(
            **self._cluster.client_options(),
            auto_offset_reset="none",
            fetch_max_wait_ms=_POLL_MS,
            request_timeout_ms=TIMEOUT * 1000,
        )


async def _part_at(consumer: Any, place: Any, offset: int) -> bytes:
    if offset >= 0:
        consumer.seek(place, offset)
        try:
            record = await consumer.getone()
        except OffsetOutOfRangeError:
            pass
        else:
            if record.offset == offset and kind_of(record.headers) is Kind.PART:
                return bytes(record.value or b"")
    raise BadRecord(f"the part of a large record at offset {offset} is not in the topic")
