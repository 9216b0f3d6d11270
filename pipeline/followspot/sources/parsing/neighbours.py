"""The files near a recording, as an adapter may consult them: see `adapters.base.Neighbours`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from followspot import limits
from followspot.util.jsontext import JsonObject, as_object, picker
from followspot.util.text import decoded

_LONGEST_LINE = 16 * limits.MIB
_SMALL_FILE = 256 * 1024
_BUFFER_BYTES = 64 * 1024
_OPENING_LINES = 50
_REMEMBERED_FOLDERS = 64
_REMEMBERED_OPENINGS = 20_000


class NeighbourFiles:
    """Reads them from the disk."""

    def text(self, path: PurePath) -> str:
        with suppress(OSError):
            if Path(path).is_file():  # opening a pipe would block
                with Path(path).open("rb") as file:
                    return decoded(file.read(_SMALL_FILE))
        return ""

    def records(self, path: PurePath, containing: str) -> Iterator[JsonObject]:
        return _records(_lines(Path(path)), containing)

    def values(self, path: PurePath, *fields: str) -> Iterator[tuple[Any, ...]]:
        return map(picker(fields), _lines(Path(path)))

    def opening_alike(self, path: PurePath, field: str) -> list[PurePath]:
        file = Path(path)
        with suppress(OSError, LookupError):
            by_opening = _by_opening(file.parent, file.parent.stat().st_mtime_ns, file.suffix, field)
            alike = {file, *by_opening.get(_first_value(str(file), file.stat().st_ino, field), ())}
            return sorted(alike, key=lambda one: (one.stat().st_mtime, one.name))
        return [path]


@lru_cache(_REMEMBERED_FOLDERS)
def _by_opening(folder: Path, _changed: int, suffix: str, field: str) -> dict[str, list[Path]]:
    """Groups a folder's files by their first value. Every file asks, so it is kept until a file comes or goes."""
    files: dict[str, list[Path]] = {}
    for entry in list(os.scandir(folder)):
        if entry.name.endswith(suffix):
            with suppress(LookupError):
                files.setdefault(_first_value(entry.path, entry.inode(), field), []).append(Path(entry.path))
    return files


@lru_cache(_REMEMBERED_OPENINGS)
def _first_value(path: str, _inode: int, field: str) -> str:
    """The first value of a field in a file. Raises LookupError while it has none, so that only a value is cached."""
    for record in _records(islice(_lines(Path(path)), _OPENING_LINES), f'"{field}"'):
        if isinstance(value := record.get(field), str):
            return value[: limits.ID_LENGTH]
    raise LookupError(field)


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(OSError):
        if path.is_file():  # opening a pipe would block
            with path.open("rb", buffering=_BUFFER_BYTES) as file:
                yield from iter(partial(file.readline, _LONGEST_LINE), b"")


def _records(lines: Iterator[bytes], containing: str) -> Iterator[JsonObject]:
    wanted = containing.encode()
    return filter(None, (as_object(decoded(line)) for line in lines if wanted in line))
