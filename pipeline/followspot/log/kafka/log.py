"""The Kafka implementation of the `Log` protocol."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from followspot.log.base import Backlog, Segment
from followspot.log.intake import Intake
from followspot.log.kafka.buffer import offset_of
from followspot.log.kafka.cluster import Cluster, answering
from followspot.log.kafka.lookup import Lookup
from followspot.log.kafka.outside import Outside
from followspot.log.kafka.reader import TopicReader
from followspot.log.kafka.topics import Topic
from followspot.log.kafka.writer import TopicWriter
from followspot.log.records import Packed
from followspot.masking import Masker
from followspot.store.commit import Cursor
from followspot.store.redis.connection import Connection


class KafkaLog:
    """A `Log` on one topic. It is assigned partitions only while `consume` runs."""

    def __init__(self, cluster: Cluster, topic: Topic, connection: Connection, masker: Masker | None) -> None:
        self._topic, self._connection = topic, connection
        self._writer = TopicWriter(cluster, topic.name, topic.partitions)
        self._lookup = Lookup(cluster, topic.name)
        # Outside events in the log's own topic are part of the backlog, so they must not wait for it to shrink.
        outside = Outside(Intake(self, sys.maxsize, masker), connection, masker)
        self._reader = TopicReader(cluster, topic.name, self._lookup, outside)

    async def __aenter__(self) -> Self:
        try:
            async with answering():
                await self._lookup.start()
        except BaseException:
            await self._lookup.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._writer.close()
        await self._lookup.close()

    async def consume(self) -> None:
        """Takes a share of the partitions, until cancelled."""
        await self._reader.run()

    async def append(self, records: Sequence[Packed]) -> None:
        await self._writer.append(records)

    async def backlog(self) -> Backlog:
        ends = await self._lookup.ends(range(self._topic.partitions))
        cursors = await self._connection.redis.hmget(self._connection.keys.cursors, list(ends))
        folded = (offset_of(Cursor.parse(stored).position) for stored in cursors)
        return Backlog(sum(max(0, end - offset) for end, offset in zip(ends.values(), folded, strict=True)))

    def assigned(self) -> Collection[int]:
        return self._reader.assigned

    async def read(self, positions: Mapping[int, str], wait: float) -> list[Segment]:
        return await self._reader.read(positions, wait)

    async def release(self, segment: Segment) -> None:
        self._reader.release(segment)
