"""Moves events from the topic that other programs produce to into the log.

Kafka's own offsets are enough here: once an event is in the log, nothing that Redis loses can lose it.
"""

import logging
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError
from redis.exceptions import RedisError

from followspot.errors import FollowspotError, Unavailable
from followspot.log.kafka.cluster import SESSION_TIMEOUT, Cluster, explain, stop
from followspot.log.kafka.framing import TopicRecord
from followspot.log.kafka.outside import Outside
from followspot.store.redis import connection
from followspot.util.retry import retry

logger = logging.getLogger(__name__)

_BATCH = 2000


async def relay(cluster: Cluster, topic: str, group: str, outside: Outside) -> None:
    """Until cancelled."""
    consumer = AIOKafkaConsumer(
        topic,
        **cluster.client_options(),
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        heartbeat_interval_ms=1000,
        session_timeout_ms=SESSION_TIMEOUT * 1000,
    )
    try:
        await consumer.start()
        while True:
            if fetched := await consumer.getmany(timeout_ms=1000, max_records=_BATCH):
                await _take(outside, [_record(one) for records in fetched.values() for one in records])
                with suppress(KafkaError):  # then they are read again, which changes nothing
                    await consumer.commit({place: records[-1].offset + 1 for place, records in fetched.items()})
    except KafkaError as error:
        raise FollowspotError(f"reading the topic {topic} has failed. {explain(error)}") from error
    finally:
        await stop(consumer)


async def _take(outside: Outside, records: list[TopicRecord]) -> None:
    def report(error: Exception) -> None:
        logger.warning("events wait in the topic %s: %s", records[0].topic, connection.explain(error))

    await retry(lambda: outside.take(records), (Unavailable, RedisError), report=report)


def _record(record: Any) -> TopicRecord:
    time = record.timestamp and record.timestamp / 1000
    return TopicRecord(record.topic, record.partition, record.offset, time, None, record.value or b"")
