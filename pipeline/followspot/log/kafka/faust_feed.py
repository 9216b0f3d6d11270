"""The Faust agent on the log's topic. It joins the workers' group, and fetches from where the reader tells it to."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

from aiokafka import TopicPartition
from faust.types import TP

from followspot.log.kafka.cluster import Cluster
from followspot.log.kafka.faust_app import BATCH, App, Consumer, record_of
from followspot.log.kafka.framing import TopicRecord

_TICK = 0.01
_POLL = 0.2


class FaustFeed:
    """The records of this worker's partitions, each once it has been sought. A rebalance may repeat or drop some."""

    def __init__(
        self, cluster: Cluster, topic: str, group: str, on_assigned: Callable[[set[int] | None], None]
    ) -> None:
        """`on_assigned` gets None when a rebalance begins."""
        self._topic, self._on_assigned = topic, on_assigned
        self._app = App(cluster, group, _SeekingConsumer)
        self._app.on_partitions_revoked.connect(self._revoked)
        self._app.on_partitions_assigned.connect(self._assigned)

    def seek(self, partition: int, offset: int) -> None:
        cast(_SeekingConsumer, self._app.consumer).seeks[TP(self._topic, partition)] = offset

    async def run(self, take: Callable[[TopicRecord, Callable[[], object]], Awaitable[None]]) -> None:
        """Gives `take` each record and its ack, until cancelled or until either of the two fails."""

        async def feed(stream: Any) -> None:
            async for events in stream.noack_take(BATCH, within=_TICK):
                for event in events:
                    await take(record_of(event), event.ack)

        await self._app.run_agent(self._topic, feed)

    async def _revoked(self, *_: object, **__: object) -> None:
        self._on_assigned(None)

    async def _assigned(self, _: object, /, *arguments: Any, **__: object) -> None:
        (assigned,) = arguments
        self._on_assigned({place.partition for place in assigned})


class _SeekingConsumer(Consumer):
    """A consumer that starts each partition at Redis's cursor, and not at the group's offset."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.seeks: dict[TP, int] = {}
        self._fetched_to: dict[TP, int] = {}

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._fetched_to.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Does nothing. Faust calls it after each rebalance, and it would undo a seek to Redis's cursor."""
        return {}

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:  # noqa: ASYNC109
        """Seeks, and then fetches. After a seek at any other time, Faust drops what it takes for repeats."""
        wanted, self.seeks = self.seeks, {}
        seeks = {place: offset for place, offset in wanted.items() if self._fetched_to.get(place) != offset}
        for place, offset in seeks.items():
            self._fetched_to[place], self._read_offset[place] = offset, None
        fetched = await self._thread.call_thread(_fetch, self._thread._ensure_consumer(), seeks, set(self._fetched_to))
        for place in fetched.keys() & self._fetched_to.keys():
            self._fetched_to[place] = fetched[place][-1].offset + 1
        return fetched


async def _fetch(consumer: Any, seeks: dict[TP, int], sought: set[TP]) -> Any:
    own = consumer.assignment()
    for place in seeks.keys() & own:
        consumer.seek(TopicPartition(*place), seeks[place])
    if places := [place for place in own if place in sought]:
        return await consumer.getmany(*places, timeout_ms=_POLL * 1000)
    await asyncio.sleep(_POLL / 4)
    return {}
