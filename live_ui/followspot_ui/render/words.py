"""Which words differ between a removed line and the line that replaced it."""

import re
from itertools import accumulate

from rapidfuzz.distance import Indel

_WORD = re.compile(r"[^\W_]+|\s+|.")
_RELATED = 0.35
"""Lines that keep less of their text than this are different lines, and marks in them would be noise."""

_MOST_COMPARISONS = 100

Ranges = list[tuple[int, int]]


def best_lead(old: list[str], new: list[str]) -> int:
    """How many added lines come before the one that replaces the first removed line. Below zero, the reverse."""
    short, long = sorted((old, new), key=len)
    leads = range(len(long) - len(short) + 1)
    if len(leads) == 1 or not 0 < len(leads) * len(short) <= _MOST_COMPARISONS:
        return 0
    lead = max(leads, key=lambda lead: sum(map(Indel.normalized_similarity, short, long[lead:])))
    return lead if short is old else -lead


def changed_words(old: str, new: str) -> tuple[Ranges, Ranges]:
    """The start and stop of each changed range, in the old line and in the new."""
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old_words, new_words))
    removed: Ranges = []
    added: Ranges = []
    kept = 0
    for step in Indel.opcodes(old_words, new_words):
        start, stop = old_at[step.src_start], old_at[step.src_end]
        if step.tag == "equal":
            kept += len(old[start:stop].strip())
        else:
            _extend(removed, old, start, stop)
            _extend(added, new, new_at[step.dest_start], new_at[step.dest_end])
    related = 2 * kept >= _RELATED * (len(old.strip()) + len(new.strip()))
    return (removed, added) if related else ([], [])


def _extend(ranges: Ranges, line: str, start: int, stop: int) -> None:
    """Adds a range, merged with the last if only spaces lie between them."""
    if start == stop:
        return
    if ranges and not line[ranges[-1][1] : start].strip():
        start = ranges.pop()[0]
    ranges.append((start, stop))
