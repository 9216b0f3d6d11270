"""The things that a call can do to a file, and their effect on its text."""

from dataclasses import dataclass, field

from followspot import limits
from followspot.util.text import join_lines, split_lines, with_lf

_MOST_SCANNED = 64 * limits.MIB
"""Characters that one edit may search: each of its pieces searches the whole file."""


@dataclass(slots=True)
class Fragment:
    """An edit's old text and new text, which may begin and end in mid-line."""

    old: str
    new: str
    everywhere: bool = False

    def sides(self) -> tuple[list[str], list[str]]:
        return split_lines(self.old), split_lines(self.new)

    def applied(self, text: str) -> str | None:
        """The text after this change, or None if the old text is not in it or the result is too large."""
        old, new = with_lf(self.old), with_lf(self.new)
        if not old:
            return None if text else new
        if not text.endswith("\n") and old not in text:
            text += "\n"
        count = text.count(old) if self.everywhere else int(old in text)
        if not count or len(text) + count * (len(new) - len(old)) > limits.EVENT_BYTES:
            return None  # a few replacements of every occurrence can double a text again and again
        return text.replace(old, new, count)


@dataclass(slots=True)
class Hunk:
    """Whole lines of a patch, context included."""

    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    heading: str = ""
    old_line: int | None = None
    new_line: int | None = None

    def sides(self) -> tuple[list[str], list[str]]:
        return self.old, self.new

    def applied(self, text: str) -> str | None:
        lines = split_lines(text)
        at = self._place_in(lines)
        return None if at is None else join_lines(lines[:at] + self.new + lines[at + len(self.old) :])

    def _place_in(self, lines: list[str]) -> int | None:
        if not self.old:
            return len(lines) if self.new_line is None else min(max(self.new_line - 1, 0), len(lines))
        if self.new_line is not None:
            near = min(max(self.new_line - 1, 0), len(lines))
            # Searching the reversed lines keeps the time linear, which `str.rfind` does not.
            earlier = lines[: near + len(self.old)][::-1]
            from_end = _index_of(self.old[::-1], earlier)
            places = [None if from_end is None else len(earlier) - from_end - len(self.old)]
            places.append(_index_of(self.old, lines, near))
            return min((at for at in places if at is not None), key=lambda at: abs(at - near), default=None)
        heading_at = (
            next((at for at, line in enumerate(lines) if line.strip() == self.heading), 0) if self.heading else 0
        )
        below_heading = _index_of(self.old, lines, heading_at)
        return _index_of(self.old, lines) if below_heading is None else below_heading


def _index_of(wanted: list[str], lines: list[str], start: int = 0) -> int | None:
    """The first index, from `start`, at which the wanted lines follow each other."""
    text = "\n" + join_lines(lines[start:])
    at = text.find("\n" + join_lines(wanted))
    return None if at < 0 else start + text.count("\n", 0, at)


@dataclass(slots=True)
class Cell(Hunk):
    """The new source of a notebook's cell. The call does not give the old one."""

    def applied(self, text: str) -> None:
        """Never applies: the file is JSON, in which a cell's lines are escaped."""


@dataclass(slots=True)
class Read:
    """A read of a file, or of a part of it."""

    path: str


@dataclass(slots=True)
class Write:
    """A replacement of a file's whole text."""

    path: str
    text: str
    by_patch: bool = False
    existed: bool = False


@dataclass(slots=True)
class Edit:
    """Changes to parts of a file, applied in order."""

    path: str
    pieces: list[Fragment | Hunk]
    by_patch: bool = False
    moved_from: str | None = None

    @property
    def fills_from_nothing(self) -> bool:
        """Whether the first piece has no old text, which is how some agents create a file."""
        return any(isinstance(piece, Fragment) and not piece.old for piece in self.pieces[:1])

    @property
    def replaces_all(self) -> bool:
        return any(isinstance(piece, Fragment) and piece.everywhere for piece in self.pieces)

    def recurs_in(self, text: str) -> bool:
        """Whether a piece that replaces every occurrence has several in the text."""
        everywhere = (piece.old for piece in self.pieces if isinstance(piece, Fragment) and piece.everywhere)
        return self.can_search(text) and any(old and text.count(with_lf(old)) > 1 for old in everywhere)

    def can_search(self, text: str) -> bool:
        return len(self.pieces) * len(text) <= _MOST_SCANNED

    def applied(self, text: str) -> tuple[str, int]:
        """The text after the pieces whose old text is in it, and how many those are."""
        found = scanned = 0
        for piece in self.pieces:
            if (scanned := scanned + len(text)) > _MOST_SCANNED:
                break
            if (changed := piece.applied(text)) is not None:
                text, found = changed, found + 1
        return text, found


@dataclass(slots=True)
class Delete:
    """A deletion of a file."""

    path: str
    text: str | None = None
    """What the file held, where the patch states it."""


@dataclass(slots=True)
class MoveAway:
    """The first half of a move. The Edit of the new path always comes next."""

    path: str


Operation = Read | Write | Edit | Delete | MoveAway
