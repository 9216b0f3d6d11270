"""Opens the log in Kafka."""

import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import distributions

from followspot.errors import FollowspotError
from followspot.log.base import Log
from followspot.log.intake import Intake
from followspot.masking import Masker
from followspot.store.format import check_log
from followspot.store.redis.connection import Connection
from followspot_cli.config.settings import Settings, expanded
from followspot_cli.lifetime import in_background


@asynccontextmanager
async def open_kafka_log(settings: Settings, connection: Connection, folding: bool) -> AsyncIterator[Log]:
    """Opens the log. Only with `folding` does it join the workers' group, and relay the events topic."""
    if not any(distributions(name="faust-streaming")):
        raise FollowspotError(
            '--kafka needs the kafka extra: in a clone, pip install ".[kafka]", or likewise with pipx or uv tool'
        )
    from followspot.log.kafka.cluster import Cluster, Login, addresses_in
    from followspot.log.kafka.log import KafkaLog
    from followspot.log.kafka.outside import Outside
    from followspot.log.kafka.topics import administering

    _quieten_libraries(settings)
    login = (
        Login(settings.kafka_sasl, settings.kafka_username, settings.kafka_password) if _has_login(settings) else None
    )
    cluster = Cluster(addresses_in(settings.kafka), _tls(settings), login)
    relays = folding and settings.events_topic not in ("", settings.topic)
    await cluster.check_reachable()
    async with administering(cluster) as topics:
        topic = await topics.ensure(settings.topic, settings.kafka_partitions, settings.kafka_replicas)
        await topics.check_fit_for_log(topic.name)
        name = f"the topic {topic.name} ({topic.partitions} partitions, in Kafka cluster {await topics.cluster_id()})"
        if relays:
            await topics.ensure(settings.events_topic, settings.kafka_partitions, settings.kafka_replicas)
    await check_log(connection, name)

    masker = Masker(settings.secret_pattern) if settings.redact else None
    async with KafkaLog(cluster, topic, connection, masker) as log:
        jobs = [log.consume()] if folding else []
        if relays:
            from followspot.log.kafka.relay import relay  # a gateway has no use for Faust

            outside = Outside(Intake(log, settings.max_backlog, masker), connection, masker)
            jobs.append(relay(cluster, settings.events_topic, f"{topic.name}-relay", outside))
        async with in_background(*jobs):
            yield log


def _has_login(settings: Settings) -> bool:
    if settings.kafka_sasl != "none" and not (settings.kafka_username and settings.kafka_password):
        raise FollowspotError("--kafka-sasl needs --kafka-username, and the password in FOLLOWSPOT_KAFKA_PASSWORD")
    if settings.kafka_sasl == "none" and settings.kafka_username:
        raise FollowspotError("--kafka-username needs --kafka-sasl, such as --kafka-sasl SCRAM-SHA-512")
    return settings.kafka_sasl != "none"


def _tls(settings: Settings) -> ssl.SSLContext | None:
    """The TLS context, if any. Naming one of the files turns TLS on, so that it is not left off by mistake."""
    authority, certificate, key = (
        expanded(name) if name else None
        for name in (settings.kafka_ca_file, settings.kafka_cert_file, settings.kafka_key_file)
    )
    if not (settings.kafka_tls or authority or certificate or key):
        return None
    if key and not certificate:
        raise FollowspotError("--kafka-key-file needs --kafka-cert-file")
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise FollowspotError(f"--kafka-ca-file {authority}: {_why_unusable(error)}") from None
    try:
        if certificate:
            context.load_cert_chain(certificate, key, password="")  # with none, OpenSSL would ask on the terminal
    except OSError as error:
        raise FollowspotError(f"--kafka-cert-file {certificate} or its key: {_why_unusable(error)}") from None
    return context


def _why_unusable(error: OSError) -> str:
    return "it is not unencrypted PEM that fits" if isinstance(error, ssl.SSLError) else str(error.strerror)


def _quieten_libraries(settings: Settings) -> None:
    """Silences the Kafka libraries, which log ten times a second while a broker is down. The worker says it once."""
    subclasses = (f"followspot.log.kafka.{name}" for name in ("faust_app", "faust_feed", "relay"))  # of Faust
    for library in ("aiokafka", "faust", "mode", *subclasses):
        logging.getLogger(library).setLevel(logging.WARNING if settings.log_level == "debug" else logging.CRITICAL)
