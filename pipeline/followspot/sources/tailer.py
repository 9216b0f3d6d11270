"""Follows files, and hands their events to a sink at least once.

There are two lanes. A small append to an active file is read at once. Everything else is history,
which is read newest first, and only as fast as the sink has room.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from followspot import limits
from followspot.child import ChildLost
from followspot.errors import Unavailable
from followspot.sources.backlog import Backlog, FollowedFile
from followspot.sources.discovery import Root
from followspot.sources.importer import Importer, packed_step
from followspot.sources.places import Places
from followspot.sources.ports import Bookmarks, Sink, next_pause
from followspot.sources.reader import Bookmark, Stamp, Step, reason_of
from followspot.sources.readers import Order, Readers
from followspot.sources.recording import printable
from followspot.sources.status import Skip, SourcesStatus
from followspot.sources.watcher import ACTIVE_FOR, Found, Watcher

logger = logging.getLogger(__name__)

_LIVE_BYTES = 256 * 1024
_HISTORY_BYTES = 512 * 1024
_CHILD_FROM_BYTES = 16 * limits.MIB
_SLOW_TO_REREAD_BYTES = 8 * limits.MIB
_WARM_READERS = 128
_LATEST_SKIPS = 10
_LIVE_ROUND = 0.005
_NEW_AT_START = 2
_NEW_WHEN_FOUND = 60
"""A file met for the first time is history, but for what happened this many seconds before the start or the find."""


class _Read(NamedTuple):
    """A step that has yet to be delivered."""

    file: FollowedFile
    step: Step
    parcel: object = None
    """Of history: the step's events, packed."""


class Tailer:
    def __init__(self, roots: Sequence[Root], sink: Sink[Any], bookmarks: Bookmarks) -> None:
        self._sink = sink
        self._places = Places(bookmarks)
        self._watchers = [Watcher(root, self._notice, self._tidy) for root in roots]
        self._files: dict[Path, FollowedFile] = {}
        self._readers = Readers(_WARM_READERS)
        self._live: dict[FollowedFile, None] = {}
        self._has_live = asyncio.Event()
        self._history = Backlog()
        self._importing: set[FollowedFile] = set()
        self._read_ahead: asyncio.Queue[_Read] = asyncio.Queue(1)
        self._importer: Importer[Any] | None = Importer(sink.pack)
        self._started = time.time()
        self._skipped = self._unknown = 0
        self._latest_skips: deque[Skip] = deque(maxlen=_LATEST_SKIPS)

    def status(self) -> SourcesStatus:
        roots = [watcher.status() for watcher in self._watchers]
        importing = len(self._history) + len(self._importing)
        return SourcesStatus(roots, importing, self._skipped, self._unknown, list(self._latest_skips))

    async def run(self) -> None:
        """Until it is cancelled, or the sink raises anything but Unavailable."""
        await _patiently(self._places.load)
        lanes = self._follow(), self._read_history(), self._deliver_history()
        jobs = [self._places.keep_saving(), *lanes, *(watcher.run() for watcher in self._watchers)]
        try:
            async with asyncio.TaskGroup() as group:
                for job in jobs:
                    group.create_task(job)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from failures.exceptions[0].__cause__
        finally:
            if self._importer:
                await self._importer.stop()

    def _notice(self, root: Root, path: Path, stamp: Stamp) -> None:
        if (file := self._files.get(path)) is None:
            bookmark = self._places.get(path)
            history_until = 0 if bookmark else max(self._started - _NEW_AT_START, time.time() - _NEW_WHEN_FOUND)
            file = self._files[path] = FollowedFile(path, root, stamp, bookmark or Bookmark(), history_until)
        file.stamp = stamp
        if file.under_way:
            file.changed_meanwhile = True
        elif stamp != file.bookmark.stamp:
            self._queue(file)

    def _queue(self, file: FollowedFile) -> None:
        if file.unread <= _LIVE_BYTES and _is_active(file):
            self._history.discard(file)
            self._live[file] = None
            self._has_live.set()
        elif file not in self._live:
            self._history.put(file)

    def _tidy(self, root: Root, found: Found) -> None:
        self._places.drop_missing(root.path, found.present)
        followed = {path for path, _ in found.followed}
        for file in list(self._files.values()):
            if file.root is not root or file.under_way or file in self._live or file in self._history:
                continue
            if not _is_active(file):
                self._readers.close(file.path)
            if file.path not in followed:
                del self._files[file.path]

    async def _follow(self) -> None:
        while await self._has_live.wait():
            self._has_live.clear()
            while self._live:
                reads: list[_Read] = []
                began = time.monotonic()
                while self._live and len(reads) < _WARM_READERS and time.monotonic() < began + _LIVE_ROUND:
                    del self._live[file := next(iter(self._live))]
                    if read := await self._step(file, _LIVE_BYTES, self._read_at_once):
                        reads.append(read)
                if events := [event for read in reads for event in read.step.reading.events]:
                    await _patiently(partial(self._sink.submit, events))
                for file, step, _ in reads:
                    self._move_on(file, step)
                    if step.more:
                        self._live[file] = None
                await asyncio.sleep(0)

    async def _read_history(self) -> None:
        """While one file's step is being delivered, it reads a step of the next."""
        while True:
            if not self._history:
                await self._read_ahead.join()
            if self._importer and not self._history:
                await self._importer.stop()
            self._importing.add(file := await self._history.take())
            if read := await self._step(file, _HISTORY_BYTES, self._read_aside):
                await self._read_ahead.put(read)
            else:
                self._importing.remove(file)

    async def _deliver_history(self) -> None:
        while True:
            file, step, parcel = await self._read_ahead.get()
            if parcel is not None:
                await self._sink.wait_for_room()
                await _patiently(partial(self._sink.submit_packed, parcel))
            self._importing.remove(file)
            self._move_on(file, step)
            if step.more:
                self._history.put(file)
            self._read_ahead.task_done()

    async def _step(
        self, file: FollowedFile, size: int, read: Callable[[FollowedFile, Order], Awaitable[_Read]]
    ) -> _Read | None:
        file.under_way, file.changed_meanwhile = True, False
        try:
            return await read(file, Order(file.path, file.bookmark, size, file.history_until, file.root.not_before()))
        except FileNotFoundError:
            pass
        except Exception as error:  # one file never stops the others; it is tried again when it is next seen
            fault = reason_of(error) if isinstance(error, OSError) else repr(error)
            if fault != file.fault:
                logger.warning("cannot read %s: %s", file.path, fault)
                self._count_skip(file, 0, fault)
            file.fault = fault
        file.under_way = False
        return None

    async def _read_at_once(self, file: FollowedFile, order: Order) -> _Read:
        """A database may be locked, so it is never read on the event loop."""
        step = self._readers.step(order) if file.is_json else await asyncio.to_thread(self._readers.step, order)
        return _Read(file, step)

    async def _read_aside(self, file: FollowedFile, order: Order) -> _Read:
        # What the child has read must be read again here if it grows.
        stays = file.path in self._readers or (_is_active(file) and file.stamp.size > _SLOW_TO_REREAD_BYTES)
        importer = self._importer if file.is_json and not stays else None
        if importer and (importer.running or self._history.unread + file.unread > _CHILD_FROM_BYTES):
            try:
                return _Read(file, *await importer.ask(order))
            except ChildLost as error:
                logger.warning("importing without a second process: %s", error)
                self._importer = None
        step, parcel = await asyncio.to_thread(packed_step, self._readers, self._sink.pack, order)
        if not (step.more or _is_active(file)):
            self._readers.close(file.path)
        return _Read(file, step, parcel)

    def _move_on(self, file: FollowedFile, step: Step) -> None:
        """The step's events are stored."""
        self._unknown += step.reading.unknown
        for rejected in step.reading.skipped:
            self._count_skip(file, rejected.line, rejected.reason)
        if step.bookmark != file.bookmark:
            file.bookmark = step.bookmark
            self._places.move(file.path, step.bookmark)
        if not step.more:
            file.under_way, file.history_until, file.fault = False, 0, None
            if file.changed_meanwhile:
                self._notice(file.root, file.path, file.stamp)

    def _count_skip(self, file: FollowedFile, line: int, reason: str) -> None:
        if (skip := Skip(printable(file.path), line, reason)) not in self._latest_skips:
            self._skipped += 1
            self._latest_skips.append(skip)
            logger.debug("skipped line %d of %s: %s", line, file.path, reason)


def _is_active(file: FollowedFile) -> bool:
    return file.stamp.modified > time.time() - ACTIVE_FOR


async def _patiently(attempt: Callable[[], Awaitable[None]]) -> None:
    pause = 0.0
    while True:
        try:
            await attempt()
        except Unavailable as error:
            if not pause:
                logger.warning("waiting to go on: %s", error)
            pause = next_pause(pause, error)
            await asyncio.sleep(pause)
        else:
            if pause:
                logger.info("going on again")
            return
