"""Changes to a person's files: shown first, then made whole or not at all."""

import difflib
import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import click

from followspot.errors import FollowspotError
from followspot.util.text import decoded, inert, split_lines
from followspot_cli.terminal import echo

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class Change(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None
    """None where there is no file."""
    secret: bool = False

    @classmethod
    def to(cls, path: Path, after: bytes | None, *, secret: bool = False) -> Self:
        return cls(path, content_of(path), after, secret)

    @property
    def is_needed(self) -> bool:
        return self.before != self.after


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def show(changes: Sequence[Change]) -> None:
    lines = (line for change in changes for line in _lines(change))
    echo("\n".join(lines))


def apply(changes: Sequence[Change]) -> None:
    for change in changes:
        if content_of(change.path) != change.before:
            raise FollowspotError(f"{change.path} has changed meanwhile, so nothing was changed: run this again")
        if change.before is not None and not os.access(change.path, os.W_OK):
            raise FollowspotError(f"{change.path} is read-only, so nothing was changed")
    for change in changes:
        if change.after is None:
            change.path.unlink()
        else:
            _write(change.path.resolve(), change.after)


def _write(path: Path, content: bytes) -> None:
    """Writes the file that any link leads to, so that the link stays. A new file is for its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    build = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            build.chmod(stat.S_IMODE(path.stat().st_mode))
        build.replace(path)
    finally:
        build.unlink(missing_ok=True)


def _lines(change: Change) -> Iterator[str]:
    verb = "Delete" if change.after is None else "Create" if change.before is None else "Change"
    yield click.style(inert(f"{verb} {change.path}"), bold=True)
    if change.after is not None and not change.secret:
        # No lines of context, since the person's settings may hold keys.
        diff = list(difflib.unified_diff(_text_lines(change.before), _text_lines(change.after), n=0, lineterm=""))
        yield from (click.style(inert(line), fg=_COLOURS.get(line[0])) for line in diff[2:])
    yield ""


def _text_lines(content: bytes | None) -> list[str]:
    return split_lines(decoded(content)) if content else []
