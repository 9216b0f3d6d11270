"""The consumer of the log's topic: it turns what Faust delivers into exactly what follows Redis's cursors.

A record is taken only if it has the very offset that comes next. An offset is passed over only
when the broker, asked directly, has no record there. In every other case Faust is sent back.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from redis.exceptions import RedisError

from followspot import limits
from followspot.errors import BadRecord, Unavailable
from followspot.log.base import Segment
from followspot.log.kafka.buffer import Held, PartitionBuffer, offset_of
from followspot.log.kafka.cluster import Cluster
from followspot.log.kafka.framing import Kind, TopicRecord, offsets_in
from followspot.log.kafka.lookup import Lookup
from followspot.log.kafka.outside import Outside

logger = logging.getLogger(__name__)

_SEGMENT_BYTES = limits.MIB
_HELD_BYTES = 8 * limits.MIB
_ENDS_EVERY = 0.2
_STALLED_AFTER = 2.0
_JOIN_TIMEOUT = 45


class TopicReader:
    """Buffers the records of this worker's partitions, and returns them as segments."""

    def __init__(self, cluster: Cluster, topic: str, lookup: Lookup, outside: Outside) -> None:
        self._cluster, self._topic, self._lookup, self._outside = cluster, topic, lookup, outside
        self._group = f"{topic}-workers"
        self._buffers: dict[int, PartitionBuffer] = {}
        self._news, self._room = asyncio.Event(), asyncio.Event()
        self._ends_at = -math.inf
        self._join_by = time.monotonic() + _JOIN_TIMEOUT
        self.assigned: set[int] = set()

    async def run(self) -> None:
        from followspot.log.kafka.faust_feed import FaustFeed  # a gateway has no use for Faust

        self._feed = FaustFeed(self._cluster, self._topic, self._group, self._on_assigned)
        await self._feed.run(self._take)

    async def read(self, positions: Mapping[int, str], wait: float) -> list[Segment]:
        if time.monotonic() > self._join_by:
            raise Unavailable(f"this worker cannot join Kafka's consumer group {self._group}")
        own = {number: position for number, position in positions.items() if number in self.assigned}
        for number, position in own.items():
            if number not in self._buffers or not self._buffers[number].covers(position):
                self._open_buffer(number, position)
        ends = await self._fresh_ends(own)
        for number, end in ends.items():
            if offset_of(own[number]) > end:
                return await self._start_over(number, offset_of(own[number]))
            await self._restart_if_stalled(number, end)
        self._news.clear()
        if not any(self._has_news(number, position) for number, position in own.items()):
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._news.wait()
        segments = (self._segment(number, position, ends.get(number)) for number, position in own.items())
        return [segment for segment in segments if segment]

    def release(self, segment: Segment) -> None:
        if buffer := self._buffers.get(segment.partition):
            buffer.release(segment.end)
            self._room.set()

    def _has_news(self, number: int, position: str) -> bool:
        return number not in self._buffers or self._buffers[number].next != offset_of(position)

    def _segment(self, number: int, position: str, topic_end: int | None) -> Segment | None:
        if (buffer := self._buffers.get(number)) is None:
            return None
        payloads, end = buffer.after(position, _SEGMENT_BYTES)
        caught_up = topic_end is not None and end >= topic_end
        if end != offset_of(position):
            return Segment(number, payloads, str(end), caught_up)
        return Segment(number, [], position, caught_up) if caught_up else None

    async def _fresh_ends(self, partitions: Collection[int]) -> dict[int, int]:
        """The partitions' end offsets, if it is time to ask again. An older answer cannot prove we are caught up."""
        if not partitions or time.monotonic() < self._ends_at + _ENDS_EVERY:
            return {}
        ends = await self._lookup.ends(partitions)
        self._ends_at = time.monotonic()
        return ends

    async def _restart_if_stalled(self, number: int, topic_end: int) -> None:
        buffer = self._buffers.get(number)
        if buffer is None:
            return
        if buffer.size or buffer.next >= topic_end:
            buffer.moved_at = time.monotonic()
        elif time.monotonic() > buffer.moved_at + _STALLED_AFTER:
            await self._find_next_record(number, buffer)
            self._seek(number, buffer)

    async def _start_over(self, number: int, offset: int) -> list[Segment]:
        """Rewinds a partition that has lost records. Folding the old ones again changes nothing."""
        span = await self._lookup.span(number)
        if offset <= span.end:  # the first answer came from a broker that no longer leads the partition
            return []
        reason = f"Kafka has lost records: the partition ends at offset {span.end}. It is read again from its start"
        await self._outside.report(self._topic, number, offset, reason)
        self._buffers.pop(number, None)
        return [Segment(number, [], str(span.start), caught_up=False)]

    async def _take(self, record: TopicRecord, ack: Callable[[], object]) -> None:
        while sum(buffer.size for buffer in self._buffers.values()) > _HELD_BYTES:
            self._room.clear()
            await self._room.wait()
        buffer = self._buffers.get(record.partition)
        if buffer is None or record.offset < buffer.next or (buffer.seeking and record.offset > buffer.next):
            return
        try:
            if record.offset > buffer.next:
                await self._find_next_record(record.partition, buffer)
            if record.offset == buffer.next:
                buffer.hold(Held(record.offset, await self._payload_of(record), ack))
                self._news.set()
            else:
                self._seek(record.partition, buffer)
        except (Unavailable, RedisError) as error:
            logger.debug("partition %d waits at offset %d: %s", record.partition, buffer.next, error)
            buffer.seeking = True  # it has stalled now, and a later read will send Faust back

    async def _payload_of(self, record: TopicRecord) -> bytes | None:
        match record.kind:
            case Kind.WHOLE:
                return record.value
            case Kind.INDEX:
                try:
                    return await self._lookup.joined(record.partition, offsets_in(record.value))
                except BadRecord as error:
                    await self._outside.report(self._topic, record.partition, record.offset, str(error))
            case None:
                await self._outside.take([record])
        return None

    async def _find_next_record(self, number: int, buffer: PartitionBuffer) -> None:
        """Moves the buffer past offsets that hold no record, and reports those that should have held one."""
        expected, span = buffer.next, await self._lookup.span(number)
        found = await self._lookup.first_record(number, max(expected, span.start), span.end)
        if 0 < expected == buffer.next < span.start:
            reason = f"Kafka removed offsets {expected} to {span.start - 1} before they were folded: raise retention.ms"
            await self._outside.report(self._topic, number, expected, reason)
        buffer.next = max(buffer.next, found)
        self._news.set()

    def _open_buffer(self, number: int, position: str) -> None:
        self._buffers[number] = PartitionBuffer(position)
        self._seek(number, self._buffers[number])
        self._room.set()

    def _seek(self, number: int, buffer: PartitionBuffer) -> None:
        buffer.seeking, buffer.moved_at = True, time.monotonic()
        if self._buffers.get(number) is buffer:
            self._feed.seek(number, buffer.next)

    def _on_assigned(self, partitions: set[int] | None) -> None:
        self.assigned = partitions or set()
        self._join_by = time.monotonic() + _JOIN_TIMEOUT if partitions is None else math.inf
        self._buffers.clear()
        self._news.set()
        self._room.set()
