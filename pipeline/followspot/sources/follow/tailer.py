"""Follows files, and hands their events to a sink at least once.

There are two lanes. A small append to an active file takes the live one. Everything else is history.
"""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import Bookmark, FileStat
from followspot.sources.files.reader_cache import ReaderCache
from followspot.sources.follow.backfill import Backfill
from followspot.sources.follow.checkpoints import Checkpoints
from followspot.sources.follow.live import LiveFollower
from followspot.sources.follow.progress import FollowedFile, Progress
from followspot.sources.follow.protocols import Bookmarks, Sink
from followspot.sources.follow.watcher import Found, Watcher
from followspot.sources.status import SourcesStatus
from followspot.util.retry import retry

_WARM_READERS = 128
_NEW_AT_START = 2
_NEW_WHEN_FOUND = 60
"""A file met for the first time is history, but for what happened this many seconds before the start or the find."""


class Tailer:
    def __init__(self, roots: Sequence[Root], sink: Sink[Any], bookmarks: Bookmarks) -> None:
        self._checkpoints = Checkpoints(bookmarks)
        self._watchers = [Watcher(root, self._notice, self._tidy) for root in roots]
        self._files: dict[Path, FollowedFile] = {}
        self._readers = ReaderCache(_WARM_READERS)
        self._progress = Progress(self._checkpoints, self._queue)
        self._live = LiveFollower(sink, self._readers, self._progress)
        self._history = Backfill(sink, self._readers, self._progress)
        self._started = time.time()

    def status(self) -> SourcesStatus:
        roots, read = [watcher.status() for watcher in self._watchers], self._progress
        return SourcesStatus(roots, self._history.files_left, read.skipped, read.unknown, list(read.latest_skips))

    async def run(self) -> None:
        """Until it is cancelled, or the sink raises anything but Unavailable."""
        await retry(self._checkpoints.load)
        lanes = self._live.run(), self._history.read(), self._history.deliver()
        jobs = [self._checkpoints.keep_saving(), *lanes, *(watcher.run() for watcher in self._watchers)]
        try:
            async with asyncio.TaskGroup() as group:
                for job in jobs:
                    group.create_task(job)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from failures.exceptions[0].__cause__

    def _notice(self, root: Root, path: Path, stamp: FileStat) -> None:
        if (file := self._files.get(path)) is None:
            bookmark = self._checkpoints.get(path)
            history_until = 0 if bookmark else max(self._started - _NEW_AT_START, time.time() - _NEW_WHEN_FOUND)
            file = self._files[path] = FollowedFile(path, root, stamp, bookmark or Bookmark(), history_until)
        file.stamp = stamp
        if file.under_way:
            file.changed_meanwhile = True
        else:
            self._queue(file)

    def _queue(self, file: FollowedFile) -> None:
        if file.stamp == file.bookmark.stamp:
            return
        if self._live.suits(file):
            self._history.waiting.discard(file)
            self._live.put(file)
        elif file not in self._live:
            self._history.waiting.put(file)

    def _tidy(self, root: Root, found: Found) -> None:
        self._checkpoints.drop_missing(root.path, found.present)
        followed = {path for path, _ in found.followed}
        for file in list(self._files.values()):
            if file.root is not root or file.under_way or file in self._live or file in self._history.waiting:
                continue
            if not file.is_active:
                self._readers.close(file.path)
            if file.path not in followed:
                del self._files[file.path]
