"""The lease that lets one worker at a time send from an outbox.

The holder checks it just before it writes a request, so a worker that wakes from a freeze drops what it was about
to send. A repeat can still come late, even `firing` after `resolved`: the freeze may begin between the check and
the write (with Apprise, anywhere in its call), or the network or the receiver may hold a request up.
"""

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
    """The lease may have passed to another worker, so what was read under it may be out of date."""


class Lease:
    """A short Redis lock that its holder renews, so that a dead holder delays the next by seconds only."""

    def __init__(self, redis: Any, key: str) -> None:
        self._lock = redis.lock(key, timeout=_SECONDS, blocking=False, thread_local=False)
        # By the wall clock, as Redis counts: the monotonic one stands still while a machine sleeps.
        self._asked_at = 0.0

    def check(self) -> None:
        """Raises Lapsed if the lease may have run out. It does no I/O, so it can come just before a write."""
        if time.time() > self._asked_at + _SECONDS * _TRUSTED_SHARE:
            raise Lapsed

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        while True:
            self._asked_at = time.time()
            if await self._lock.acquire():
                break
            await asyncio.sleep(_POLL)
        renewing = asyncio.create_task(self._renew())
        try:
            yield
        finally:
            renewing.cancel()
            with suppress(RedisError):  # it lapses by itself, and the error must not take a cancellation's place
                await self._lock.release()

    async def _renew(self) -> None:
        with suppress(RedisError):
            while True:
                await asyncio.sleep(_SECONDS / 4)
                asked_at = time.time()
                await self._lock.reacquire()
                self._asked_at = asked_at
