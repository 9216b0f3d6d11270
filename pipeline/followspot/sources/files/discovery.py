"""Where recordings are: the agents' own folders, and the paths that a person names."""

import fnmatch
import os
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from followspot.adapters.registry import ADAPTERS

_ANY_RECORDING = ("*.jsonl", "*.ndjson", "*.json", "*.traj")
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

    def not_before(self) -> float:
        """A file that last changed before this time is left alone."""
        return 0 if self.history_days is None else time.time() - self.history_days * _DAY

    def holds(self, path: Path) -> bool:
        if path == self.path:
            return True
        if not (self._name.match(path.name) and path.is_relative_to(self.path)):
            return False
        return _NEVER_SEARCHED.isdisjoint(path.parts[len(self.path.parts) :])

    def files(self, folder: Path | None = None) -> Iterator[Path]:
        """All of them, or those below one of its folders, in order of their names."""
        if self.path.is_file():
            yield self.path
        for parent, folders, names in os.walk(folder or self.path):
            folders[:] = sorted(set(folders) - _NEVER_SEARCHED)
            paths = (Path(parent, name) for name in sorted(names) if self._name.match(name))
            yield from (path for path in paths if os.path.isfile(path))  # noqa: PTH113 (it never raises)

    @cached_property
    def _name(self) -> re.Pattern[str]:
        known = (pattern for adapter in ADAPTERS for pattern in adapter.patterns)
        patterns = self.patterns or (*_ANY_RECORDING, *known)
        return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


def discover(home: Path, environ: Mapping[str, str], history_days: float) -> list[Root]:
    """Every place where a known agent would write, whether or not it has yet."""
    patterns: dict[tuple[Path, str], tuple[str, ...]] = {}
    for adapter in ADAPTERS:
        for folder in adapter.folders(home, environ):
            place = Path(folder), adapter.name
            patterns[place] = (*patterns.get(place, ()), *adapter.patterns)
    return [Root(path, agent, names, history_days) for (path, agent), names in patterns.items()]
