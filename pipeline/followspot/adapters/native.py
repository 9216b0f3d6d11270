"""The product's own events, as programs post them and as a session is exported."""

from collections.abc import Iterable
from typing import Any, get_args

import msgspec

from followspot import limits
from followspot.adapters import fields
from followspot.adapters.base import Adapter
from followspot.errors import BadRecord
from followspot.events import Event
from followspot.util.jsontext import JsonObject, as_text
from followspot.util.text import clip

_CLASSES = {event_type.__struct_config__.tag: event_type for event_type in get_args(Event)}
_TYPES = tuple(_CLASSES)  # a record's `type` may be a value that cannot be hashed
_IDS = ("session_id", "id", "call_id", "parent_id", "parent_call_id", "child_id")


class Native(Adapter):
    name = "followspot"
    title = "followspot events"

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        # Claude Code's stream has a `tool_progress` too, but gives every record a `uuid`.
        if record.get("type") == "tool_progress" and "uuid" in record:
            return False
        return record.get("type") in _TYPES and ("session_id" in record or {"call_id", "tool"} <= record.keys())

    def may_hold_calls(self, record: JsonObject) -> bool:
        """A result may come before its call, and a bad line is reported as such."""
        return False

    def read(self, record: JsonObject) -> Iterable[Event]:
        return (event_of(record),)


def event_of(record: JsonObject) -> Event:
    """The event in a record, or BadRecord. A null is a field left out, and a number will do for an id or a label."""
    given = {name: value for name, value in record.items() if value is not None}
    if given.get("type") not in _TYPES:
        found = f"unknown type {clip(as_text(given['type']), 40)!r}" if "type" in given else "no `type`"
        raise BadRecord(f"{found}: expected one of {', '.join(map(str, _TYPES))}")
    for name in _IDS:
        if name in given:
            given[name] = _id(name, given[name])
    if "time" in given:
        given["time"] = _time(given["time"])
    if isinstance(labels := given.get("labels"), dict):
        given["labels"] = {name: as_text(value) for name, value in labels.items() if value is not None}
    if isinstance(usage := given.get("usage"), dict):
        given["usage"] = {name: value for name, value in usage.items() if value is not None}
    try:
        event: Event = msgspec.convert(given, _CLASSES[given["type"]], strict=False)
    except msgspec.ValidationError as error:
        raise BadRecord(f"not a valid {given['type']} event: {clip(str(error), 200)}") from None
    return event


def _id(name: str, value: Any) -> Any:
    if isinstance(value, str) and len(value) > limits.ID_LENGTH:
        raise BadRecord(f"`{name}` is longer than {limits.ID_LENGTH} characters")
    return fields.identifier(value) or value


def _time(value: Any) -> float:
    time = fields.seconds(value)
    if time is None:
        raise BadRecord("`time` is neither RFC 3339 nor Unix seconds or milliseconds")
    return time
