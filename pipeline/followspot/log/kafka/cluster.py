"""Connection settings for the Kafka brokers, and their failures in plain words."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from aiokafka import errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest

from followspot.errors import FollowspotError, Unavailable

TIMEOUT = 5
"""Seconds without an answer after which Kafka counts as unavailable."""
SESSION_TIMEOUT = 6
"""Seconds until the others take over from a worker that has died. Brokers allow no less by default."""
STOP_TIMEOUT = 3
METADATA_AGE_MS = 3000
"""A broker that hangs reports no error, so only asking again shows that its partitions have a new leader."""

CLIENT_ID = "followspot"
_DEFAULT_PORT = 9092


class Address(NamedTuple):
    """A broker's host and port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Login:
    """SASL credentials."""

    mechanism: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Cluster:
    """The brokers, and how to connect to them."""

    brokers: list[Address]
    tls: ssl.SSLContext | None = None
    login: Login | None = None

    def client_options(self) -> dict[str, Any]:
        """The connection options for any of aiokafka's clients."""
        own = {"bootstrap_servers": list(map(str, self.brokers)), "metadata_max_age_ms": METADATA_AGE_MS}
        return own | self._connection_options()

    async def check_reachable(self) -> None:
        """Raises FollowspotError with the cause if no broker answers. aiokafka's clients do not say why."""
        problems = []
        for broker in self.brokers:
            try:
                async with asyncio.timeout(TIMEOUT):
                    connection = await create_conn(*broker, **self._connection_options())
                    try:
                        await connection.send(MetadataRequest([]))
                    finally:
                        connection.close()
            except (OSError, ValueError, errors.KafkaError) as error:
                problems.append(f"Kafka at {broker} {self._why_not(error)}")
            else:
                return
        raise FollowspotError("; ".join(problems))

    def _connection_options(self) -> dict[str, Any]:
        protocol = ("SASL_" if self.login else "") + ("SSL" if self.tls else "PLAINTEXT")
        options: dict[str, Any] = {"client_id": CLIENT_ID, "security_protocol": protocol, "ssl_context": self.tls}
        if self.login:
            options["sasl_mechanism"] = self.login.mechanism
            options["sasl_plain_username"], options["sasl_plain_password"] = self.login.username, self.login.password
        return options

    def _why_not(self, error: Exception) -> str:
        match error:
            case ssl.SSLCertVerificationError():
                return f"has a certificate that cannot be trusted ({error.verify_message}): see --kafka-ca-file"
            case ssl.SSLError():
                return f"failed the TLS handshake: {error.reason or error}"
            case errors.UnsupportedSaslMechanismError() | errors.IllegalSaslStateError():
                return "does not offer this kind of SASL: see --kafka-sasl"
            case errors.SaslAuthenticationFailed():
                return "refused the user name or password"
            case ConnectionRefusedError():
                return "cannot be reached: the connection was refused"
            case TimeoutError():
                return f"did not answer within {TIMEOUT} seconds"
            case ConnectionError() | errors.KafkaConnectionError():
                return "hung up: check --kafka-tls, --kafka-cert-file and --kafka-sasl against its listener"
        return f"cannot be reached: {error}"


def addresses_in(url: str) -> list[Address]:
    return [_address(one.strip()) for one in url.split(",")]


def explain(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"Kafka did not answer within {TIMEOUT} seconds"
    if isinstance(error, errors.KafkaConnectionError | errors.NodeNotReadyError):
        return "Kafka cannot be reached"
    return f"Kafka failed with {error if isinstance(error, errors.KafkaError) else repr(error)}"


@asynccontextmanager
async def answering() -> AsyncIterator[None]:
    """Raises Unavailable if Kafka fails in the block, or is slow: aiokafka would retry some things for ever."""
    try:
        async with asyncio.timeout(TIMEOUT):
            yield
    except (errors.KafkaError, TimeoutError) as error:
        raise Unavailable(explain(error)) from error


async def stop(consumer: Any) -> None:
    """Stops a consumer within a timeout. aiokafka's `stop` can hang on a dead broker, or leak a cancellation."""
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(consumer.stop(), return_exceptions=True), STOP_TIMEOUT)


def _address(url: str) -> Address:
    if "@" in url:
        raise FollowspotError("--kafka takes no user or password: give --kafka-username and FOLLOWSPOT_KAFKA_PASSWORD")
    try:
        parts = urlsplit(url if "://" in url else f"kafka://{url}")
        if parts.scheme == "kafka" and parts.hostname and not parts.path.strip("/"):
            return Address(parts.hostname, parts.port or _DEFAULT_PORT)
    except ValueError:
        pass
    raise FollowspotError(f"--kafka: {url!r} is not of the form kafka://HOST:PORT")
