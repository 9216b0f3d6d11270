"""Where recordings are: the agents' own folders, and the paths that a person names."""

import fnmatch
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from followspot.adapters.registry import ADAPTERS

_ANY_RECORDING = ("*.jsonl", "*.ndjson", "*.json", "*.traj", "*.jsonl.gz", "*.jsonl.zst")
_NEVER_SEARCHED = frozenset({".git", "node_modules"})
_DAY = 24 * 60 * 60


@dataclass(frozen=True)
class Root:
    """A file, or a folder with recordings at any depth. It need not exist yet."""

    path: Path
    agent: str | None = None
    patterns: tuple[str, ...] | None = None
    """None for whatever may be a recording."""
    history_days: float | None = None
    is_deep: bool = True
    """False if the folders within it are left alone."""

    def not_before(self) -> float:
        """A file that last changed before this time is left alone."""
        return 0 if self.history_days is None else time.time() - self.history_days * _DAY

    def reaches(self, path: Path) -> bool:
        """Whether a search of the root passes this path."""
        if not self.is_deep:
            return path == self.path
        return path.is_relative_to(self.path) and _NEVER_SEARCHED.isdisjoint(path.parts[len(self.path.parts) :])

    def holds(self, path: Path) -> bool:
        """Whether a file at this path would be one of its recordings."""
        return path == self.path or (bool(self.names.match(path.name)) and self.reaches(path.parent))

    def files(self) -> Iterator[Path]:
        return map(Path, Walk(self))

    @cached_property
    def names(self) -> re.Pattern[str]:
        known = (pattern for adapter in ADAPTERS for pattern in adapter.patterns)
        patterns = self.patterns or (*_ANY_RECORDING, *known)
        return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


class Walk:
    """The paths of the regular files that may be recordings, in a root or below one of its folders.

    Each folder is walked once, in order of names. Linked folders come last, under their real paths.
    """

    def __init__(self, root: Root, folder: Path | None = None) -> None:
        self.linked: list[Path] = []
        """The folders outside the start that links have led to so far."""
        self._names, self._start, self._is_deep = root.names, folder or root.path, root.is_deep
        self._real_start = Path(os.path.realpath(self._start))

    def __iter__(self) -> Iterator[str]:
        if os.path.isfile(self._start):  # noqa: PTH113 (it never raises)
            yield str(self._start)
        yield from self._below(self._start)
        for folder in self.linked:  # which grows on the way
            yield from self._below(folder)

    def _below(self, top: Path) -> Iterator[str]:
        unvisited = [str(top)]
        while unvisited:
            folders = []
            for entry in _entries_of(unvisited.pop()):
                with suppress(OSError):
                    if entry.is_file():
                        if self._names.match(entry.name):
                            yield entry.path
                    elif self._is_deep and entry.is_dir() and entry.name not in _NEVER_SEARCHED:
                        if entry.is_symlink():
                            self._add_link(Path(os.path.realpath(entry.path)))
                        elif not self.linked or Path(entry.path) not in self.linked:
                            folders.append(entry.path)
            unvisited += reversed(folders)

    def _add_link(self, target: Path) -> None:
        is_loop = self._real_start.is_relative_to(target)
        if not (is_loop or any(target.is_relative_to(folder) for folder in (self._real_start, *self.linked))):
            self.linked.append(target)


def _entries_of(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def discover(home: Path, environ: Mapping[str, str], history_days: float | None) -> list[Root]:
    """Every place where a known agent would write, whether or not it has yet."""
    patterns: dict[tuple[Path, str], tuple[str, ...]] = {}
    for adapter in ADAPTERS:
        for folder in adapter.folders(home, environ):
            place = Path(folder), adapter.name
            patterns[place] = (*patterns.get(place, ()), *adapter.patterns)
    return [
        Root(path.parent, agent, (path.name,), history_days, is_deep=False)
        if "*" in path.name
        else Root(path, agent, names, history_days)
        for (path, agent), names in patterns.items()
    ]
