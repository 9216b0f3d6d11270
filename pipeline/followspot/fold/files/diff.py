"""Minimal line diffs.

The budget is counted in lines, not in seconds, so that a replay gives the same answer.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

_EXACT_CELLS = 20_000 * 20_000
_PROVABLE_DISTANCE = 2_000

Pair = tuple[int, int]


class Tally(NamedTuple):
    """The number of lines that a diff adds and removes."""

    added: int
    removed: int
    approximate: bool = False


class Line(NamedTuple):
    """A line of a diff, with its index in the old text, the new text, or both."""

    sign: Literal[" ", "-", "+"]
    text: str
    old: int | None
    new: int | None


def count(old: Sequence[str], new: Sequence[str]) -> Tally:
    if not old or not new:
        return Tally(len(new), len(old))
    if len(old) * len(new) <= _EXACT_CELLS:
        kept = Indel.similarity(*_interned(old, new)) // 2
        return Tally(len(new) - kept, len(old) - kept)
    pairs, approximate = _kept_lines(old, new)
    return Tally(len(new) - len(pairs), len(old) - len(pairs), approximate)


def lines(old: Sequence[str], new: Sequence[str]) -> Iterator[Line]:
    """Every line of both texts in reading order, with what was removed before what replaced it."""
    old_next = new_next = 0
    for old_at, new_at in [*_kept_lines(old, new)[0], (len(old), len(new))]:
        yield from (Line("-", old[index], index, None) for index in range(old_next, old_at))
        yield from (Line("+", new[index], None, index) for index in range(new_next, new_at))
        if old_at < len(old):
            yield Line(" ", old[old_at], old_at, new_at)
        old_next, new_next = old_at + 1, new_at + 1


def _interned(old: Sequence[str], new: Sequence[str]) -> tuple[list[int], list[int]]:
    lines = (*old, *new)
    number_of = dict(zip(lines, range(len(lines)), strict=True)).__getitem__
    return [*map(number_of, old)], [*map(number_of, new)]


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> tuple[list[Pair], bool]:
    """The indexes of the lines that both texts keep, and whether a longer such list may exist."""
    # A line found on one side only can never be kept, so leaving it out costs nothing.
    shared = set(old) & set(new)
    old_at = [index for index, line in enumerate(old) if line in shared]
    new_at = [index for index, line in enumerate(new) if line in shared]
    left, right = _interned([old[index] for index in old_at], [new[index] for index in new_at])
    pairs = _align(left, right)
    distance = len(left) + len(right) - 2 * len(pairs)
    minimal = len(left) * len(right) <= _EXACT_CELLS or (
        distance <= _PROVABLE_DISTANCE and Indel.distance(left, right, score_cutoff=distance) == distance
    )
    return [(old_at[i], new_at[j]) for i, j in pairs], not minimal


def _align(left: list[int], right: list[int]) -> list[Pair]:
    if len(left) * len(right) <= _EXACT_CELLS:
        blocks = Indel.opcodes(left, right).as_matching_blocks()
        return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    i, j = _split_point(left, right)
    return _align(left[:i], right[:j]) + [(a + i, b + j) for a, b in _align(left[i:], right[j:])]


def _split_point(left: list[int], right: list[int]) -> Pair:
    """Where to cut texts that are past the budget: at a line near the middle that each has exactly once."""
    in_left, in_right = Counter(left), Counter(right)
    middle = len(left) // 2
    for index in range(middle, middle + len(left) // 4):
        if in_left[left[index]] == in_right[left[index]] == 1:
            return index, right.index(left[index])
    return middle, len(right) // 2
