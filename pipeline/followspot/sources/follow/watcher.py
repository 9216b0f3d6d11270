"""Notices which files of a root have changed.

The system's notifications are quick but not to be relied on: they run out, and network and container
mounts send none. So the recently active files are also polled, and the whole root is searched now and then.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import WAL_SUFFIX, FileStat, reason_of, stamp_of
from followspot.sources.parsing.recording import printable
from followspot.sources.status import RootStatus

logger = logging.getLogger(__name__)

_TICK = 0.5
_POLLED_FILES = 32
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
    """A search is followed by a pause of at least `seconds`, and long enough to keep to a share of one core."""

    seconds: float
    share: float


_NOTIFIED = _Pace(20, 0.002)
_UNNOTIFIED = _Pace(1, 0.05)


class Found(NamedTuple):
    followed: list[tuple[Path, FileStat]]
    """The oldest first."""
    present: set[str]
    """Also those too old to follow."""
    cost: float


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self, root: Root, on_change: Callable[[Root, Path, FileStat], None], on_search: Callable[[Root, Found], None]
    ) -> None:
        self._root = replace(root, path=Path(os.path.realpath(root.path)))
        self._on_change, self._on_search = on_change, on_search
        self._observer: BaseObserver | None = None
        self._followed: set[Path] = set()
        self._active: dict[Path, None] = {}
        self._identity: int | None = None
        self._polled = False
        self._search_at = 0.0
        self._new_folder = False

    def status(self) -> RootStatus:
        path, exists = printable(self._root.path), _identity_of(self._root.path) is not None
        return RootStatus(path, self._root.agent, exists, len(self._followed), self._polled)

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            while True:
                await self._keep_watching()
                if self._identity is not None and (self._new_folder or time.monotonic() >= self._search_at):
                    await self._search()
                for path in list(self._active):
                    self._look_at(path)
                await asyncio.sleep(_TICK)
        finally:
            self._stop_watching()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Runs in the observer's thread."""
        if event.is_directory:
            # Files can land in a folder before it is watched, and one that is moved in is not watched at all.
            self._new_folder = self._new_folder or self._root.path.is_dir()
            return
        name = os.fsdecode(event.dest_path or event.src_path)
        path = Path(name.removesuffix(WAL_SUFFIX))
        if self._root.holds(path):
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._look_at, path)
                if name.endswith(WAL_SUFFIX):
                    self._loop.call_soon_threadsafe(self._loop.call_later, _COMMIT_SHOWS_IN, self._look_at, path)

    def _look_at(self, path: Path) -> None:
        try:
            stamp = stamp_of(path)
        except OSError:
            self._active.pop(path, None)
        else:
            self._report(path, stamp)

    def _report(self, path: Path, stamp: FileStat) -> None:
        self._active.pop(path, None)
        if stamp.is_recent or path == self._root.path:
            self._active[path] = None
            if len(self._active) > _POLLED_FILES:
                del self._active[next(iter(self._active))]
        if stamp.modified >= self._root.not_before():
            self._followed.add(path)
            self._on_change(self._root, path, stamp)

    async def _keep_watching(self) -> None:
        """A root may come, go, or be replaced by another of the same name."""
        identity = _identity_of(self._root.path)
        has_stopped = self._observer is not None and not all(one.is_alive() for one in self._observer.emitters)
        if identity == self._identity and not has_stopped:
            return
        self._stop_watching()
        self._identity, self._search_at, self._polled = identity, 0, False
        self._followed.clear()
        if identity is not None:
            self._observer = Observer()
            try:
                await asyncio.to_thread(self._start, self._observer)
            except OSError as error:
                self._stop_watching()
                self._polled = True
                logger.warning("polling %s, as it cannot be watched: %s", self._root.path, reason_of(error))

    def _start(self, observer: BaseObserver) -> None:
        # A file is watched through its folder, since a rewrite may replace it.
        path, is_folder = self._root.path, self._root.path.is_dir()
        observer.schedule(self, str(path if is_folder else path.parent), recursive=is_folder, event_filter=_CHANGES)
        observer.start()

    def _stop_watching(self) -> None:
        observer, self._observer = self._observer, None
        if observer is not None:
            observer.stop()

    async def _search(self) -> None:
        self._new_folder = False
        found = await asyncio.to_thread(_find, self._root)
        pace = _UNNOTIFIED if self._polled else _NOTIFIED
        self._search_at = time.monotonic() + max(pace.seconds, found.cost / pace.share)
        self._followed.clear()
        for path, stamp in found.followed:
            self._report(path, stamp)
        self._on_search(self._root, found)


def _identity_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _find(root: Root) -> Found:
    began, not_before = time.thread_time(), root.not_before()
    followed, present = [], set()
    for path in root.files():
        present.add(printable(path))
        with suppress(OSError):
            if (stamp := stamp_of(path)).modified >= not_before:
                followed.append((path, stamp))
    followed.sort(key=lambda file: file[1].modified)
    return Found(followed, present, time.thread_time() - began)
