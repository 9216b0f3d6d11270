"""The producer of the log's topic."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from aiokafka.partitioner import murmur2

from followspot.errors import Unavailable
from followspot.log.kafka.cluster import TIMEOUT, Cluster, answering
from followspot.log.kafka.framing import PART_BYTES, Kind, index_of, parts_of
from followspot.log.records import Packed

BATCH_BYTES = PART_BYTES + 8 * 1024


class TopicWriter:
    """Appends records. Its producer is idempotent, so Kafka takes them once, in order, and with no gap."""

    def __init__(self, cluster: Cluster, topic: str, partitions: int) -> None:
        self._cluster, self._topic, self._partitions = cluster, topic, partitions
        self._producer: Any = None
        self._starting = asyncio.Lock()

    async def append(self, records: Sequence[Packed]) -> None:
        async with answering():
            producer = await self.start()
        try:
            await _offsets_of([await self._queue_record(producer, record) for record in records])
        except Unavailable:
            # After one lost batch, Kafka would refuse all that this producer sends to that partition.
            if self._producer is producer:
                await self.close()
            raise

    async def start(self) -> Any:
        async with self._starting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **self._cluster.client_options(),
                    enable_idempotence=True,
                    max_batch_size=BATCH_BYTES,
                    request_timeout_ms=TIMEOUT * 1000,
                )
                try:
                    await producer.start()
                except BaseException:
                    await producer.stop()
                    raise
                self._producer = producer
            return self._producer

    async def close(self) -> None:
        """Closes the producer, and drops what is unsent and so unacknowledged. `stop` would wait for the broker."""
        producer, self._producer = self._producer, None
        if producer is not None:
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(producer._sender.close(), 1)
            producer._closed = True
            await producer.client.close()

    async def _queue_record(self, producer: Any, record: Packed) -> asyncio.Future[Any]:
        key = record.session_id.encode()
        if len(record.payload) <= PART_BYTES:
            return await self._queue(producer, key, Kind.WHOLE, record.payload)
        parts = [await self._queue(producer, key, Kind.PART, part) for part in parts_of(record.payload)]
        return await self._queue(producer, key, Kind.INDEX, index_of(await _offsets_of(parts)))

    async def _queue(self, producer: Any, key: bytes, kind: Kind, value: bytes) -> asyncio.Future[Any]:
        # Kafka's usual hash, but over the count at the start: partitions added since must not move a session.
        partition = (murmur2(key) & 0x7FFFFFFF) % self._partitions
        async with answering():
            if partition not in await producer.partitions_for(self._topic):
                raise Unavailable(f"the topic {self._topic} has lost its partition {partition}")
            sent: asyncio.Future[Any] = await producer.send(self._topic, value, key, partition, headers=kind.headers)
        sent.add_done_callback(_notice_failure)
        return sent


async def _offsets_of(sent: list[asyncio.Future[Any]]) -> list[int]:
    offsets = []
    for one in sent:
        async with answering():
            offsets.append((await one).offset)
    return offsets


def _notice_failure(sent: asyncio.Future[Any]) -> None:
    """Retrieves a failed send's exception, or asyncio would log each. An append raises only the first."""
    if not sent.cancelled():
        sent.exception()
