"""Follows files, and hands their events to a sink at least once.

Each changed file goes to one of four followers, so that none waits behind work that is less urgent:

- live: a small append to an active file
- catching up: an active file with a large append, or whose parser state must be rebuilt first
- whole files: a file that was never read, if there is an importer to take it
- history: all the rest, newest first
"""

import asyncio
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from followspot import limits
from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import Bookmark, FileStat
from followspot.sources.files.reader_cache import ReaderCache
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow.backfill import Backfill, ChildReader, WholeFiles
from followspot.sources.follow.checkpoints import Checkpoints
from followspot.sources.follow.file_queue import FileQueue
from followspot.sources.follow.live import LiveFollower
from followspot.sources.follow.progress import FollowedFile, Progress, stall_of
from followspot.sources.follow.protocols import Bookmarks, FileImporter, Sink
from followspot.sources.follow.watcher import Watcher
from followspot.sources.status import ImportProgress, SourcesStatus
from followspot.util.retry import retry

_WARM_READERS = 1024
_CATCHING_UP_AT_ONCE = 2
_CATCH_UP_BYTES = 16 * limits.MIB
_TIDY_EVERY = 30
_NEW_AT_START = 2
_NEW_WHEN_FOUND = 60
"""A file met for the first time is history, but for what happened this many seconds before the start or the find."""


class Tailer:
    """Watches the roots, and routes each changed file to its follower."""

    def __init__(
        self,
        roots: Sequence[Root],
        sink: Sink[Any],
        bookmarks: Bookmarks,
        snapshots: Snapshots | None = None,
        importer: FileImporter | None = None,
    ) -> None:
        self._checkpoints = Checkpoints(bookmarks, snapshots)
        self._watchers = [Watcher(root, self._checkpoints, self._notice) for root in roots]
        self._files: dict[Path, FollowedFile] = {}
        self._readers = readers = ReaderCache(_WARM_READERS, snapshots)
        self._progress = progress = Progress(self._checkpoints, self._after_reading)
        self._behind = FileQueue()
        self._live = LiveFollower(sink, readers, progress, overflow=self._behind)
        self._catching_up = [Backfill(self._behind, sink, readers, progress) for _ in range(_CATCHING_UP_AT_ONCE)]
        child = ChildReader(sink.pack, snapshots)
        self._history = Backfill(FileQueue(newest_first=True), sink, readers, progress, child)
        self._whole_files, self._importer = WholeFiles(progress, declined=self._history.waiting), importer
        self._queues = self._live.waiting, self._behind, self._whole_files.waiting, self._history.waiting
        self._started = time.time()

    @property
    def trouble(self) -> str | None:
        """Why a follower with work makes no progress. The importer waits only for the archive, which says why."""
        backfills = (follower.in_hand for follower in (*self._catching_up, self._history))
        return next(filter(None, map(stall_of, (self._live.in_hand, *backfills))), None)

    def status(self) -> SourcesStatus:
        roots, read, imported = [watcher.status() for watcher in self._watchers], self._progress, self._imported()
        files_left = imported.files_total - imported.files_done
        return SourcesStatus(roots, files_left, read.skipped, read.unknown, list(read.latest_skips), imported)

    async def run(self) -> None:
        """Runs until it is cancelled, or the sink raises anything but Unavailable."""
        await retry(self._checkpoints.load)
        jobs = [self._checkpoints.keep_saving(), self._keep_tidying(), self._live.run()]
        jobs += [
            job for follower in (*self._catching_up, self._history) for job in (follower.read(), follower.deliver())
        ]
        if self._importer:
            jobs += [self._whole_files.feed(self._importer) for _ in range(self._importer.workers)]
        try:
            async with asyncio.TaskGroup() as group:
                for job in (*jobs, *(watcher.run() for watcher in self._watchers)):
                    group.create_task(job)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from failures.exceptions[0].__cause__

    def _imported(self) -> ImportProgress:
        """The import's progress. What is done is all that was found less what is left, so earlier runs count too."""
        queues = self._whole_files.waiting, self._history.waiting
        in_hand = self._whole_files.in_hand | self._history.in_hand
        files_left = sum(map(len, queues)) + len(in_hand)
        bytes_left = sum(queue.unread for queue in queues) + sum(file.unread for file in in_hand)
        files = max(sum(watcher.files for watcher in self._watchers), files_left)
        size = max(sum(watcher.size for watcher in self._watchers), bytes_left)
        return ImportProgress(files - files_left, files, size - bytes_left, size)

    def _notice(self, root: Root, path: Path, stamp: FileStat) -> None:
        if (file := self._files.get(path)) is None:
            bookmark = self._checkpoints.get(path)
            history_until = 0 if bookmark else max(self._started - _NEW_AT_START, time.time() - _NEW_WHEN_FOUND)
            file = self._files[path] = FollowedFile(path, root, stamp, bookmark or Bookmark(), history_until)
        file.stamp = stamp
        if file.under_way:
            file.changed_meanwhile = True
        else:
            self._route(file)

    def _route(self, file: FollowedFile) -> None:
        if file.stamp == file.bookmark.stamp or file in self._live.waiting or file in self._behind:
            return
        if self._live.suits(file):
            chosen = self._live.waiting
        elif file.is_active and file.bookmark.position and file.unread <= _CATCH_UP_BYTES:
            chosen = self._behind
        elif self._importer and self._whole_files.suits(file):
            chosen = self._whole_files.waiting
        else:
            chosen = self._history.waiting
        for queue in self._queues:
            if queue is not chosen:
                queue.discard(file)
        chosen.put(file)

    def _after_reading(self, file: FollowedFile) -> None:
        if file.changed_meanwhile:
            self._route(file)
        if not file.fault:  # it is remembered for a while, so that the fault is not reported at each try
            self._forget_if_cold(file)

    def _forget_if_cold(self, file: FollowedFile) -> None:
        if not (file.is_active or file.under_way or any(file in queue for queue in self._queues)):
            self._readers.close(file.path)
            del self._files[file.path]

    async def _keep_tidying(self) -> None:
        while True:
            await asyncio.sleep(_TIDY_EVERY)
            self._files = dict(self._files)  # a dict keeps its size after an import has emptied it
            for file in list(self._files.values()):
                if not (file.fault and os.path.lexists(file.path)):
                    self._forget_if_cold(file)
