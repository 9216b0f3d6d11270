"""The live follower: reads small appends at once, and submits together what several files have gained."""

import asyncio
import time
from functools import partial
from typing import Any

from followspot.sources.files.reader import Step
from followspot.sources.files.reader_cache import ReaderCache
from followspot.sources.follow.file_queue import FileQueue
from followspot.sources.follow.progress import FollowedFile, Progress
from followspot.sources.follow.protocols import Sink
from followspot.util.retry import retry

_STEP_BYTES = 256 * 1024
_FILES_IN_A_ROUND = 128
_SECONDS_IN_A_ROUND = 0.005


class LiveFollower:
    """Reads one step of each file. A file that turns out to have more goes to the `overflow` queue."""

    def __init__(self, sink: Sink[Any], readers: ReaderCache, progress: Progress, overflow: FileQueue) -> None:
        self.waiting = FileQueue()
        self.in_hand: set[FollowedFile] = set()
        self._sink, self._readers, self._progress, self._overflow = sink, readers, progress, overflow

    def suits(self, file: FollowedFile) -> bool:
        """Whether the file is active, and one step is likely to finish it."""
        if self._readers.is_warm(file.path):
            return file.is_active and file.unread <= _STEP_BYTES
        return file.is_active and file.is_json and file.stamp.size <= _STEP_BYTES

    async def run(self) -> None:
        while True:
            await self.waiting.wait()
            await self._deliver(await self._read_round())
            await asyncio.sleep(0)

    async def _read_round(self) -> dict[FollowedFile, Step | None]:
        steps: dict[FollowedFile, Step | None] = {}
        until = time.monotonic() + _SECONDS_IN_A_ROUND
        while self.waiting and len(steps) < _FILES_IN_A_ROUND and time.monotonic() < until:
            self.in_hand.add(file := await self.waiting.take())
            self._progress.begin(file)
            steps[file] = await self._progress.attempt(file, self._read(file))
        return steps

    async def _read(self, file: FollowedFile) -> Step:
        """Reads a step. A database may be locked, so it is never read on the event loop."""
        request = file.request(_STEP_BYTES)
        return self._readers.step(request) if file.is_json else await asyncio.to_thread(self._readers.step, request)

    async def _deliver(self, steps: dict[FollowedFile, Step | None]) -> None:
        if events := [event for step in steps.values() if step for event in step.reading.events]:
            await retry(partial(self._sink.submit_followed, events))
        self.in_hand.clear()
        for file, step in steps.items():
            if step:
                self._progress.move_on(file, step)
            if step and step.more:
                self._overflow.put(file)
            self._progress.end(file)
