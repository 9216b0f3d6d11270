"""Reads the inputs of `report` and `send` to their end: files, folders, pipes and standard input."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path

from followspot import limits
from followspot.adapters.registry import no_known_format
from followspot.errors import FollowspotError
from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import Bookmark, reason_of
from followspot.sources.files.reader_cache import ReaderCache, ReadRequest, is_database
from followspot.sources.parsing.compressed import unpacked_chunks
from followspot.sources.parsing.recording import Reading, Recording, printable
from followspot.sources.parsing.records import Rejected
from followspot.sources.status import Skip

STANDARD_INPUT = "-"
_STEP_BYTES = limits.MIB
_PIPE_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class InputChunk:
    """A part of one input."""

    file: str
    reading: Reading
    is_stream: bool = False
    size: int = 0
    """About how much memory it takes."""
    of_file: int = 0
    """How many bytes on disk it stands for."""

    def skips(self) -> list[Skip]:
        return [Skip(self.file, rejected.line, rejected.reason) for rejected in self.reading.skipped]


class Unreadable(FollowspotError):
    """An input is missing, or is not a recording."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(f"{printable(path)}: {reason}")


class _Unrecognised(Unreadable):
    def __init__(self, path: Path | str, recording: Recording) -> None:
        super().__init__(path, recording.why_unrecognised())
        self.cut = recording.cut_at_start


def existing(name: str) -> Path:
    """The path of an input. An empty name, as an unset variable leaves it, must not pass for the current folder."""
    if not (name and Path(name).exists()):
        raise Unreadable(name or '""', "no such file or folder")
    return Path(name)


class Inputs:
    """The named inputs, in chunks. A named file must be a recording; in a folder, other files are passed over."""

    def __init__(self, names: Sequence[str], on_input: Callable[[bytes], None] | None = None) -> None:
        """`on_input` sees the bytes of standard input as they come. Raises Unreadable for a missing path."""
        self._names, self._on_input = names, on_input
        paths = [existing(name) for name in names if name != STANDARD_INPUT]
        if STANDARD_INPUT in names and sys.stdin is None:
            raise Unreadable("standard input", "closed")
        self._files = {path: list(Root(path).files()) for path in paths}

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for files in self._files.values() for file in files if file.exists())

    def __iter__(self) -> Iterator[InputChunk]:
        for name in self._names:
            try:
                if name == STANDARD_INPUT:
                    yield from _stream(name, FileIO(sys.stdin.fileno(), closefd=False), self._on_input)
                elif (path := Path(name)).is_dir():
                    yield from _folder(path, self._files[path])
                elif path.is_file():
                    yield from _file(path, named=True)
                else:
                    yield from _stream(name, FileIO(path), None)
            except OSError as error:
                raise Unreadable(name, reason_of(error)) from error


def _folder(folder: Path, files: list[Path]) -> Iterator[InputChunk]:
    found = False
    for path in files:
        try:
            yield from _file(path, named=False)
            found = True
        except _Unrecognised as error:
            if error.cut:
                yield InputChunk(printable(path), Reading(skipped=[error.cut]))
        except OSError as error:
            yield InputChunk(printable(path), Reading(skipped=[Rejected(0, reason_of(error))]))
    if not found:
        raise Unreadable(
            folder, f"holds no recording; its files are {no_known_format()}" if files else "holds no recording"
        )


def _file(path: Path, *, named: bool) -> Iterator[InputChunk]:
    name, status = printable(path), path.stat()
    if is_database(path):
        readers, order = ReaderCache(1), ReadRequest(path, Bookmark(), _STEP_BYTES)
        left = status.st_size
        while (step := readers.step(order)).more:
            order.bookmark, size = step.bookmark, min(left, _STEP_BYTES)
            left -= size
            yield InputChunk(name, step.reading, size=_STEP_BYTES, of_file=size)
        yield InputChunk(name, step.reading, size=_STEP_BYTES, of_file=left)
        return
    recording, position = Recording(path.resolve()), 0
    with path.open("rb") as file:
        for chunk in unpacked_chunks(file, _STEP_BYTES):
            before, position = position, file.tell()
            yield InputChunk(name, recording.feed(chunk, status.st_mtime), size=len(chunk), of_file=position - before)
            if recording.looks_foreign and not named:
                break
    yield InputChunk(name, _end(path, recording, status.st_mtime))


def _stream(name: str, stream: FileIO, on_input: Callable[[bytes], None] | None) -> Iterator[InputChunk]:
    recording = Recording()
    with stream:
        for chunk in iter(partial(stream.read, _STEP_BYTES), b""):
            if on_input:
                on_input(chunk)
            reading = recording.feed(chunk, time.time(), paused=len(chunk) < _PIPE_BYTES)
            yield InputChunk(name, reading, is_stream=True, size=len(chunk))
    yield InputChunk(
        name, _end("standard input" if name == STANDARD_INPUT else name, recording, time.time()), is_stream=True
    )


def _end(name: Path | str, recording: Recording, time: float) -> Reading:
    reading = recording.finish(time)
    if not recording.recognised:
        raise _Unrecognised(name, recording)
    return reading
