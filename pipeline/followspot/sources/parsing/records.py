"""Parses a JSON text into records, and recovers the whole records from a damaged one."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice, repeat
from typing import Any

from msgspec import Struct

from followspot import limits
from followspot.errors import BadRecord
from followspot.util import jsontext
from followspot.util.jsontext import JsonObject

_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")
# After a colon, a comma or a bracket an object is a part of the broken record, not the next one.
_NEXT_RECORD = re.compile(r'(?<=[^:,\[\s])\s*+(?=\{")')
_ARRAY_OPENING = re.compile(rb"\s*\[[ \t\r]*\n([ \t]{0,64})")
_ATTEMPTS = 16


class JsonRecord(Struct, frozen=True):
    """A JSON object, and the line on which it begins."""

    line: int
    value: JsonObject


class Rejected(Struct, frozen=True):
    """A line that could not be used."""

    line: int
    reason: str


Piece = JsonRecord | Rejected


def records_in(source: bytes, line: int) -> Iterable[Piece]:
    """The object, or the elements of the array, that begins on `line`. Raises BadRecord."""
    value = jsontext.parse(source)
    if isinstance(value, dict):
        return (JsonRecord(line, value),)
    if not isinstance(value, list):
        return (_piece(value, line),)
    offsets = _element_lines(source)
    starts = offsets if len(offsets) == len(value) else repeat(0)
    return (_piece(element, line + offset) for element, offset in zip(value, starts, strict=False))


def salvage(source: bytes, line: int, reason: str) -> Iterator[Piece]:
    """Records glued together, or to the stub of another, or in an array that breaks off.

    `reason` is reported only if something is lost.
    """
    if jsontext.has_too_many_values(source):
        yield Rejected(line, limits.TOO_MANY_VALUES)
        return
    text = source.decode(errors="replace")
    in_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if in_array else 0
    counted, here, lost = 0, line, False
    while (position := _past_gap(text, position)) < len(text):
        try:
            value, end = jsontext.parse_prefix(text, position)
        except BadRecord:
            value, end = None, position
        if isinstance(value, dict):
            here, counted = here + text.count("\n", counted, position), position
            yield JsonRecord(here, value)
            position = end
            continue
        if lost:
            return
        lost = True
        yield Rejected(line, reason)
        position = _last_record(text, position)
    if in_array and not lost:
        yield Rejected(line, reason)


def _piece(value: Any, line: int) -> Piece:
    return JsonRecord(line, value) if isinstance(value, dict) else Rejected(line, "not a JSON object")


def _element_lines(source: bytes) -> list[int]:
    """In an indented array, how many lines below its bracket each element begins."""
    opening = _ARRAY_OPENING.match(source)
    if opening is None:
        return []
    begins_element = re.compile(opening[1] + rb"[^\s\]}]").match
    return [offset for offset, text in enumerate(BytesIO(source)) if offset and begins_element(text)]


def _past_gap(text: str, position: int) -> int:
    gap = _BETWEEN_RECORDS.match(text, position)
    assert gap is not None
    return gap.end()


def _last_record(text: str, start: int) -> int:
    """Where whole records begin again after a stub; else the end of the text."""
    for candidate in islice(_NEXT_RECORD.finditer(text, start + 1), _ATTEMPTS):
        try:
            _, end = jsontext.parse_prefix(text, candidate.end())
        except BadRecord:
            continue
        if text[end:].lstrip()[:1] in ("", "{"):
            return candidate.end()
    return len(text)
