"""The readers in use. Only those of the files read most recently are kept; any other can be made again."""

from pathlib import Path

from msgspec import Struct

from followspot.sources.files.file_reader import FileReader
from followspot.sources.files.reader import Bookmark, Reader, Step

_SQLITE_HEADER = b"SQLite format 3\0"


class ReadRequest(Struct):
    """Asks for the next step of a file."""

    path: Path
    bookmark: Bookmark
    size: int
    history_until: float = 0
    """Events from before this time are marked as history."""
    not_before: float = 0
    """A database's sessions that last changed before this time are left out."""


class ReaderCache:
    """Steps of different files may run in different threads."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._open: dict[Path, tuple[Reader, Bookmark]] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._open

    def step(self, order: ReadRequest) -> Step:
        """Raises OSError."""
        reader, bookmark = self._open.pop(order.path, (None, None))
        if reader is None or bookmark != order.bookmark:
            reader = _reader_for(order)
        step = reader.step(order.size)
        for event in step.reading.events:
            if event.time is not None and event.time < order.history_until:
                event.backfill = True
        # Before its first bytes there is no telling what a file is.
        if step.more or step.bookmark.position:
            self._open[order.path] = reader, step.bookmark
        if len(self._open) > self._most:
            self.close(next(iter(self._open.copy())))
        return step

    def close(self, path: Path) -> None:
        self._open.pop(path, None)


def is_database(path: Path) -> bool:
    """Raises OSError."""
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _reader_for(order: ReadRequest) -> Reader:
    if not is_database(order.path):
        return FileReader(order.path, order.bookmark)
    from followspot.sources.files.database_reader import DatabaseReader

    return DatabaseReader(order.path, order.bookmark, order.not_before)
