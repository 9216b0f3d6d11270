"""A read that those who come soon after need not repeat."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class SharedRead(Generic[Value]):
    def __init__(self) -> None:
        self._reading = asyncio.Lock()
        self._began = -math.inf
        self._value: Value

    async def get(self, read: Callable[[], Awaitable[Value]], max_age: float) -> Value:
        """What a read gave that began at most `max_age` seconds ago. No two run at once."""
        asked = time.monotonic()
        async with self._reading:
            if self._began < asked - max_age:
                began = time.monotonic()
                self._value, self._began = await read(), began
            return self._value
