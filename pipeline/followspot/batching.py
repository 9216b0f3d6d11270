"""Lets many callers share one round trip."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Batcher(Generic[Item]):
    """What is given while one batch is on its way goes together in the next, in order. A lone item never waits."""

    def __init__(self, send: Callable[[list[Item]], Awaitable[None]]) -> None:
        self._send = send
        self._items: list[Item] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._sending: asyncio.Task[None] | None = None

    async def send(self, items: Sequence[Item]) -> None:
        """Returns once its batch is sent, or raises what sending it raised."""
        self._items += items
        self._waiters.append(sent := asyncio.get_running_loop().create_future())
        self._sending = self._sending or asyncio.create_task(self._send_all())
        await sent

    async def _send_all(self) -> None:
        while self._waiters:
            items, waiters = self._items, self._waiters
            self._items, self._waiters = [], []
            try:
                await self._send(items)
            except Exception as error:
                for waiter in waiters:
                    if not waiter.done():
                        waiter.set_exception(error)
            for waiter in waiters:
                if not waiter.done():
                    waiter.set_result(None)
        self._sending = None
