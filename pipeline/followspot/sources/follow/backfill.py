"""The followers for all that is too much for the live one: history, and files that must catch up."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Generic

from followspot import limits
from followspot.sources.files.reader import Bookmark, Step
from followspot.sources.files.reader_cache import ReaderCache, ReadRequest
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow.file_queue import FileQueue
from followspot.sources.follow.progress import FollowedFile, Progress
from followspot.sources.follow.protocols import FileImporter, Packer, Parcel, Sink
from followspot.util.child_process import Child, ChildLost
from followspot.util.retry import retry

logger = logging.getLogger(__name__)

_STEP_BYTES = 512 * 1024
_CHILD_FROM_BYTES = 16 * limits.MIB
_WHOLE_FILE_BYTES = 64 * limits.MIB
_NICENESS = 5


class ChildReader(Child[ReadRequest, tuple[Step, Parcel | None]]):
    """A child process that reads and packs steps."""

    def __init__(self, pack: Packer[Parcel], snapshots: Snapshots | None) -> None:
        super().__init__("importer", partial(_set_up, pack, snapshots))


class Backfill(Generic[Parcel]):
    """Reads one file at a time to its end, off the event loop, and only as fast as the sink has room.

    While one step is delivered, the next is read. If much is waiting and there is a `child`, it does the reading.
    """

    def __init__(
        self,
        waiting: FileQueue,
        sink: Sink[Parcel],
        readers: ReaderCache,
        progress: Progress,
        child: ChildReader[Parcel] | None = None,
    ) -> None:
        self.waiting = waiting
        self.in_hand: set[FollowedFile] = set()
        self._sink, self._readers, self._progress, self._child = sink, readers, progress, child
        self._read_ahead: asyncio.Queue[tuple[FollowedFile, Step | None, Parcel | None]] = asyncio.Queue(1)

    async def read(self) -> None:
        try:
            while True:
                if not self.waiting:
                    await self._stop_child()
                self.in_hand.add(file := await self.waiting.take())
                self._progress.begin(file)
                await self._read_to_end(file)
        finally:
            await self._stop_child()

    async def deliver(self) -> None:
        while True:
            file, step, parcel = await self._read_ahead.get()
            if parcel is not None:
                await self._sink.wait_for_room()
                await retry(partial(self._sink.submit_packed, parcel))
            if step:
                self._progress.move_on(file, step)
            if not (step and step.more):
                self.in_hand.remove(file)
                self._progress.end(file)

    async def _read_to_end(self, file: FollowedFile) -> None:
        in_child, bookmark = self._suits_child(file), file.bookmark
        while True:
            reading = self._read_step(file.request(_STEP_BYTES, bookmark), in_child)
            step, parcel = await self._progress.attempt(file, reading) or (None, None)
            await self._read_ahead.put((file, step, parcel))
            if not (step and step.more):
                return
            bookmark = step.bookmark

    async def _read_step(self, request: ReadRequest, in_child: bool) -> tuple[Step, Parcel | None]:
        if self._child and in_child:
            try:
                return await self._child.ask(request)
            except ChildLost as error:
                logger.warning("importing without a second process: %s", error)
                self._child = None
        return await asyncio.to_thread(_packed_step, self._readers, self._sink.pack, request)

    def _suits_child(self, file: FollowedFile) -> bool:
        if self._child is None or not file.is_text or file.path in self._readers:
            return False
        return self._child.running or self.waiting.unread + file.unread > _CHILD_FROM_BYTES

    async def _stop_child(self) -> None:
        if self._child:
            await self._child.stop()


class WholeFiles:
    """Hands files that were never read to a `FileImporter`, newest first. Those it declines go to `declined`."""

    def __init__(self, progress: Progress, declined: FileQueue) -> None:
        self.waiting = FileQueue(newest_first=True)
        self.in_hand: set[FollowedFile] = set()
        self._progress, self._declined = progress, declined

    def suits(self, file: FollowedFile) -> bool:
        is_unread = file.bookmark == Bookmark() and file not in self._declined
        return is_unread and file.is_text and file.stamp.size <= _WHOLE_FILE_BYTES

    async def feed(self, importer: FileImporter) -> None:
        """Hands files to the importer until cancelled. Run it once for each of the importer's workers."""
        while True:
            self.in_hand.add(file := await self.waiting.take())
            self._progress.begin(file)
            if step := await self._offer(importer, file):
                self._progress.move_on(file, step)
            else:
                self._declined.put(file)
            self.in_hand.remove(file)
            self._progress.end(file)

    async def _offer(self, importer: FileImporter, file: FollowedFile) -> Step | None:
        try:
            return await importer.import_file(file.request(_STEP_BYTES))
        except OSError:
            return None  # the next follower reports it
        except Exception:
            logger.exception("cannot import %s directly, so it goes through the log", file.path)
            return None


def _packed_step(readers: ReaderCache, pack: Packer[Parcel], request: ReadRequest) -> tuple[Step, Parcel | None]:
    """Reads a step, and moves its events, if it has any, to a parcel. Raises OSError."""
    step = readers.step(request)
    events, step.reading.events = step.reading.events, []
    return step, pack(events) if events else None


def _set_up(pack: Packer[Parcel], snapshots: Snapshots | None) -> Callable[[ReadRequest], tuple[Step, Parcel | None]]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    return partial(_packed_step, ReaderCache(0, snapshots), pack)
