"""Notices that a recording has tool calls although its adapter finds none, as happens when an agent changes its format.

Such a session shows no red, and must not pass for one that went well.
"""

import re
from collections import deque
from typing import Any

from followspot.adapters.base import Adapter
from followspot.events import Event, SessionInfo, ToolCall
from followspot.util.jsontext import JsonObject

_MOST_VALUES = 2000
_CALL_TYPE = re.compile(r"(?i)(?:.*[._-])?(?:tool|function)(?:[._-]?(?:use|call|invocation|result|execution).*)?")
_CALL_FIELD = re.compile(r"(?i)(?:tool_?(?:use|call)?|call)_?id|(?:tool|function)_?calls?")
_NAME_LENGTH = 64


class UnreadCalls:
    """Watches one recording up to its first call."""

    def __init__(self) -> None:
        self._is_settled = self._is_suspected = False
        self._last: Event | None = None

    def watch(self, adapter: Adapter, record: JsonObject, events: list[Event]) -> None:
        """Takes a record that has been read, and the events that it gave."""
        if not self._is_settled:
            self._last = events[-1] if events else self._last
            self._is_settled = any(isinstance(event, ToolCall) for event in events)
            self._is_suspected = self._is_suspected or (adapter.may_hold_calls(record) and _has_call(record))

    def warning(self, adapter: Adapter, at_end: bool) -> list[Event]:
        """Returns the event that says so, once. Until the end it waits for an event that names the session."""
        if self._is_settled or not self._is_suspected or not (self._last or at_end):
            return []
        self._is_settled = True
        if self._last is None:
            return [SessionInfo(session_id=adapter.origin.session_id, agent=adapter.name, unread_calls=True)]
        last = self._last
        return [SessionInfo(session_id=last.session_id, time=last.time, backfill=last.backfill, unread_calls=True)]


def _has_call(record: JsonObject) -> bool:
    """Whether anything near the top of a record looks like a call, in the words of any agent."""
    unvisited: deque[Any] = deque([record])
    for _ in range(_MOST_VALUES):
        if not unvisited:
            break
        value = unvisited.popleft()
        if isinstance(value, dict) and _is_call(value):
            return True
        inner = value.values() if isinstance(value, dict) else value
        unvisited.extend(item for item in inner if isinstance(item, dict | list))
    return False


def _is_call(value: JsonObject) -> bool:
    kind = value.get("type")
    if isinstance(kind, str) and "id" in value and _CALL_TYPE.fullmatch(kind[:_NAME_LENGTH]):
        return True
    if value.get("finish") == "tool-calls":
        return True
    # An object under such a name may be a tool's schema, which describes a call and is none.
    named = (item for name, item in value.items() if _CALL_FIELD.fullmatch(name))
    return any(item and not (isinstance(item, dict) and "type" in item) for item in named)
