"""Tolerant parsing of JSON, as agents really write it.

Everything from outside is parsed here, and comes out safe to store and to serve: invalid bytes and
halves of surrogate pairs become U+FFFD, NaN and infinities become null, and nesting and the number
of values are bounded.
"""

import gc
import json
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
import orjson

from followspot import limits
from followspot.errors import BadRecord
from followspot.util.text import decoded

JsonObject = dict[str, Any]

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_TOLERANT = json.JSONDecoder(strict=False)
_BARE_STRING = re.compile(rb'"[^"\n]*"?')
_NO_STRUCTURE = bytes(set(range(256)) - set(b'{}[],"\n'))
_CHUNK_BYTES = 64 * 1024
_LARGEST_INTEGER = 2**63 - 1


class TooDeep(BadRecord):
    """A JSON text is nested past the limit."""

    def __init__(self) -> None:
        super().__init__(f"nested more than {limits.NESTING} deep")


def parse(source: bytes | str) -> Any:
    """The value of one JSON text. Raises BadRecord."""
    if has_too_many_values(source):
        raise BadRecord(limits.TOO_MANY_VALUES)
    try:
        value = orjson.loads(source)
    except orjson.JSONDecodeError:
        text = source.decode(errors="replace") if isinstance(source, bytes) else source
        value, end = parse_prefix(text, len(text) - len(text.lstrip()))
        if text[end:].strip():
            raise BadRecord(f"not valid JSON: extra text at column {end + 1}") from None
        return value
    if len(source) > 2 * limits.NESTING:
        _check_depth(value)
    return value


def parse_prefix(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends. Raises BadRecord."""
    try:
        value, end = _TOLERANT.raw_decode(text, start)
    except RecursionError:
        raise TooDeep from None
    except json.JSONDecodeError as error:
        place = f"column {error.colno}" if error.lineno == 1 else f"its line {error.lineno}, column {error.colno}"
        raise BadRecord(f"not valid JSON: {error.msg.removesuffix(' at')} at {place}") from None
    except ValueError:
        raise BadRecord("not valid JSON: a number has too many digits") from None
    _check_depth(value)
    return _scrubbed(value), end


def has_too_many_values(source: bytes | str) -> bool:
    """Whether parsing the text would take many times its size in memory."""
    if len(source) <= limits.VALUES:
        return False
    marks = structure_of(source if isinstance(source, bytes) else source.encode(errors="replace"))
    return sum(map(marks.count, b"{[,")) > limits.VALUES + len(source) // limits.BYTES_PER_FURTHER_VALUE


def structure_of(source: bytes | bytearray) -> bytes:
    """The brackets, commas and line ends that stand outside strings."""
    skeleton = source.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NO_STRUCTURE)
    marks, open_quote = bytearray(), b""
    for start in range(0, len(skeleton), _CHUNK_BYTES):  # `sub` takes a hundred bytes for each match
        chunk = open_quote + skeleton[start : start + _CHUNK_BYTES].replace(b'""', b"")
        marks += _BARE_STRING.sub(b"", chunk)
        open_quote = b'"' * (chunk.rpartition(b"\n")[2].count(b'"') % 2)
    return bytes(marks)


def as_object(value: Any) -> JsonObject:
    """`value` if it is an object or the JSON text of one; else an empty object."""
    if isinstance(value, str) and value[:64].lstrip().startswith("{"):
        try:
            value = parse(value)
        except BadRecord:
            return {}
    return value if isinstance(value, dict) else {}


@cache
def picker(fields: tuple[str, ...]) -> Callable[[bytes], tuple[Any, ...]]:
    """A function that gives these fields of an object's JSON text, and skips the rest without building it."""
    decode = msgspec.json.Decoder(msgspec.defstruct("Picked", [(name, Any, None) for name in fields])).decode

    def pick(source: bytes) -> tuple[Any, ...]:
        try:
            return msgspec.structs.astuple(decode(source))
        except (ValueError, RecursionError):
            return tuple(map(as_object(decoded(source)).get, fields))

    return pick


def objects_in(value: Any) -> list[JsonObject]:
    """The objects in a list. Anything else has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def scrub(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        if not (level := gc.get_referents(*level)):  # what these lists and objects hold, with no loop in Python
            return
    if any(isinstance(item, dict | list) for item in level):
        raise TooDeep


def _scrubbed(value: Any) -> Any:
    match value:
        case str():
            return scrub(value)
        case dict():
            return {scrub(key): _scrubbed(item) for key, item in value.items()}
        case list():
            return [_scrubbed(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case int() if abs(value) > _LARGEST_INTEGER:
            return str(value)
    return value
