"""Clients for one Redis, and its failures in plain words."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, Self
from urllib.parse import urlsplit

import hiredis
import msgspec
import redis
import redis.asyncio
from redis.connection import PythonRespSerializer
from redis.exceptions import AuthenticationError, BusyLoadingError, OutOfMemoryError, RedisError, ResponseError

from followspot.errors import FollowspotError, Unavailable
from followspot.store.keys import Keys

_TIMEOUT = 15
_LARGE_WORD = 64 * 1024
_OPTIONS: dict[str, Any] = {"protocol": 2, "socket_connect_timeout": 3, "max_connections": 64, "timeout": _TIMEOUT}
_SAFE_SETTINGS = {"appendonly": "yes", "maxmemory-policy": "noeviction"}


class _Packer:
    """Encodes commands with hiredis. Some have thousands of words, and redis-py would encode each in Python."""

    @staticmethod
    def pack(command: Any, *words: Any) -> list[bytes]:
        whole: Any = (*command.split(), *words)  # hiredis's hint allows a tuple of one word only
        return [hiredis.pack_command(whole)]


class _Failovers:
    """Counts the writes that a replica has refused.

    After a failover the address leads to the new primary, but open connections stay on the demoted one.
    So each connection reconnects before its next command, once this count has changed.
    """

    def __init__(self) -> None:
        self.count = 0

    def note(self, error: ResponseError) -> None:
        self.count += _is_from_replica(error)


class _BlockingConnection(redis.connection.AbstractConnection):
    """A connection that follows a failover."""

    failovers: _Failovers
    _followed = 0

    def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        if self._followed != self.failovers.count:
            self._followed = self.failovers.count
            self.disconnect()  # type: ignore[no-untyped-call]
        super().send_packed_command(*arguments, **options)  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except ResponseError as error:
            self.failovers.note(error)
            raise


class _AsyncConnection(redis.asyncio.connection.AbstractConnection):
    """The same, with its own timeout: `socket_timeout` can swallow a cancellation on Python 3.11."""

    failovers: _Failovers
    _followed = 0

    def pack_command(self, *words: Any) -> list[bytes]:
        return _Packer.pack(*words)

    async def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        if self._followed != self.failovers.count:
            self._followed = self.failovers.count
            await self.disconnect(nowait=True)
        await _in_time(super().send_packed_command(*arguments, **options))

    async def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return await _in_time(super().read_response(*arguments, **options))
        except ResponseError as error:
            self.failovers.note(error)
            raise


async def _in_time(exchange: Awaitable[Any]) -> Any:
    try:
        async with asyncio.timeout(_TIMEOUT):
            return await exchange
    except TimeoutError:
        raise redis.TimeoutError(f"no answer within {_TIMEOUT} seconds") from None


class Connection:
    """An async and a blocking client. Neither retries: only the caller knows if a command may be sent twice."""

    def __init__(self, url: str) -> None:
        self.url, self.keys = url, Keys()
        try:
            self.address = without_credentials(url)
            pool = redis.asyncio.BlockingConnectionPool.from_url(url, socket_timeout=None, **_OPTIONS)
            blocking_pool = redis.BlockingConnectionPool.from_url(
                url, socket_timeout=_TIMEOUT, command_packer=_Packer(), **_OPTIONS
            )
        except ValueError as error:
            raise FollowspotError(f"the address of Redis is not usable: {error}") from None
        shared = {"failovers": _Failovers()}
        pool.connection_class = type("Async", (_AsyncConnection, pool.connection_class), shared)
        blocking_pool.connection_class = type("Blocking", (_BlockingConnection, blocking_pool.connection_class), shared)
        # Any, because redis-py's hints cover every protocol and mode at once, and so fit no single use.
        self.redis: Any = redis.asyncio.Redis.from_pool(pool)
        self.blocking: Any = redis.Redis.from_pool(blocking_pool)
        """For threads."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.redis.aclose()
        self.blocking.close()

    @contextmanager
    def sent(self, *command: Any) -> Iterator[Callable[[], Any]]:
        """Sends a command without waiting. The block must call what it is given, which blocks for the reply.

        It is meant for a few large words, which hiredis would copy three times.
        """
        pool = self.blocking.connection_pool
        connection = pool.get_connection()
        try:
            packer: Any = PythonRespSerializer(_LARGE_WORD, connection.encoder.encode)
            connection.send_packed_command(packer.pack(*command))
            yield connection.read_response
        finally:
            pool.release(connection)

    def wake(self, session_ids: Iterable[str]) -> None:
        """Tells the viewers of these sessions to read them again. It blocks."""
        self.blocking.publish(self.keys.wake, msgspec.json.encode([*session_ids]))

    async def check_writable(self) -> None:
        """Raises as a real write would when memory or the disk is full, but changes nothing."""
        await self.redis.set(self.keys.prefix + "absent", "", xx=True)

    async def unsafe_settings(self) -> list[str]:
        """How the server's settings could lose events. Hosted servers often will not say."""
        try:
            found = {name: (await self.redis.config_get(name)).get(name) for name in _SAFE_SETTINGS}
        except ResponseError:
            return []
        return [
            f"Redis has {name} {found[name]}, and can lose events; set {name} {safe}"
            for name, safe in _SAFE_SETTINGS.items()
            if found[name] not in (safe, None)
        ]


@cache
def script(name: str) -> str:
    return files("followspot.store").joinpath("lua", f"{name}.lua").read_text("utf-8")


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def as_unavailable() -> Iterator[None]:
    """Turns Redis errors into Unavailable, for callers that only need to know that they may try again."""
    try:
        yield
    except RedisError as error:
        raise Unavailable(explain(error)) from error


def explain(error: Exception) -> str:
    if not isinstance(error, RedisError):
        return str(error)
    if isinstance(error, OutOfMemoryError) or "maxmemory" in str(error):
        return "Redis is out of memory: raise its maxmemory, or lower --keep-mb"
    if "MISCONF" in str(error) or "Errors writing" in str(error):
        return "Redis cannot write to its disk, which may be full"
    if _is_from_replica(error):
        return "Redis is a read-only replica: its address must lead to the primary"
    if isinstance(error, BusyLoadingError):
        return "Redis is loading its data"
    if isinstance(error, AuthenticationError):
        return "Redis refused the user name or password"
    if isinstance(error, ResponseError):
        return f"Redis refused a command: {str(error).rpartition('caused error: ')[2][:200]}"
    return f"Redis cannot be reached: {str(error).rstrip('.') or 'no answer'}"


def _is_from_replica(error: RedisError) -> bool:
    """Goes by the text, since Redis 6 gives no code of its own to a refusal inside a script."""
    return "read only replica" in str(error)
