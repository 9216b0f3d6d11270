"""Encodes whatever an agent passes as JSON that the server will take."""

import dataclasses
import json
import math
import numbers
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from typing import Any

from followspot import limits

LARGEST_EVENT = 8 * limits.MIB

_DEEPEST = 64
_KEPT_AT_EACH_END = LARGEST_EVENT // 32  # a character can take twelve bytes of JSON
_PAYLOADS = ("arguments", "output", "text")


def line_of(event: Mapping[str, Any]) -> bytes:
    plain = {name: _plain(value, ()) for name, value in event.items() if value is not None}
    line = json.dumps(plain)
    if len(line) > LARGEST_EVENT:  # the shape stays if it can, since it may hold a path or an exit code
        line = json.dumps(_shortened(plain))
    if len(line) > LARGEST_EVENT:
        line = json.dumps(plain | {name: _ends_of(plain[name]) for name in _PAYLOADS if name in plain})
    return line.encode() + b"\n"


def text_of(value: Any) -> str:
    try:
        return bytes(value).decode(errors="replace") if isinstance(value, bytes | bytearray) else str(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _plain(value: Any, ancestors: tuple[int, ...]) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if id(value) in ancestors or len(ancestors) >= _DEEPEST:
        return "…"
    inside = (*ancestors, id(value))
    try:
        match value:
            case numbers.Integral() if abs(int(value)) < 2**63:
                return int(value)
            case float() if math.isfinite(value):
                return value
            case Mapping():
                return {text_of(key): _plain(item, inside) for key, item in list(value.items())}
            case list() | tuple() | AbstractSet():
                return [_plain(item, inside) for item in list(value)]
            case _ if dataclasses.is_dataclass(value):
                names = (field.name for field in dataclasses.fields(value) if field.repr)
                return {name: _plain(getattr(value, name), inside) for name in names}
            case _ if callable(getattr(type(value), "model_dump", None)):  # Pydantic
                return _plain(value.model_dump(), inside)
    except Exception:
        return f"<{type(value).__name__}>"
    return text_of(value)


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_shortened, value)]
    return _ends_of(value) if isinstance(value, str) else value


def _ends_of(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    left_out = len(text) - 2 * _KEPT_AT_EACH_END
    if left_out <= 0:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}\n… {left_out} characters left out …\n{text[-_KEPT_AT_EACH_END:]}"
