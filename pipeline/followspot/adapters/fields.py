"""Values out of records in which any field may be missing, null or of another type."""

import re
from datetime import UTC, datetime
from typing import Any

from followspot import limits
from followspot.limits import LARGEST_COUNT
from followspot.util.jsontext import JsonObject

_NUMERAL = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]*)?")
_YEAR_10000 = 253_402_300_800
_MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138, as milliseconds 1973


def first_given(record: JsonObject, *names: str) -> Any:
    """A field that has several names, of which a writer may give the unused ones as null."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def text(value: Any) -> str | None:
    """A string that is not empty."""
    return value if isinstance(value, str) and value else None


def identifier(value: Any) -> str | None:
    """An id, which some writers give as a number."""
    return str(value) if type(value) is int else text(value)


def mapping(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def integer(value: Any) -> int | None:
    """A whole number, also from 3.0 and "3", as tools that rewrite JSON leave it."""
    number = value if type(value) is int else _number(value)
    return int(number) if number is not None and abs(number) <= LARGEST_COUNT and number % 1 == 0 else None


def count(value: Any) -> int:
    if type(value) is int:
        return value if 0 <= value <= LARGEST_COUNT else 0
    return 0 if value is None else max(integer(value) or 0, 0)


def words(content: Any) -> str:
    """Text, or the text of a list of parts that each have some."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text(part.get("text") if isinstance(part, dict) else part) for part in content)))
    return text(content) or ""


def seconds(value: Any) -> float | None:
    """Unix seconds, from RFC 3339 or from Unix seconds or milliseconds. A time with no zone is UTC."""
    if isinstance(value, str) and (value[4:5] == "-" or not _NUMERAL.fullmatch(value)):
        try:
            moment = datetime.fromisoformat(value.upper())
        except ValueError:
            return None
        number = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif (stated := _number(value)) is None:
        return None
    else:
        number = stated / 1000 if stated >= _MILLISECONDS_FROM else stated
    return min(number, limits.LAST_TIME) if 0 <= number < _YEAR_10000 else None


def _number(value: Any) -> float | None:
    is_number = _NUMERAL.fullmatch(value) if isinstance(value, str) else type(value) in (int, float)
    return float(value) if is_number else None
