"""Which records of a Codex rollout are its parent's history, copied in, mostly under new timestamps."""

import re
from typing import Any

from followspot.adapters import fields
from followspot.util.jsontext import JsonObject

_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
_COPYING_PAUSE = 1.0
"""Seconds. Copies are written in one burst, so where turns are not dated, a pause ends them."""


class CopiedHistory:
    """Tells the copies from the session's own records, by whichever sign its version gives."""

    def __init__(self, meta: JsonObject) -> None:
        self._session_id = meta.get("id")
        self._began = fields.seconds(meta.get("timestamp"))
        self._born = _minted(self._session_id) or self._began
        self._first_own = fields.integer(meta.get("subagent_history_start_ordinal"))
        self._has_parent = bool(meta.get("forked_from_id") or parent_of(meta))
        self._copying = self._dated = False
        self._last_time: float | None = None

    def holds(self, record: JsonObject, time: float | None) -> bool:
        """Whether a record is a copy. Ask it of every record after the first `session_meta`, in order."""
        if self._first_own is not None and (ordinal := fields.integer(record.get("ordinal"))) is not None:
            return ordinal < self._first_own
        kind, payload = record.get("type"), fields.mapping(record.get("payload"))
        if kind == "session_meta":
            self._copying = payload.get("id") != self._session_id
            self._has_parent |= self._copying
        elif not self._has_parent:
            return False
        elif time and self._began and time < self._began - _COPYING_PAUSE:  # some versions keep a copy's own time
            return True
        elif (kind == "turn_context" or payload.get("type") == "task_started") and self._dates(payload):
            self._dated = True
        elif not self._dated and time and self._last_time and time - self._last_time >= _COPYING_PAUSE:
            self._copying = False
        self._last_time = time
        return self._copying

    def _dates(self, turn: JsonObject) -> bool:
        """A turn that began before the session did is a copy. False if that cannot be told."""
        if self._born is None:
            return False
        if (began := _minted(turn.get("turn_id"))) is not None:
            self._copying = began < self._born
        elif (began := fields.seconds(turn.get("started_at"))) is not None:
            self._copying = began < int(self._born)  # `started_at` is in whole seconds
        return began is not None


def parent_of(meta: JsonObject) -> str | None:
    """Returns the id of the thread that spawned a subagent."""
    spawn = fields.mapping(fields.mapping(fields.mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    return fields.text(meta.get("parent_thread_id")) or fields.text(spawn.get("parent_thread_id"))


def _minted(uuid: Any) -> float | None:
    """The time at which a version 7 UUID was made, with which it begins."""
    found = _UUID_7.match(fields.text(uuid) or "")
    return int(found[1] + found[2], 16) / 1000 if found else None
