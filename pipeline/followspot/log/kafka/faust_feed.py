"""The Faust app: it joins the workers' group, and its one agent hands on the records of our partitions.

This is the only module that imports Faust. It overrides some of Faust's internals, which is why
the version is pinned. tests/log and tests/faults put them to work on a real broker.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from mode.threads import WorkerThread
from mode.utils.futures import maybe_set_result

from followspot.errors import FollowspotError
from followspot.log.kafka.cluster import CLIENT_ID, METADATA_AGE_MS, SESSION_TIMEOUT, STOP_TIMEOUT, Cluster, explain
from followspot.log.kafka.framing import TopicRecord, kind_of

_BATCH = 64
_TICK = 0.01
_POLL = 0.2
_COMMIT_TIMEOUT = 1
_FOR_EVER = 10**9


class FaustFeed:
    """A partition flows once it has been sought. Records may come twice, or not at all, around a rebalance."""

    def __init__(
        self, cluster: Cluster, topic: str, group: str, on_assigned: Callable[[set[int] | None], None]
    ) -> None:
        """`on_assigned` gets None when a rebalance begins."""
        self._topic, self._on_assigned = topic, on_assigned
        self._app = _App(cluster, group)
        self._app.on_partitions_revoked.connect(self._revoked)
        self._app.on_partitions_assigned.connect(self._assigned)

    def seek(self, partition: int, offset: int) -> None:
        self._app.seeks[TP(self._topic, partition)] = offset

    async def run(self, take: Callable[[TopicRecord, Callable[[], object]], Awaitable[None]]) -> None:
        """Gives `take` each record and its ack, until cancelled or until either of the two fails."""
        app = self._app

        async def feed(stream: Any) -> None:
            try:
                async for events in stream.noack_take(_BATCH, within=_TICK):
                    for event in events:
                        await take(_record(event.message), event.ack)
            except Exception as error:  # Faust would restart the agent, without the records that it had taken
                await app.crash(error)

        app.agent(app.topic(self._topic, key_serializer="raw", value_serializer="raw"), concurrency=1)(feed)
        starting = asyncio.create_task(_start(app))
        try:
            error = await app.failure
            raise FollowspotError(f"reading the topic {self._topic} has failed. {explain(error)}") from error
        finally:
            await asyncio.wait([starting, asyncio.create_task(app.stop())], timeout=STOP_TIMEOUT)

    async def _revoked(self, *_: object, **__: object) -> None:
        self._on_assigned(None)

    async def _assigned(self, _: object, /, *arguments: Any, **__: object) -> None:
        (assigned,) = arguments
        self._on_assigned({place.partition for place in assigned})


async def _start(app: "_App") -> None:
    try:
        await app.start()
    except Exception as error:
        await app.crash(error)


def _record(message: Any) -> TopicRecord:
    kind = kind_of(message.headers or ())
    return TopicRecord(message.topic, message.partition, message.offset, message.timestamp, kind, message.value or b"")


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class _NoTables(TableManager):
    async def on_start(self) -> None:
        """As Faust's own, but without the second that it sleeps for tables to be declared."""
        await self._update_channels()
        await self.recovery.start()


class _App(faust.App):
    BootStrategy = _WithoutProducer

    def __init__(self, cluster: Cluster, group: str) -> None:
        super().__init__(
            group,
            broker=[f"kafka://{broker}" for broker in cluster.brokers],
            broker_client_id=CLIENT_ID,
            broker_commit_interval=1,
            broker_credentials=_credentials(cluster),
            broker_heartbeat_interval=1,
            # A worker that has no partition, or waits for Redis, does not poll. It would leave the group for good.
            broker_max_poll_interval=_FOR_EVER,
            broker_session_timeout=SESSION_TIMEOUT,
            broker_rebalance_timeout=10,
            broker_request_timeout=15,
            consumer_metadata_max_age_ms=METADATA_AGE_MS,
            env={},  # or variables such as BROKER_URL would overrule all this
            stream_buffer_maxsize=_BATCH,
            stream_wait_empty=False,  # commits are fenced, so a rebalance need not wait for any
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            TableManager=_NoTables,
        )
        self.seeks: dict[TP, int] = {}
        self.failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    async def crash(self, reason: BaseException) -> None:
        """Called from Faust's thread too."""
        self.failure.get_loop().call_soon_threadsafe(maybe_set_result, self.failure, reason)

    def _create_directories(self) -> None:
        """They are for tables, and there are none."""

    def _new_transport(self) -> driver.Transport:
        return _Transport(self.conf.broker_consumer, self)


class _Daemon(WorkerThread):
    """With the broker down, Faust's thread can take a minute to end. The process need not wait for it."""

    def start(self) -> None:
        self.daemon = True
        super().start()

    def stop(self) -> None:
        pass


class _Consumer(driver.Consumer):
    app: _App

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._thread.Worker = _Daemon
        self._fetched_to: dict[TP, int] = {}

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._fetched_to.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust does this after each rebalance, and it would undo a seek to Redis's cursor."""
        return {}

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:  # noqa: ASYNC109
        """Seeks are made here, between fetches. At any other time Faust drops what it takes for repeats."""
        wanted, self.app.seeks = self.app.seeks, {}
        seeks = {place: offset for place, offset in wanted.items() if self._fetched_to.get(place) != offset}
        for place, offset in seeks.items():
            self._fetched_to[place], self._read_offset[place] = offset, None
        fetched = await self._thread.call_thread(_fetch, self._thread._ensure_consumer(), seeks, set(self._fetched_to))
        for place in fetched.keys() & self._fetched_to.keys():
            self._fetched_to[place] = fetched[place][-1].offset + 1
        return fetched

    def on_buffer_full(self, tp: TP) -> None:
        """A full queue already holds the fetcher up. Faust would also pause the partition, and sleep a second."""

    def _new_offset(self, tp: TP) -> int | None:
        """Acks come in order, so the highest counts. Faust would wait for ever for the offsets that a seek skipped."""
        self._acked_index.pop(tp, None)
        self._gap.pop(tp, None)
        return max((offset + 1 for offset in self._acked.pop(tp, ())), default=None)

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """Kafka's offsets serve only the operator's tools, so failing to commit them is no reason to crash."""
        return bool(await self._thread.call_thread(_commit, self._thread._ensure_consumer(), offsets))


class _Transport(driver.Transport):
    Consumer = _Consumer


async def _fetch(consumer: Any, seeks: dict[TP, int], sought: set[TP]) -> Any:
    own = consumer.assignment()
    for place in seeks.keys() & own:
        consumer.seek(TopicPartition(*place), seeks[place])
    if places := [place for place in own if place in sought]:
        return await consumer.getmany(*places, timeout_ms=_POLL * 1000)
    await asyncio.sleep(_POLL / 4)
    return {}


async def _commit(consumer: Any, offsets: Mapping[TP, int]) -> bool:
    """A slow one is left to go on by itself, since aiokafka cannot cancel it cleanly."""
    own = {TopicPartition(*place): offset for place, offset in offsets.items()}
    committing = asyncio.gather(consumer.commit(own), return_exceptions=True)
    await asyncio.wait([committing], timeout=_COMMIT_TIMEOUT)
    return committing.done() and committing.result()[0] is None


def _credentials(cluster: Cluster) -> Any:
    if login := cluster.login:
        return faust.SASLCredentials(
            username=login.username, password=login.password, mechanism=login.mechanism, ssl_context=cluster.tls
        )
    return faust.SSLCredentials(cluster.tls) if cluster.tls else None
