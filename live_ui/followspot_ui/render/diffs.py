"""One file's diff as a sheet, unified or side by side."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, zip_longest
from typing import NamedTuple

from followspot.fold.files import diff
from followspot.fold.files.changes import Hunk
from followspot.util.text import join_lines
from followspot_ui.render.highlight import highlight, language_of
from followspot_ui.render.sheets import OPENING_ROWS, Cell, Gap, Row, Sheet, Sign, cut
from followspot_ui.render.spans import Span, with_style, with_whole_masks
from followspot_ui.render.words import best_lead, changed_words

_CONTEXT = 3
_WORTH_FOLDING = 4

Pair = tuple[int | None, int | None]
"""Indexes of the pieces that stand across from each other: the old and the new."""


class _Piece(NamedTuple):
    sign: Sign
    text: str
    old_number: int | None = None
    number: int | None = None


class DiffSheet(Sheet):
    """A file's hunks, with syntax colours, changed words marked and unchanged lines folded."""

    def __init__(self, path: str, hunks: list[Hunk], *, side_by_side: bool = False) -> None:
        self._path = path
        self._hunks = hunks
        self._side_by_side = side_by_side

    def __len__(self) -> int:
        return len(self._layout)

    def rows(self, indexes: Sequence[int]) -> list[Row]:
        layout = [self._layout[index] for index in indexes]
        spans = self._spans({at for row in layout for at in row if at is not None})

        def cell(at: int) -> Cell:
            piece = self._pieces[at]
            return Cell(with_whole_masks(spans[at]), piece.number, piece.old_number, piece.sign)

        return [[None if at is None else cell(at) for at in row] for row in layout]

    def whole(self) -> str:
        return unified(self._path, self._path, self._hunks)

    def highest_number(self) -> int:
        return max((max(piece.old_number or 0, piece.number or 0) for piece in self._pieces), default=0)

    def first_ranges(self) -> list[range]:
        room, ranges = OPENING_ROWS * 2, []
        for part in changed_ranges(self._changed):
            ranges.append(part[:room])
            room -= len(ranges[-1])
        return ranges

    def gap(self, start: int, stop: int) -> Gap:
        return Gap(start, stop, unchanged=not any(self._changed[start:stop]))

    @cached_property
    def _pieces(self) -> list[_Piece]:
        pieces: list[_Piece] = []
        for hunk in self._hunks:
            if pieces or hunk.heading:
                pieces.append(_Piece("@", cut(hunk.heading)[0]))
            for line in diff.lines(hunk.old, hunk.new):
                first, *rest = cut(line.text)
                numbers = _number(hunk.old_line, line.old), _number(hunk.new_line, line.new)
                pieces += [_Piece(line.sign, first, *numbers), *(_Piece(line.sign, text) for text in rest)]
        return pieces

    @cached_property
    def _pairs(self) -> list[Pair]:
        pairs: list[Pair] = []
        for changed, group in groupby(range(len(self._pieces)), key=lambda at: self._pieces[at].sign in "+-"):
            run = list(group)
            old, new = ([at for at in run if not changed or self._pieces[at].sign == sign] for sign in "-+")
            lead = best_lead(*([self._pieces[at].text for at in side] for side in (old, new)))
            pairs += zip_longest([*[None] * lead, *old], [*[None] * -lead, *new])
        return pairs

    @cached_property
    def _layout(self) -> Sequence[tuple[int | None, ...]]:
        return self._pairs if self._side_by_side else [(at,) for at in range(len(self._pieces))]

    @cached_property
    def _changed(self) -> list[bool]:
        return [any(at is None or self._pieces[at].sign != " " for at in row) for row in self._layout]

    def _spans(self, wanted: set[int]) -> dict[int, list[Span]]:
        """The styled text of some pieces. Each side is lexed alone, since the two interleaved are not valid code."""
        spans: dict[int, list[Span]] = {at: [self._pieces[at].text] for at in wanted}
        for sign, shown in (("-", "-"), ("+", "+ ")):
            side = [at for at, piece in enumerate(self._pieces) if piece.sign in (sign, " ")]
            lines = [line for line, at in enumerate(side) if at in wanted and self._pieces[at].sign in shown]
            lexed = highlight([self._pieces[at].text for at in side], lines, language_of(self._path))
            spans.update((side[line], line_spans) for line, line_spans in lexed.items())
        for old, new in self._pairs:
            if old is not None and new is not None and old != new and (old in wanted or new in wanted):
                changes = changed_words(self._pieces[old].text, self._pieces[new].text)
                for at, ranges in zip((old, new), changes, strict=True):
                    if at in wanted and ranges:
                        spans[at] = with_style(spans[at], ranges, "changed")
        return spans


def unified(old_name: str, new_name: str, hunks: list[Hunk]) -> str:
    """The diff as `diff -u` writes it. A fragment whose place is not known is numbered from 1."""
    lines = [line for hunk in hunks for line in _unified_hunks(hunk)]
    return join_lines([f"--- {old_name}", f"+++ {new_name}", *lines]) if lines else ""


def _unified_hunks(hunk: Hunk) -> Iterator[str]:
    lines = list(diff.lines(hunk.old, hunk.new))
    for part in changed_ranges([line.sign != " " for line in lines]):
        shown = lines[part.start : part.stop]
        old = _extent(hunk.old_line, [line.old for line in shown if line.old is not None])
        new = _extent(hunk.new_line, [line.new for line in shown if line.new is not None])
        yield f"@@ -{old} +{new} @@"
        yield from (line.sign + line.text for line in shown)


def _extent(first_line: int | None, indexes: list[int]) -> str:
    first = first_line or 1
    return f"{first + indexes[0]},{len(indexes)}" if indexes else f"{first - 1},0"


def _number(first_line: int | None, index: int | None) -> int | None:
    return None if first_line is None or index is None else first_line + index


def changed_ranges(changed: list[bool]) -> list[range]:
    """The changed rows with their context. A few unchanged rows are not worth a fold."""
    ranges: list[range] = []
    for index in (index for index, is_changed in enumerate(changed) if is_changed):
        start, stop = index - _CONTEXT, index + _CONTEXT + 1
        if start - (ranges[-1].stop if ranges else 0) < _WORTH_FOLDING:
            start = ranges.pop().start if ranges else 0
        ranges.append(range(start, stop if len(changed) - stop >= _WORTH_FOLDING else len(changed)))
    return ranges
