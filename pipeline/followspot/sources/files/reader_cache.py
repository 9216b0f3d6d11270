"""Chooses the reader for a file, and keeps the readers of the files that were read most recently."""

import threading
from pathlib import Path

from msgspec import Struct

from followspot import limits
from followspot.sources.files.file_reader import CompressedReader, FileReader
from followspot.sources.files.reader import Bookmark, Reader, Step, open_regular
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.parsing.compressed import is_compressed
from followspot.sources.parsing.recording import Reading

_SQLITE_HEADER = b"SQLite format 3\0"
_SNAPSHOT_EVERY_BYTES = 4 * limits.MIB
_SNAPSHOT_EVERY_SHARE = 1 / 16


class ReadRequest(Struct):
    """A request for the next step of a file."""

    path: Path
    bookmark: Bookmark
    size: int
    history_until: float = 0
    """Events from before this time are marked as history."""
    not_before: float = 0
    """A database's sessions that last changed before this time are left out."""


class ReaderCache:
    """The readers in use. Steps of different files may run in different threads.

    A reader with more to read is never evicted, since its successor would have to start over.
    """

    def __init__(self, most: int, snapshots: Snapshots | None = None) -> None:
        self._most, self._snapshots = most, snapshots
        self._unfinished: dict[Path, tuple[Reader, Bookmark]] = {}
        self._warm: dict[Path, tuple[Reader, Bookmark]] = {}
        self._lock = threading.Lock()

    def __contains__(self, path: Path) -> bool:
        return path in self._warm or path in self._unfinished

    def is_warm(self, path: Path) -> bool:
        """Whether the file's reader stands at its end, so that an append costs only its own size."""
        return path in self._warm

    def step(self, request: ReadRequest) -> Step:
        """Reads the next step of a file. Raises OSError."""
        reader, bookmark = self.close(request.path) or (None, None)
        if reader is None or bookmark != request.bookmark:
            reader = self._reader_for(request)
        step = reader.step(request.size)
        for event in step.reading.events:
            if event.time is not None and event.time < request.history_until:
                event.backfill = True
        if step.more:
            self._unfinished[request.path] = reader, step.bookmark
        elif step.bookmark.position:  # before its first bytes there is no telling what a file is
            self._snapshot_if_due(request.path, reader)
            with self._lock:
                self._warm[request.path] = reader, step.bookmark
                if len(self._warm) > self._most:
                    del self._warm[next(iter(self._warm))]
        return step

    def close(self, path: Path) -> tuple[Reader, Bookmark] | None:
        with self._lock:
            return self._warm.pop(path, None) or self._unfinished.pop(path, None)

    def _reader_for(self, request: ReadRequest) -> Reader:
        opening = _opening_of(request.path)
        if opening == _SQLITE_HEADER:
            from followspot.sources.files.database_reader import DatabaseReader

            return DatabaseReader(request.path, request.bookmark, request.not_before)
        if is_compressed(opening):
            return CompressedReader(request.path)
        if self._snapshots and request.bookmark.position and (reader := self._snapshots.load(request.path)):
            reader.resume_at(request.bookmark)
            return reader
        return FileReader(request.path, request.bookmark)

    def _snapshot_if_due(self, path: Path, reader: Reader) -> None:
        if self._snapshots and isinstance(reader, FileReader):
            unsaved = reader.position - reader.snapshot_position
            if unsaved >= max(_SNAPSHOT_EVERY_BYTES, reader.position * _SNAPSHOT_EVERY_SHARE):
                reader.snapshot_position = reader.position
                self._snapshots.save(path, reader)


def read_whole(request: ReadRequest, snapshots: Snapshots | None = None) -> Step:
    """Reads a file from the request's bookmark to its end, as one step. Raises OSError."""
    readers, whole = ReaderCache(0, snapshots), Reading()
    while True:
        step = readers.step(request)
        whole.events += step.reading.events
        whole.skipped += step.reading.skipped
        whole.unknown += step.reading.unknown
        if not step.more:
            return Step(whole, step.bookmark, offset=step.offset)
        request = ReadRequest(request.path, step.bookmark, request.size, request.history_until, request.not_before)


def is_database(path: Path) -> bool:
    """Whether the file is an SQLite database. Raises OSError."""
    return _opening_of(path) == _SQLITE_HEADER


def _opening_of(path: Path) -> bytes:
    with open_regular(path) as file:
        return file.read(len(_SQLITE_HEADER))
