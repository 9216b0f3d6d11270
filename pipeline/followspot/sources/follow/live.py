"""Reads small appends at once. What several files have gained is submitted together."""

import asyncio
import time
from functools import partial
from typing import Any

from followspot.sources.files.reader import Step
from followspot.sources.files.reader_cache import ReaderCache, ReadRequest
from followspot.sources.follow.progress import FollowedFile, Progress
from followspot.sources.follow.protocols import Sink
from followspot.util.retry import retry

_STEP_BYTES = 256 * 1024
_FILES_IN_A_ROUND = 128
_SECONDS_IN_A_ROUND = 0.005


class LiveFollower:
    def __init__(self, sink: Sink[Any], readers: ReaderCache, progress: Progress) -> None:
        self._sink, self._readers, self._progress = sink, readers, progress
        self._waiting: dict[FollowedFile, None] = {}
        self._filled = asyncio.Event()

    def __contains__(self, file: FollowedFile) -> bool:
        return file in self._waiting

    @staticmethod
    def suits(file: FollowedFile) -> bool:
        return file.unread <= _STEP_BYTES and file.is_active

    def put(self, file: FollowedFile) -> None:
        self._waiting[file] = None
        self._filled.set()

    async def run(self) -> None:
        while await self._filled.wait():
            self._filled.clear()
            while self._waiting:
                await self._deliver(await self._read_round())
                await asyncio.sleep(0)

    async def _read_round(self) -> dict[FollowedFile, Step]:
        steps: dict[FollowedFile, Step] = {}
        until = time.monotonic() + _SECONDS_IN_A_ROUND
        while self._waiting and len(steps) < _FILES_IN_A_ROUND and time.monotonic() < until:
            del self._waiting[file := next(iter(self._waiting))]
            if step := await self._progress.read_step(file, _STEP_BYTES, self._read):
                steps[file] = step
        return steps

    async def _read(self, file: FollowedFile, order: ReadRequest) -> Step:
        """A database may be locked, so it is never read on the event loop."""
        return self._readers.step(order) if file.is_json else await asyncio.to_thread(self._readers.step, order)

    async def _deliver(self, steps: dict[FollowedFile, Step]) -> None:
        if events := [event for step in steps.values() for event in step.reading.events]:
            await retry(partial(self._sink.submit, events))
        for file, step in steps.items():
            self._progress.move_on(file, step)
            if step.more:
                self._waiting[file] = None
