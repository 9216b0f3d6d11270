"""Reads history: newest first, only as fast as the sink has room, and in a child process if there is much of it."""

import asyncio
import heapq
import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Generic

from followspot import limits
from followspot.sources.files.reader import Step
from followspot.sources.files.reader_cache import ReaderCache, ReadRequest
from followspot.sources.follow.progress import FollowedFile, Progress
from followspot.sources.follow.protocols import Packer, Parcel, Sink
from followspot.util.child_process import Child, ChildLost
from followspot.util.retry import retry


class FileQueue:
    """Gives the most recently changed file first."""

    def __init__(self) -> None:
        self.unread = 0
        """Bytes, in all its files."""
        self._entries: dict[FollowedFile, tuple[float, int]] = {}
        self._heap: list[tuple[float, int, FollowedFile]] = []
        self._order = count()
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, file: FollowedFile) -> bool:
        return file in self._entries

    def put(self, file: FollowedFile) -> None:
        if self.discard(file) != file.stamp.modified:
            heapq.heappush(self._heap, (-file.stamp.modified, next(self._order), file))
        self._entries[file] = file.stamp.modified, file.unread
        self.unread += file.unread
        self._filled.set()

    def discard(self, file: FollowedFile) -> float | None:
        """Its entry in the heap stays, and is passed over when it comes up."""
        modified, unread = self._entries.pop(file, (None, 0))
        self.unread -= unread
        return modified

    async def take(self) -> FollowedFile:
        while True:
            while self._heap:
                file = heapq.heappop(self._heap)[-1]
                if self.discard(file) is not None:
                    return file
            self._filled.clear()
            await self._filled.wait()


_FILES_UNDER_WAY = 8
_NICENESS = 5


def packed_step(readers: ReaderCache, pack: Packer[Parcel], order: ReadRequest) -> tuple[Step, Parcel | None]:
    """The step's events, if it has any, are moved to the parcel. Raises OSError."""
    step = readers.step(order)
    events, step.reading.events = step.reading.events, []
    return step, pack(events) if events else None


class Importer(Child[ReadRequest, tuple[Step, Parcel | None]]):
    """Answers as `packed_step` does."""

    def __init__(self, pack: Packer[Parcel]) -> None:
        super().__init__("importer", partial(_set_up, pack))


def _set_up(pack: Packer[Parcel]) -> Callable[[ReadRequest], tuple[Step, Parcel | None]]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    return partial(packed_step, ReaderCache(_FILES_UNDER_WAY), pack)


logger = logging.getLogger(__name__)

_STEP_BYTES = 512 * 1024
_CHILD_FROM_BYTES = 16 * limits.MIB
_SLOW_TO_REREAD_BYTES = 8 * limits.MIB


class Backfill(Generic[Parcel]):
    """`read` and `deliver` run side by side: while one file's step is delivered, a step of the next is read."""

    def __init__(self, sink: Sink[Parcel], readers: ReaderCache, progress: Progress) -> None:
        self.waiting = FileQueue()
        self._sink, self._readers, self._progress = sink, readers, progress
        self._in_hand: set[FollowedFile] = set()
        self._read_ahead: asyncio.Queue[tuple[FollowedFile, Step, Parcel | None]] = asyncio.Queue(1)
        self._importer: Importer[Parcel] | None = Importer(sink.pack)

    @property
    def files_left(self) -> int:
        return len(self.waiting) + len(self._in_hand)

    async def read(self) -> None:
        try:
            while True:
                if not self.waiting:
                    await self._read_ahead.join()  # a file that is being delivered may have more
                if not self.waiting:
                    await self._stop_importer()
                self._in_hand.add(file := await self.waiting.take())
                if packed := await self._progress.read_step(file, _STEP_BYTES, self._read_aside):
                    await self._read_ahead.put((file, *packed))
                else:
                    self._in_hand.remove(file)
        finally:
            await self._stop_importer()

    async def deliver(self) -> None:
        while True:
            file, step, parcel = await self._read_ahead.get()
            if parcel is not None:
                await self._sink.wait_for_room()
                await retry(partial(self._sink.submit_packed, parcel))
            self._in_hand.remove(file)
            self._progress.move_on(file, step)
            if step.more:
                self.waiting.put(file)
            self._read_ahead.task_done()

    async def _read_aside(self, file: FollowedFile, order: ReadRequest) -> tuple[Step, Parcel | None]:
        if self._importer and self._is_for(self._importer, file):
            try:
                return await self._importer.ask(order)
            except ChildLost as error:
                logger.warning("importing without a second process: %s", error)
                self._importer = None
        step, parcel = await asyncio.to_thread(packed_step, self._readers, self._sink.pack, order)
        if not (step.more or file.is_active):
            self._readers.close(file.path)
        return step, parcel

    def _is_for(self, importer: Importer[Parcel], file: FollowedFile) -> bool:
        # What the child has read must be read again here if it grows.
        stays = file.path in self._readers or (file.is_active and file.stamp.size > _SLOW_TO_REREAD_BYTES)
        is_much = importer.running or self.waiting.unread + file.unread > _CHILD_FROM_BYTES
        return file.is_json and is_much and not stays

    async def _stop_importer(self) -> None:
        if self._importer:
            await self._importer.stop()
