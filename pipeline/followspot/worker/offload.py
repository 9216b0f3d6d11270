"""Offloads the worker's loop to a subprocess while it is busy.

In `serve` the fold shares one core with every socket, and each of its reads waits its turn among them.
Under load a child process takes over the loop, and ends when things are quiet again. Since every
commit is fenced, the two can change over at any moment.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from followspot.util.child_process import Child, ChildLost
from followspot.worker.loop import Poll, WorkerLoop

logger = logging.getLogger(__name__)

Recipe = Callable[[], WorkerLoop]
"""Builds the loop. It runs once in the child, so it must pickle."""

_WINDOW = 0.25
_BUSY_SHARE = 0.5
_BURST_EVENTS = 1000
"""So many in a window count as full load, however soon they were folded: the child takes a second to start."""
_QUIET_SHARE = 0.15
_QUIET_FOR = 15
_PAUSE_AFTER_LOSS = 60


class Offload:
    """Measures how busy the fold is, and starts and stops the subprocess accordingly."""

    def __init__(self, recipe: Recipe) -> None:
        self._child = Child("fold", partial(_ChildLoop, recipe))
        self._starting: asyncio.Task[None] | None = None
        """Done once the child is ready. None while there is no child, or if it could not start."""
        self._is_in_charge = False
        self._window_began, self._busy_seconds, self._events = time.monotonic(), 0.0, 0
        self._needed_until = self._not_before = 0.0

    async def polls(self, own: WorkerLoop) -> list[Poll]:
        """Runs the next few polls, in this process's loop or in the child's."""
        try:
            polls = await self._child.ask(_WINDOW) if self._is_in_charge else [await own.poll()]
        except ChildLost as error:
            self._give_up(error)
            return []  # what its last polls committed stays, and is missing only from the metrics
        self._measure_load(polls)
        if not self._is_in_charge and self._starting is not None and self._starting.done():
            logger.debug("folding in a second process")
            own.hand_over()
            self._is_in_charge = True
        elif self._is_in_charge and time.monotonic() > self._needed_until and not polls[-1].is_sweeping:
            await self.stop()
        return polls

    async def stop(self) -> None:
        if self._starting is not None:
            self._starting.cancel()
            await asyncio.wait([self._starting])
        self._starting, self._is_in_charge = None, False
        await self._child.stop()

    def _measure_load(self, polls: list[Poll]) -> None:
        now = time.monotonic()
        self._busy_seconds += sum(poll.folding_seconds for poll in polls)
        self._events += sum(tally.events for poll in polls for tally in poll.tallies)
        is_burst = self._events >= _BURST_EVENTS
        if now < self._window_began + _WINDOW and not is_burst:
            return
        share = 1 if is_burst else self._busy_seconds / (now - self._window_began)
        self._window_began, self._busy_seconds, self._events = now, 0, 0
        if share > _QUIET_SHARE:
            self._needed_until = now + _QUIET_FOR
        if share > _BUSY_SHARE and self._starting is None and now >= self._not_before:
            self._starting = asyncio.create_task(self._start())

    async def _start(self) -> None:
        try:
            await self._child.start()
        except ChildLost as error:
            self._give_up(error)

    def _give_up(self, error: ChildLost) -> None:
        logger.warning("folding without a second process: %s", error)
        self._starting, self._is_in_charge = None, False
        self._not_before = time.monotonic() + _PAUSE_AFTER_LOSS


class _ChildLoop:
    """The loop in the child. It polls only while the parent waits, so it stops when the parent does."""

    def __init__(self, recipe: Recipe) -> None:
        self._loop, self._runner = recipe(), asyncio.Runner()

    def __call__(self, seconds: float) -> list[Poll]:
        return self._runner.run(self._polls_for(seconds))

    async def _polls_for(self, seconds: float) -> list[Poll]:
        polls, end = [], time.monotonic() + seconds
        while seconds > 0:
            polls.append(await self._loop.poll(wait=seconds))
            seconds = end - time.monotonic()
        return polls
