"""A span, the same whichever encoding it came in."""

from dataclasses import dataclass
from typing import Any

from followspot.adapters import fields
from followspot.util.jsontext import JsonObject

STATUS_ERROR = 2

_NANOSECONDS = range(1, 2**64)


@dataclass(frozen=True, slots=True)
class Span:
    trace_id: str
    id: str
    parent_id: str
    """Empty for the root of a trace."""
    name: str
    start: float | None
    end: float | None
    failed: bool
    status_message: str
    attributes: JsonObject
    events: dict[str, JsonObject]
    """The attributes of the last event of each name."""
    resource: JsonObject

    def first(self, *names: str) -> Any:
        """The value of the first of these attributes that the span has."""
        return fields.first_given(self.attributes, *names)

    def text(self, *names: str) -> str | None:
        return next(filter(None, (fields.identifier(self.attributes.get(name)) for name in names)), None)


def seconds(nanoseconds: int | None) -> float | None:
    """A span's time in seconds. Zero means that it is not known."""
    return nanoseconds / 1e9 if nanoseconds is not None and nanoseconds in _NANOSECONDS else None
