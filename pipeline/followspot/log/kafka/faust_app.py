"""The Faust app that runs one agent inside the worker's event loop, for the feed and for the relay.

It overrides some of Faust's internals, which is why the version is pinned. Each override, here and in `faust_feed`
and `relay`, gives its reason, and tests/log and tests/faults put them to work on a real broker.

The log is written with aiokafka, so that a gateway needs no Faust app.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from mode.threads import WorkerThread
from mode.utils.futures import maybe_set_result

from followspot.errors import FollowspotError
from followspot.log.kafka.cluster import CLIENT_ID, METADATA_AGE_MS, SESSION_TIMEOUT, STOP_TIMEOUT, Cluster, explain
from followspot.log.kafka.framing import TopicRecord, kind_of

BATCH = 64
"""Records that an agent takes at once, and that may queue behind them."""

_COMMIT_TIMEOUT = 1
_FOR_EVER = 10**9


class Consumer(driver.Consumer):
    """Faust's consumer, for an agent that acks in order, and that waits for a broker that is down."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._thread.Worker = _DaemonThread

    def on_buffer_full(self, tp: TP) -> None:
        """Does nothing: a full queue already holds the fetcher up. Faust would pause, and sleep a second."""

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._acked.clear()
        self._acked_index.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    def ack(self, message: Message) -> bool:
        """Ignores records from before a rebalance, some of which Faust acks without giving them to the agent."""
        return message.generation_id == self.app.consumer_generation_id and super().ack(message)

    def _new_offset(self, tp: TP) -> int | None:
        """The offset after the highest ack. Faust can wait for ever for those that a seek or an abort skipped."""
        self._acked_index.pop(tp, None)
        self._gap.pop(tp, None)
        return max((offset + 1 for offset in self._acked.pop(tp, ())), default=None)

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """Commits if it can. Faust would crash on a failure, although reading records again is harmless."""
        return bool(await self._thread.call_thread(_commit, self._thread._ensure_consumer(), offsets))


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class App(faust.App):
    """A member of one consumer group, with no producer, tables or web server."""

    BootStrategy = _WithoutProducer

    def __init__(self, cluster: Cluster, group: str, consumer_class: type[Consumer]) -> None:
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
            stream_buffer_maxsize=BATCH,
            stream_wait_empty=False,  # a record that two workers take counts once, so a rebalance need not wait
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            TableManager=_NoTables,
        )
        self._consumer_class = consumer_class
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    async def run_agent(self, topic: str, agent: Callable[[faust.StreamT[bytes]], Awaitable[None]]) -> None:
        """Runs the agent on the topic's raw records until cancelled. Raises FollowspotError if it or Faust fails."""

        @self.agent(self.topic(topic, key_serializer="raw", value_serializer="raw"))
        async def supervised(stream: faust.StreamT[bytes]) -> None:
            await self._crash_on_failure(agent(stream))  # Faust would restart it, without the records that it had taken

        starting = asyncio.create_task(self._crash_on_failure(self.start()))
        try:
            error = await self._failure
            raise FollowspotError(f"reading the topic {topic} has failed. {explain(error)}") from error
        finally:
            await asyncio.wait([starting, asyncio.create_task(self.stop())], timeout=STOP_TIMEOUT)

    async def crash(self, reason: BaseException) -> None:
        """Makes `run_agent` raise. Faust's thread calls it too."""
        self._failure.get_loop().call_soon_threadsafe(maybe_set_result, self._failure, reason)

    async def _crash_on_failure(self, job: Awaitable[None]) -> None:
        try:
            await job
        except Exception as error:
            await self.crash(error)

    def _create_directories(self) -> None:
        """Does nothing: they are for tables."""

    def _new_transport(self) -> driver.Transport:
        transport = driver.Transport(self.conf.broker_consumer, self)
        transport.Consumer = self._consumer_class  # type: ignore[misc]
        return transport


def record_of(event: Any) -> TopicRecord:
    message = event.message
    kind = kind_of(message.headers or ())
    return TopicRecord(message.topic, message.partition, message.offset, message.timestamp, kind, message.value or b"")


class _NoTables(TableManager):
    async def on_start(self) -> None:
        """As Faust's own, but without the second that it sleeps for tables to be declared."""
        await self._update_channels()
        await self.recovery.start()


class _DaemonThread(WorkerThread):
    """A consumer thread that the process does not wait for. With the broker down, it can take a minute to end."""

    def start(self) -> None:
        self.daemon = True
        super().start()

    def stop(self) -> None:
        pass


async def _commit(consumer: Any, offsets: Mapping[TP, int]) -> bool:
    """Commits the offsets. A slow commit is left to go on by itself, since aiokafka cannot cancel it cleanly."""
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
