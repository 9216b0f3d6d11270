"""A line of text as styled spans. A style is one or more of the page's class names."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

Span = str | tuple[str, str]
"""Plain text, or text and its style."""

_MASK = re.compile(r"‹masked(?::[^›\n]{1,40})?›")


def spans_of(pieces: Iterable[tuple[str, str]]) -> list[Span]:
    """Joins neighbours that have the same style, which may be empty."""
    spans: list[Span] = []
    for style, group in groupby((piece for piece in pieces if piece[0]), key=itemgetter(1)):
        text = "".join(text for text, _ in group)
        spans.append((text, style) if style else text)
    return spans


def with_style(spans: list[Span], ranges: Iterable[tuple[int, int]], style: str) -> list[Span]:
    """Adds a style to the characters from each start to each stop."""
    text, styles = _by_character(spans)
    for start, stop in ranges:
        styles[start:stop] = [f"{before} {style}".lstrip() for before in styles[start:stop]]
    return spans_of(zip(text, styles, strict=True))


def with_whole_masks(spans: list[Span]) -> list[Span]:
    """Rejoins each mask that a lexer has split, since the page draws one as a chip only if it is in one span."""
    if not any("‹" in (span if isinstance(span, str) else span[0]) for span in spans):
        return spans
    text, styles = _by_character(spans)
    for mask in _MASK.finditer(text):
        styles[mask.start() : mask.end()] = [""] * len(mask[0])
    return spans_of(zip(text, styles, strict=True))


def _by_character(spans: list[Span]) -> tuple[str, list[str]]:
    pieces = [(span, "") if isinstance(span, str) else span for span in spans]
    return "".join(text for text, _ in pieces), [style for text, style in pieces for _ in text]
