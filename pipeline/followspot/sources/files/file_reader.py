"""Reads a file that grows, or is rewritten. It is open only during a step."""

import os
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from followspot.events import SessionInfo
from followspot.sources.files.reader import Bookmark, FileStat, Step, stamp_of
from followspot.sources.parsing.recording import Reading, Recording
from followspot.sources.parsing.records import Rejected

_EDGE_BYTES = 4096


class FileReader:
    """An adapter's state is never saved. It is rebuilt by reading up to the bookmark again, in silence."""

    def __init__(self, path: Path, bookmark: Bookmark) -> None:
        self._path = path
        self._bookmark = bookmark
        self._rewind()

    def _rewind(self) -> None:
        self._recording = Recording(self._path)
        self._position = 0
        self._head = self._tail = b""
        self._introductions: list[SessionInfo] = []

    def step(self, size: int) -> Step:
        stamp = stamp_of(self._path)
        with self._path.open("rb") as file:
            if _fingerprint_at(file, self._bookmark.position) != self._bookmark.fingerprint:
                self._bookmark = Bookmark()
                self._rewind()
            behind = self._bookmark.position - self._position
            if behind and stamp.size <= self._bookmark.position:  # touched, but with nothing new
                return self._stop(Reading(), self._bookmark.position, self._bookmark.fingerprint, stamp)
            file.seek(self._position)
            chunk = file.read(min(size, behind or size))
            status = os.fstat(file.fileno())
        self._position += len(chunk)
        self._head += chunk[: _EDGE_BYTES - len(self._head)]
        self._tail = (self._tail + chunk[-_EDGE_BYTES:])[-_EDGE_BYTES:]
        more = self._position < status.st_size
        reading = self._recording.feed(chunk, status.st_mtime, paused=not more)
        if behind:
            self._introductions += [event for event in reading.events if isinstance(event, SessionInfo)]
            return Step(Reading(), self._bookmark, more=True)
        if reading.events and self._introductions:  # the session may have been deleted since
            reading.events[:0], self._introductions = self._introductions, []
        if self._recording.looks_foreign:
            reading.skipped.append(Rejected(1, self._recording.why_unrecognised()))
            self._rewind()
            return self._stop(reading, 0, b"", stamp)
        return self._stop(reading, self._position, _fingerprint(self._head, self._tail), None if more else stamp)

    def _stop(self, reading: Reading, position: int, fingerprint: bytes, stamp: FileStat | None) -> Step:
        self._bookmark = Bookmark(position, fingerprint, stamp)
        return Step(reading, self._bookmark, more=stamp is None)


def _fingerprint_at(file: BinaryIO, position: int) -> bytes:
    edge = min(position, _EDGE_BYTES)
    head = file.read(edge)
    file.seek(position - edge)
    return _fingerprint(head, file.read(edge))


def _fingerprint(head: bytes, tail: bytes) -> bytes:
    """A rewrite that adds or drops anything before the bookmark moves the bytes just before it."""
    return blake2b(head + tail, digest_size=12).digest() if head else b""
