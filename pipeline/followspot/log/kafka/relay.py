"""The relay: a Faust agent that moves events from the topic that other programs produce to into the log.

It acks a record once its events are in the log, and resumes from the group's offsets. Those are
enough here: a record that is read again gives the same events, and the fold ignores repeats.
"""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from faust.types import TP
from redis.exceptions import RedisError

from followspot.errors import Unavailable
from followspot.log.kafka.cluster import Cluster
from followspot.log.kafka.faust_app import BATCH, App, Consumer, record_of
from followspot.log.kafka.outside import Outside
from followspot.store.redis.connection import explain
from followspot.util.retry import retry

logger = logging.getLogger(__package__)  # the Faust classes below log under this module, which is silenced

_GATHERING = 0.05


async def relay(cluster: Cluster, topic: str, group: str, outside: Outside) -> None:
    """Relays until cancelled."""

    def report(error: Exception) -> None:
        logger.warning("events wait in the topic %s: %s", topic, explain(error))

    async def agent(stream: Any) -> None:
        # Not `take`, which acks its batch even if the agent fails or is cancelled.
        async for events in stream.noack_take(BATCH, within=_GATHERING):
            records = [record_of(event) for event in events]
            await retry(partial(outside.take, records), (Unavailable, RedisError), report=report)
            for event in events:
                event.ack()

    await App(cluster, group, _RelayConsumer).run_agent(topic, agent)


class _RelayConsumer(Consumer):
    def _new_consumer_thread(self) -> AIOKafkaConsumerThread:
        return _RelayThread(self, loop=self.loop, beacon=self.beacon)


class _RelayThread(AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        """Skips aborted transactions. Faust does so only for an app that has transactions of its own."""
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        return consumer

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Also rewinds partitions with no offset yet, or what Faust drops during a rebalance would be lost."""
        offsets = await super().seek_to_committed()
        if unread := [place for place, offset in offsets.items() if not offset or offset < 0]:
            await self.seek_to_beginning(*unread)
        return offsets
