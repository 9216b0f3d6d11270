"""What a session knows of one file's text, with its exact line ends, and the hunks of edits to it."""

import re
from typing import NamedTuple

from followspot.fold.files import diff
from followspot.fold.files.changes import Cell, Fragment, Hunk
from followspot.util.text import join_lines, split_lines, with_lf

CONTEXT = 3
_MOST_PARTS = 16
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class EditHunk(NamedTuple):
    """One piece of an edit, with the unchanged lines around it where those are known."""

    old: str
    new: str
    line: int | None = None
    heading: str = ""
    applies: bool = False
    """A patch can state it: it is made of whole lines, and ends with an unchanged line or with the file."""


class Part(NamedTuple):
    """Consecutive whole lines of a file."""

    text: str
    line: int = 1
    ends_file: bool = True

    @property
    def is_whole(self) -> bool:
        return self.line == 1 and self.ends_file


class KnownText:
    """The parts of a file that the session has read or written, kept up to date with its edits."""

    def __init__(self) -> None:
        self._parts: list[Part] = []

    @property
    def whole(self) -> str | None:
        return next((part.text for part in self._parts if part.is_whole), None)

    def see(self, part: Part) -> None:
        if part.is_whole:
            self._parts = [part]
        else:
            self._parts = sorted([part, *self._parts], key=lambda one: not one.is_whole)[:_MOST_PARTS]

    def apply(self, piece: Fragment | Hunk, *, is_exact: bool = False) -> EditHunk:
        """Edits the parts that hold the piece's old text, and forgets those that it may have made wrong.

        An exact hunk was made by comparing the real file, so it lacks context only at the file's end.
        """
        edited = {part: text for part in self._parts if (text := _applied(piece, part)) is not None}
        if not edited:
            self._parts = []
            return _unplaced(piece)._replace(applies=True) if is_exact else _unplaced(piece)
        part, text = next(iter(edited.items()))
        hunk = hunk_between(part, text)
        kept = (one._replace(text=edited[one]) if one in edited else _beside(one, hunk) for one in self._parts)
        self._parts = [one for one in kept if one is not None]
        may_go_on_unseen = isinstance(piece, Fragment) and piece.everywhere and not part.is_whole
        return hunk._replace(applies=False) if may_go_on_unseen else hunk


def exact_lines(text: str) -> list[str]:
    """The lines of a text, each with its line end if it has one."""
    return _LINE.findall(text)


def hunk_between(part: Part, text: str) -> EditHunk:
    """The lines from the first to the last that differ between a part and its new text, with context."""
    old, new = exact_lines(part.text), exact_lines(text)
    same_end = _common_length(old[::-1], new[::-1])
    same_start = _common_length(old[: len(old) - same_end], new[: len(new) - same_end])
    start, cut = max(same_start - CONTEXT, 0), max(same_end - CONTEXT, 0)
    old_text, new_text = ("".join(lines[start : len(lines) - cut]) for lines in (old, new))
    return EditHunk(old_text, new_text, part.line + start, applies=same_end > 0 or part.ends_file)


def _common_length(old: list[str], new: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _applied(piece: Fragment | Hunk, part: Part) -> str | None:
    if not (part.is_whole or piece.old):
        return None
    text = piece.applied(with_lf(part.text))
    return text if text is None or "\r\n" not in part.text else _with_line_ends_of(part.text, text)


def _with_line_ends_of(before: str, after: str) -> str:
    """Unchanged lines keep their line ends, and new lines get CRLF."""
    original = exact_lines(before)
    lines = diff.lines(exact_lines(with_lf(before)), exact_lines(after))
    kept = (line for line in lines if line.sign != "-")
    return "".join(line.text.replace("\n", "\r\n") if line.old is None else original[line.old] for line in kept)


def _unplaced(piece: Fragment | Hunk) -> EditHunk:
    """A piece as the call states it. A fragment may begin or end in mid-line, so no patch can state it."""
    if isinstance(piece, Fragment):
        return EditHunk(piece.old, piece.new)
    applies = not isinstance(piece, Cell) and bool(piece.old) and piece.old[-1:] == piece.new[-1:]
    return EditHunk(join_lines(piece.old), join_lines(piece.new), piece.new_line, piece.heading, applies)


def _beside(part: Part, hunk: EditHunk) -> Part | None:
    """The part, renumbered after an edit elsewhere. None if the two overlap."""
    assert hunk.line is not None
    removed, added = len(split_lines(hunk.old)), len(split_lines(hunk.new))
    if part.line >= hunk.line + removed:
        return part._replace(line=part.line + added - removed)
    return part if not part.ends_file and part.line + part.text.count("\n") <= hunk.line else None
