"""The right to send from an outbox. It is short and is kept up, so a dead holder delays the next by seconds only."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis.exceptions import RedisError

_SECONDS = 5
_TRUSTED_SHARE = 0.8
"""The rest is time for a request to arrive before the next holder's."""
_POLL = 0.1


class Lapsed(Exception):
    """Another may have taken over, so what was read under the lease may be out of date."""


class Lease:
    def __init__(self, redis: Any, key: str) -> None:
        self._lock = redis.lock(key, timeout=_SECONDS, blocking=False, thread_local=False)
        # By the wall clock, as Redis counts: the monotonic one stands still while a machine sleeps.
        self._asked_at = 0.0

    def check(self) -> None:
        """Raises Lapsed. It does not wait, so it can come just before what it guards, in any thread."""
        if time.time() > self._asked_at + _SECONDS * _TRUSTED_SHARE:
            raise Lapsed

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        while True:
            self._asked_at = time.time()
            if await self._lock.acquire():
                break
            await asyncio.sleep(_POLL)
        keeping_up = asyncio.create_task(self._keep_up())
        try:
            yield
        finally:
            keeping_up.cancel()
            with suppress(RedisError):  # it lapses by itself, and the error must not take a cancellation's place
                await self._lock.release()

    async def _keep_up(self) -> None:
        with suppress(RedisError):
            while True:
                await asyncio.sleep(_SECONDS / 4)
                asked_at = time.time()
                await self._lock.reacquire()
                self._asked_at = asked_at
