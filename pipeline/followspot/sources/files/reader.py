"""The interface of the readers, which take up one file at a bookmark and give its events a step at a time."""

import os
import stat
import time
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from followspot.sources.parsing.recording import Reading

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
WAL_SUFFIX = "-wal"

_RECENT_FOR = 15 * 60
_NEVER_BLOCK = getattr(os, "O_NONBLOCK", 0)


class FileStat(NamedTuple):
    """A file's stamp, which changes with it. On Windows a growing file may keep its time, so the size counts too."""

    size: int
    modified: float

    @property
    def is_recent(self) -> bool:
        return self.modified > time.time() - _RECENT_FOR


class Bookmark(Struct, frozen=True, array_like=True):
    """How far a file has been read. It is stored as it is, so a new field needs a default."""

    position: int = 0
    """Bytes into a file; for a database, the time of the last change that was read."""
    fingerprint: bytes = b""
    stamp: FileStat | None = None
    """Set while the file needs no reading unless it has another."""


class Step(Struct):
    """What one read of a file gave."""

    reading: Reading
    bookmark: Bookmark
    """Where to go on from, once the events are stored."""
    more: bool = False
    offset: int | None = None
    """How many bytes of the file the reader has passed; None for a database."""


class Reader(Protocol):
    """Reads one file."""

    def step(self, size: int) -> Step:
        """Reads about this many bytes. Raises OSError."""


def stamp_of(path: Path | str) -> FileStat:
    """Returns a regular file's stamp, which for a database covers its write-ahead log. Raises OSError."""
    name = os.fspath(path)
    status = _regular(os.stat(name))  # noqa: PTH116 (a Path costs more than the call)
    if not name.endswith(JSON_SUFFIXES):
        with suppress(OSError):
            if (log := os.stat(name + WAL_SUFFIX)).st_size:  # noqa: PTH116
                return FileStat(status.st_size + log.st_size, max(status.st_mtime, log.st_mtime))
    return FileStat(status.st_size, status.st_mtime)


def open_regular(path: Path) -> BufferedReader:
    """Opens a file to read. Raises OSError for a named pipe or a device, which could block for ever."""
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NEVER_BLOCK))  # noqa: SIM115
    try:
        _regular(os.fstat(file.fileno()))
    except OSError:
        file.close()
        raise
    return file


def _regular(status: os.stat_result) -> os.stat_result:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("not a regular file")
    return status


def reason_of(error: OSError) -> str:
    return error.strerror or str(error)
