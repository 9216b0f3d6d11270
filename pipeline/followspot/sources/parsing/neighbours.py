"""The files near a recording, as an adapter may consult them: see `adapters.base.Neighbours`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PurePath

from followspot import limits
from followspot.util.jsontext import JsonObject, as_object
from followspot.util.text import decoded

_LONGEST_LINE = 16 * limits.MIB
_SMALL_FILE = 256 * 1024
_OPENING_LINES = 50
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

    def opening_alike(self, path: PurePath, field: str) -> list[PurePath]:
        with suppress(OSError), os.scandir(path.parent) as folder:
            entries = [entry for entry in folder if entry.name.endswith(path.suffix)]
            openings = {entry.name: _opening_of(entry, field) for entry in entries}
            if own := openings.get(path.name):
                alike = [entry for entry in entries if openings[entry.name] == own]
                return [Path(one.path) for one in sorted(alike, key=lambda one: (one.stat().st_mtime, one.name))]
        return [path]


def _opening_of(entry: os.DirEntry[str], field: str) -> str | None:
    try:
        return _first_value(entry.path, entry.inode(), field)
    except LookupError:
        return None


@lru_cache(_REMEMBERED_OPENINGS)
def _first_value(path: str, _inode: int, field: str) -> str:
    """Every file of a folder asks this of every other. It raises while there is none, so that is not remembered."""
    for record in _records(islice(_lines(Path(path)), _OPENING_LINES), f'"{field}"'):
        if isinstance(value := record.get(field), str):
            return value[: limits.ID_LENGTH]
    raise LookupError(field)


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(OSError):
        if path.is_file():  # opening a pipe would block
            with path.open("rb") as file:
                yield from iter(partial(file.readline, _LONGEST_LINE), b"")


def _records(lines: Iterator[bytes], containing: str) -> Iterator[JsonObject]:
    wanted = containing.encode()
    return filter(None, (as_object(decoded(line)) for line in lines if wanted in line))
