"""Tells waiters that a commit has changed a session. It carries no data, so a missed message loses none."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from redis.exceptions import RedisError

from followspot.store.redis.connection import Connection
from followspot.util.retry import retry

_LONGEST_PAUSE = 0.5
_QUIET_FOR = 10


class Wakeups:
    """The process's one subscription to commits, shared by all waiters."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waiters: dict[str | None, set[asyncio.Event]] = {}

    @contextmanager
    def watching(self, session_id: str | None = None) -> Iterator[asyncio.Event]:
        """An event that is set when the session, or with None any session, may have changed. Clear it, then read."""
        changed = asyncio.Event()
        self._waiters.setdefault(session_id, set()).add(changed)
        try:
            yield changed
        finally:
            self._waiters[session_id].remove(changed)
            if not self._waiters[session_id]:
                del self._waiters[session_id]

    async def run(self) -> None:
        await retry(self._listen, RedisError, longest=_LONGEST_PAUSE, report=None)

    async def _listen(self) -> None:
        async with self._connection.redis.pubsub() as subscription:
            await subscription.subscribe(self._connection.keys.wake)
            while True:
                message = await subscription.get_message(timeout=_QUIET_FOR)
                if message is None:
                    await subscription.ping()  # a dead connection is as quiet as an idle one
                elif message["type"] == "subscribe":
                    self._wake(self._waiters)
                elif message["type"] == "message":
                    self._wake([None, *msgspec.json.decode(message["data"])])

    def _wake(self, session_ids: Iterable[str | None]) -> None:
        for session_id in session_ids:
            for changed in self._waiters.get(session_id, ()):
                changed.set()
