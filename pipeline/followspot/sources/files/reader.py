"""What a reader is: it takes up one file at a bookmark, and gives its events a step at a time."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from followspot.sources.parsing.recording import Reading

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
WAL_SUFFIX = "-wal"

_RECENT_FOR = 15 * 60


class FileStat(NamedTuple):
    """Tells that a file has changed. On Windows a growing file may keep its time, so the size counts too."""

    size: int
    modified: float

    @property
    def is_recent(self) -> bool:
        return self.modified > time.time() - _RECENT_FOR


class Bookmark(Struct, frozen=True, array_like=True):
    """It is stored as it is, so a new field needs a default."""

    position: int = 0
    """Bytes into a file; for a database, the time of the last change that was read."""
    fingerprint: bytes = b""
    stamp: FileStat | None = None
    """Set while the file needs no reading unless it has another."""


class Step(Struct):
    reading: Reading
    bookmark: Bookmark
    """Where to go on from, once the events are stored."""
    more: bool = False


class Reader(Protocol):
    def step(self, size: int) -> Step:
        """Reads about this many bytes. Raises OSError."""


def stamp_of(path: Path) -> FileStat:
    """A database changes in its write-ahead log first. Raises OSError."""
    status = path.stat()
    if path.suffix not in JSON_SUFFIXES:
        with suppress(OSError):
            if (log := path.with_name(path.name + WAL_SUFFIX).stat()).st_size:
                return FileStat(status.st_size + log.st_size, max(status.st_mtime, log.st_mtime))
    return FileStat(status.st_size, status.st_mtime)


def reason_of(error: OSError) -> str:
    return error.strerror or str(error)
