"""Moves the fold to a second core while it is busy.

In `serve` the fold's thread shares one core with every socket. Under load a child process folds in
its place, and ends when things are quiet again. The worker's loop stays where it is, and since
every commit is fenced, the two can change over at any moment.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from followspot.child import Child, ChildLost
from followspot.log.base import Stretch
from followspot.partition import Partition, Tally, bound_caches
from followspot.store.commit import Cursor, Fenced

logger = logging.getLogger(__name__)

Recipe = Callable[[], Callable[[int], Partition]]
"""Run once in the child, so it must pickle. It gives what opens a partition by its number."""

_WINDOW = 0.25
_BUSY_SHARE = 0.5
_QUIET_SHARE = 0.15
_QUIET_FOR = 15
_PAUSE_AFTER_LOSS = 60


class Relief:
    def __init__(self, recipe: Recipe) -> None:
        self._child = Child("relief", partial(_InTheChild, recipe))
        self._starting: asyncio.Task[None] | None = None
        self._window_began, self._busy_seconds = time.monotonic(), 0.0
        self._needed_until = self._not_before = 0.0
        self.is_ready = False

    async def review(self, busy_seconds: float) -> None:
        """Told after each turn of the worker how long it spent folding, it starts or ends the child."""
        now = time.monotonic()
        self._busy_seconds += busy_seconds
        if now < self._window_began + _WINDOW:
            return
        share = self._busy_seconds / (now - self._window_began)
        self._window_began, self._busy_seconds = now, 0
        if share > _QUIET_SHARE:
            self._needed_until = now + _QUIET_FOR
        if share > _BUSY_SHARE and self._starting is None and now >= self._not_before:
            self._starting = asyncio.create_task(self._start())
        elif self.is_ready and now > self._needed_until:
            await self.stop()

    async def fold(self, partition: Partition, stretch: Stretch, now: float) -> Tally:
        """As `partition.fold` does, and raises what it would."""
        try:
            partition.cursor, partition.timers.earliest, tally = await self._child.ask((partition.cursor, stretch, now))
        except ChildLost as error:
            self._give_up(error)
            raise Fenced from error  # it may or may not have committed
        partition.memories.clear()
        return tally

    async def stop(self) -> None:
        if self._starting is not None:
            self._starting.cancel()
            await asyncio.wait([self._starting])
        self._starting, self.is_ready = None, False
        await self._child.stop()

    async def _start(self) -> None:
        try:
            await self._child.start()
        except ChildLost as error:
            self._give_up(error)
        else:
            logger.debug("folding in a second process")
            self.is_ready = True

    def _give_up(self, error: ChildLost) -> None:
        logger.warning("folding without a second process: %s", error)
        self._starting, self.is_ready, self._not_before = None, False, time.monotonic() + _PAUSE_AFTER_LOSS


class _InTheChild:
    """Folds from the parent's cursor, and tells it the new one."""

    def __init__(self, recipe: Recipe) -> None:
        self._open = recipe()
        self._partitions: dict[int, Partition] = {}

    def __call__(self, order: tuple[Cursor, Stretch, float]) -> tuple[Cursor, float, Tally]:
        cursor, stretch, now = order
        partition = self._partitions.pop(stretch.partition, None)  # and not put back if folding raises
        if partition is None or partition.cursor != cursor:
            partition = self._open(stretch.partition)
        if partition.cursor != cursor:
            raise Fenced
        tally = partition.fold(stretch, now)
        self._partitions[stretch.partition] = partition
        bound_caches(self._partitions.values())
        return partition.cursor, partition.timers.earliest, tally
