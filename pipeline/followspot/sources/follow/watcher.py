"""Notices which files of a root have changed.

The system's notifications are quick but not to be relied on: they run out, network and container mounts send
none, and nor does macOS for a file that is held open. So the newest files are also polled, however long they
have been quiet, and the whole root is searched now and then.
"""

import asyncio
import heapq
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from followspot.sources.files.discovery import Root, Walk
from followspot.sources.files.reader import WAL_SUFFIX, FileStat, reason_of, stamp_of
from followspot.sources.follow.checkpoints import Checkpoints
from followspot.sources.parsing.recording import printable
from followspot.sources.status import RootStatus

logger = logging.getLogger(__name__)

_TICK = 0.5
_POLLED_FILES = 2048
_POLLED_EACH_TICK = 64
"""The newest files. The other polled ones take turns."""
_POLLED_IN_TURN = 192
_WATCHED_LINKS = 16
"""Each takes two threads, and one of the 128 inotify instances that a user has."""
_NEW_FOLDERS = 64
_REPORTED_AT_ONCE = 250
_COMMIT_SHOWS_IN = 0.02
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class _Pace(NamedTuple):
    """The pause after a search: at least `seconds`, and long enough to keep to a share of one core."""

    seconds: float
    share: float


_NOTIFIED = _Pace(20, 0.002)
_UNNOTIFIED = _Pace(1, 0.05)


@dataclass(slots=True)
class _Found:
    """The result of a search. Files that are too old to follow are only among `newest`."""

    unread: list[tuple[str, FileStat]] = field(default_factory=list)
    """The newest first."""
    newest: dict[str, FileStat] = field(default_factory=dict)
    """The newest last."""
    gone: list[str] = field(default_factory=list)
    """Checkpoints whose files are no longer there."""
    linked: list[Path] = field(default_factory=list)
    files: int = 0
    size: int = 0
    cost: float = 0


class Watcher(events.FileSystemEventHandler):
    """Calls `on_change` for each file of one root that differs from its checkpoint."""

    def __init__(self, root: Root, checkpoints: Checkpoints, on_change: Callable[[Root, Path, FileStat], None]) -> None:
        self.files = self.size = 0
        """How many recordings it follows, and their bytes."""
        self._root = replace(root, path=Path(os.path.realpath(root.path)))
        self._checkpoints, self._on_change = checkpoints, on_change
        self._observer: BaseObserver | None = None
        self._linked: list[Root] = []
        self._watched: tuple[int | None, list[Root]] = None, []
        self._newest: dict[str, FileStat] = {}
        self._turn = 0
        self._polled = False
        self._search_at = 0.0
        self._new_folders: set[Path] = set()

    def status(self) -> RootStatus:
        path, exists = printable(self._root.path), _identity_of(self._root.path) is not None
        return RootStatus(path, self._root.agent, exists, self.files, self._polled)

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            while True:
                if await self._keep_watching():
                    await self._search_if_due()
                    self._poll()
                await asyncio.sleep(_TICK)
        finally:
            self._stop_watching()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Runs in the observer's thread."""
        name = os.fsdecode(event.dest_path or event.src_path)
        path, roots = Path(name.removesuffix(WAL_SUFFIX)), (self._root, *self._linked)
        with suppress(RuntimeError):  # the loop has closed
            if not isinstance(event, events.FileModifiedEvent) and os.path.isdir(name):  # noqa: PTH112 (never raises)
                # Files can land in a folder before it is watched, and one that is moved in is not watched at all.
                if any(root.reaches(Path(name)) for root in roots):
                    self._loop.call_soon_threadsafe(self._add_folder, Path(name))
            elif any(root.holds(path) for root in roots):
                self._loop.call_soon_threadsafe(self._look_at, str(path))
                if name.endswith(WAL_SUFFIX):
                    self._loop.call_soon_threadsafe(self._loop.call_later, _COMMIT_SHOWS_IN, self._look_at, str(path))

    def _add_folder(self, folder: Path) -> None:
        if len(self._new_folders) < _NEW_FOLDERS and not os.path.islink(folder):  # noqa: PTH114 (never raises)
            self._new_folders.add(folder)
        else:
            self._search_at = 0

    def _poll(self) -> None:
        paths = list(reversed(self._newest))
        self._turn = self._turn if _POLLED_EACH_TICK <= self._turn < len(paths) else _POLLED_EACH_TICK
        for path in paths[:_POLLED_EACH_TICK] + paths[self._turn : self._turn + _POLLED_IN_TURN]:
            self._look_at(path)
        self._turn += _POLLED_IN_TURN

    def _look_at(self, path: str) -> None:
        try:
            stamp = stamp_of(path)
        except OSError:
            self._newest.pop(path, None)
            return
        has_changed = stamp != self._newest.get(path)
        if has_changed:
            self._remember(path, stamp)
        # A database's checkpoint lags until its last commit has settled, so a recent file is offered again.
        may_be_unread = has_changed or (stamp.is_recent and not self._checkpoints.is_read(path, stamp))
        if may_be_unread and stamp.modified >= self._root.not_before():
            self._on_change(self._root, Path(path), stamp)

    def _remember(self, path: str, stamp: FileStat) -> None:
        """Makes it the newest file, and keeps the totals about right until the next search."""
        if before := self._newest.pop(path, None):
            self.size += stamp.size - before.size
        elif self._checkpoints.get(path) is None:
            self.files, self.size = self.files + 1, self.size + stamp.size
        self._newest[path] = stamp
        if len(self._newest) > _POLLED_FILES:
            del self._newest[next(iter(self._newest))]

    async def _keep_watching(self) -> bool:
        """Returns whether the root exists. It may come, go, or be replaced, and so may the folders it links to."""
        identity = _identity_of(self._root.path)
        has_stopped = self._observer is not None and not all(one.is_alive() for one in self._observer.emitters)
        if (identity, self._linked) == self._watched and not has_stopped:
            return identity is not None
        self._stop_watching()
        self._linked = [root for root in self._linked if _identity_of(root.path) is not None]
        self._watched, self._search_at = (identity, self._linked), 0
        self._polled = len(self._linked) > _WATCHED_LINKS
        if identity is None:
            self.files = self.size = 0
            return False
        self._observer = Observer()
        try:
            await asyncio.to_thread(self._start, self._observer)
        except OSError as error:
            self._stop_watching()
            self._polled = True
            logger.warning("polling %s, as it cannot be watched: %s", self._root.path, reason_of(error))
        return True

    def _start(self, observer: BaseObserver) -> None:
        for root in (self._root, *self._linked[:_WATCHED_LINKS]):
            # A file is watched through its folder, since a rewrite may replace it.
            path, is_folder = root.path, root.path.is_dir()
            folder, is_deep = path if is_folder else path.parent, is_folder and root.is_deep
            observer.schedule(self, str(folder), recursive=is_deep, event_filter=_CHANGES)
        observer.start()

    def _stop_watching(self) -> None:
        observer, self._observer = self._observer, None
        if observer is not None:
            observer.stop()

    async def _search_if_due(self) -> None:
        folders, self._new_folders = self._new_folders, set()
        if time.monotonic() >= self._search_at:
            await self._search_root()
            return
        for folder in folders:
            walk = Walk(self._root, folder)
            paths = await asyncio.to_thread(list, islice(walk, _REPORTED_AT_ONCE))
            if walk.linked or len(paths) == _REPORTED_AT_ONCE:
                self._search_at = 0
            for path in paths:
                self._look_at(path)

    async def _search_root(self) -> None:
        self._search_at = float("inf")  # a request for another search may come meanwhile
        found = await asyncio.to_thread(_find, self._root, self._checkpoints)
        pace = _UNNOTIFIED if self._polled else _NOTIFIED
        self._search_at = min(self._search_at, time.monotonic() + max(pace.seconds, found.cost / pace.share))
        self._newest, self.files, self.size = found.newest, found.files, found.size
        self._linked = [replace(self._root, path=folder) for folder in found.linked]
        self._checkpoints.drop(found.gone)
        for number, (path, stamp) in enumerate(found.unread, 1):
            self._on_change(self._root, Path(path), stamp)
            if number % _REPORTED_AT_ONCE == 0:
                await asyncio.sleep(0)


def _identity_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _find(root: Root, checkpoints: Checkpoints) -> _Found:
    """Searches a root. It keeps nothing of a file that is read and is not among the newest."""
    began, not_before, walk, found = time.thread_time(), root.not_before(), Walk(root), _Found()
    newest: list[tuple[float, str, FileStat]] = []
    unseen = checkpoints.keys()
    for path in walk:
        unseen.discard(printable(path))
        try:
            stamp = stamp_of(path)
        except OSError:
            continue
        (heapq.heappush if len(newest) < _POLLED_FILES else heapq.heappushpop)(newest, (stamp.modified, path, stamp))
        if stamp.modified >= not_before:
            found.files, found.size = found.files + 1, found.size + stamp.size
            if not checkpoints.is_read(path, stamp):
                found.unread.append((path, stamp))
    found.unread.sort(key=lambda file: -file[1].modified)
    found.newest, found.linked = {path: stamp for _, path, stamp in sorted(newest)}, walk.linked
    within = tuple(printable(folder / "_")[:-1] for folder in (root.path, *walk.linked))
    found.gone = [key for key in unseen if key.startswith(within) and not os.path.exists(key)]  # noqa: PTH110
    found.cost = time.thread_time() - began
    return found
