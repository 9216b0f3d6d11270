"""Topic administration: creates missing topics, and refuses those that would lose events."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from followspot.errors import FollowspotError
from followspot.log.kafka.cluster import Cluster, explain
from followspot.log.kafka.writer import BATCH_BYTES

_NAME = re.compile(r"[A-Za-z0-9._-]{1,240}")
_MOST_REPLICAS = 3
_SET_UP_SECONDS = 30


class Topic(NamedTuple):
    """A topic's name and its number of partitions."""

    name: str
    partitions: int


class Topics:
    """The operations that followspot needs of Kafka's admin client."""

    def __init__(self, admin: Any) -> None:
        self._admin = admin

    async def cluster_id(self) -> str:
        return str((await self._admin.describe_cluster())["cluster_id"])

    async def ensure(self, name: str, partitions: int, replicas: int) -> Topic:
        """Creates the topic if it is missing. Zero `replicas` means as many as there are brokers, up to three."""
        if not _NAME.fullmatch(name):
            raise FollowspotError(f"{name!r} cannot name a topic: use up to 240 letters, digits, '.', '_' and '-'")
        if not (found := await self._partitions_of(name)):
            await self._create(name, partitions, replicas)
            while not (found := await self._partitions_of(name)):  # not every broker hears of it at once
                await asyncio.sleep(0.05)
        return Topic(name, found)

    async def check_fit_for_log(self, name: str) -> None:
        """Refuses a topic whose settings would lose events. One whose settings we may not read passes."""
        (answer,) = await self._admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
        settings = {key: value for *_, entries in answer.resources for key, value, *_ in entries}
        if "compact" in settings.get("cleanup.policy", ""):
            raise FollowspotError(
                f"the topic {name} is compacted, so Kafka would keep one record of each session: "
                "set its cleanup.policy to delete, or use another --topic"
            )
        if int(settings.get("max.message.bytes", BATCH_BYTES)) < BATCH_BYTES:
            raise FollowspotError(
                f"the topic {name} takes records of {settings['max.message.bytes']} bytes: "
                f"raise its max.message.bytes to {BATCH_BYTES} or more, or use another --topic"
            )

    async def _partitions_of(self, name: str) -> int:
        """The number of partitions, or 0. Asking by name could make the broker create the topic."""
        return next((len(one["partitions"]) for one in await self._admin.describe_topics() if one["topic"] == name), 0)

    async def _create(self, name: str, partitions: int, replicas: int) -> None:
        replicas = replicas or min(_MOST_REPLICAS, len((await self._admin.describe_cluster())["brokers"]))
        settings = {"cleanup.policy": "delete", "min.insync.replicas": str(replicas // 2 + replicas % 2)}
        answer = await self._admin.create_topics([NewTopic(name, partitions, replicas, topic_configs=settings)])
        ((_, code, reason),) = answer.topic_errors
        if errors.for_code(code) not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise FollowspotError(f"Kafka would not create the topic {name}: {reason or errors.for_code(code).message}")


@asynccontextmanager
async def administering(cluster: Cluster) -> AsyncIterator[Topics]:
    admin = AIOKafkaAdminClient(**cluster.client_options())
    try:
        async with asyncio.timeout(_SET_UP_SECONDS):
            await admin.start()
            yield Topics(admin)
    except TimeoutError:
        raise FollowspotError(f"Kafka did not set up the topics within {_SET_UP_SECONDS} seconds") from None
    except (errors.KafkaConnectionError, errors.NodeNotReadyError):
        raise FollowspotError("Kafka's brokers cannot be reached at the addresses in advertised.listeners") from None
    except errors.KafkaError as error:
        raise FollowspotError(explain(error)) from None
    finally:
        await admin.close()
