"""Readers of JSON recordings: plain files, which may grow or be rewritten, and compressed ones.

A rewrite that keeps a file's length and spares its first and last 4 KiB goes unnoticed.
"""

import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from followspot.events import SessionInfo
from followspot.sources.files.reader import Bookmark, FileStat, Step, open_regular, reason_of, stamp_of
from followspot.sources.parsing.compressed import unpacked_chunks
from followspot.sources.parsing.recording import Reading, Recording
from followspot.sources.parsing.records import Rejected

_EDGE_BYTES = 4096


class FileReader:
    """Reads a plain file, which is open only during a step.

    A bookmark holds none of the adapter's state, so a reader first parses up to it again, and gives no events.
    """

    def __init__(self, path: Path, bookmark: Bookmark) -> None:
        self._path = path
        self._bookmark = bookmark
        self._rewind()

    def _rewind(self) -> None:
        self._recording = Recording(self._path.resolve())
        self.position = 0
        """Bytes parsed."""
        self.snapshot_position = 0
        self._head = self._tail = b""
        self._introductions: list[SessionInfo] = []
        self._introduces_again = self._bookmark.position > 0

    def resume_at(self, bookmark: Bookmark) -> None:
        """Points a reader from a snapshot at a bookmark. It starts over if the snapshot does not fit the file."""
        self._bookmark, self._introduces_again = bookmark, True
        with open_regular(self._path) as file:
            fits = _fingerprint_at(file, self.position) == _fingerprint(self._head, self._tail)
        if not fits or self.position > bookmark.position:
            self._rewind()

    def step(self, size: int) -> Step:
        stamp = stamp_of(self._path)
        with open_regular(self._path) as file:
            if _fingerprint_at(file, self._bookmark.position) != self._bookmark.fingerprint:
                self._bookmark = Bookmark()
                self._rewind()
            behind = self._bookmark.position - self.position
            if behind and stamp.size <= self._bookmark.position:  # touched, but with nothing new
                return self._stop(Reading(), self._bookmark.position, self._bookmark.fingerprint, stamp)
            file.seek(self.position)
            chunk = file.read(min(size, behind or size))
            status = os.fstat(file.fileno())
        self.position += len(chunk)
        self._head += chunk[: _EDGE_BYTES - len(self._head)]
        self._tail = (self._tail + chunk[-_EDGE_BYTES:])[-_EDGE_BYTES:]
        more = self.position < status.st_size
        reading = self._recording.feed(chunk, status.st_mtime, paused=not more)
        introductions = [event for event in reading.events if isinstance(event, SessionInfo)]
        if not behind and reading.events and self._introduces_again:  # the session may have been removed since
            reading.events[:0], self._introduces_again = self._introductions, False
        self._introductions += introductions
        if behind:
            return Step(Reading(), self._bookmark, more=True, offset=self.position)
        if self._recording.looks_foreign:
            reading.skipped.append(Rejected(1, self._recording.why_unrecognised()))
            self._rewind()
            return self._stop(reading, 0, b"", stamp)
        return self._stop(reading, self.position, _fingerprint(self._head, self._tail), None if more else stamp)

    def _stop(self, reading: Reading, position: int, fingerprint: bytes, stamp: FileStat | None) -> Step:
        self._bookmark = Bookmark(position, fingerprint, stamp)
        return Step(reading, self._bookmark, more=stamp is None, offset=position)


class CompressedReader:
    """Reads a gzip or zstd file from start to end. It cannot be entered midway, so its bookmark is only a stamp."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._steps: Iterator[Step] | None = None

    def step(self, size: int) -> Step:
        self._steps = self._steps or self._read(size)
        return next(self._steps)

    def _read(self, size: int) -> Iterator[Step]:
        stamp, recording = stamp_of(self._path), Recording(self._path.resolve())
        held, faults = bytearray(), []
        with open_regular(self._path) as file:
            try:
                for chunk in unpacked_chunks(file, size):
                    held += chunk
                    if len(held) >= size:
                        yield Step(recording.feed(bytes(held), stamp.modified), Bookmark(), True, file.tell())
                        held.clear()
                        if recording.looks_foreign:
                            break
            except OSError as error:  # what was whole is kept, and the file is not read again until it changes
                faults.append(Rejected(0, reason_of(error)))
        yield Step(recording.feed(bytes(held), stamp.modified), Bookmark(), True, stamp.size)
        reading = recording.finish(stamp.modified)
        reading.skipped += faults
        yield Step(reading, Bookmark(stamp=stamp), offset=stamp.size)


def _fingerprint_at(file: BinaryIO, position: int) -> bytes:
    edge = min(position, _EDGE_BYTES)
    head = file.read(edge)
    file.seek(position - edge)
    return _fingerprint(head, file.read(edge))


def _fingerprint(head: bytes, tail: bytes) -> bytes:
    """Hashes the first and last bytes read. A rewrite that adds or drops anything before them moves the last."""
    return blake2b(head + tail, digest_size=12).digest() if head else b""
