"""Remembers which sessions were deleted, so that reading their files again does not bring them back.

A file is read again when it is moved, compressed or rewritten, and a database's session when its row is touched.
"""

import time
from collections.abc import Collection, Sequence

import msgspec

from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult
from followspot.log.records import Batch, batch_of, unpack
from followspot.store.redis.connection import Connection, as_unavailable

_HELD_SESSIONS = 256


class _Deletion(msgspec.Struct):
    time: float
    is_back: bool = False
    """Something has happened in the session since."""


class Deletions:
    """The deleted sessions, in Redis. Every method may raise Unavailable."""

    def __init__(self, connection: Connection) -> None:
        self._redis, self._keys = connection.redis, connection.keys
        self._introductions: dict[str, dict[str | None, SessionInfo]] = {}

    async def add(self, session_ids: Sequence[str]) -> None:
        with as_unavailable():
            for session_id in session_ids:
                last_event = await self._redis.zscore(self._keys.activity, session_id)  # its clock may be ahead
                await self._save(session_id, _Deletion(max(time.time(), last_event or 0)))

    async def times(self, session_ids: Collection[str]) -> dict[str, float]:
        """Returns when each was deleted, for those that were."""
        return {session_id: deletion.time for session_id, deletion in (await self._load(session_ids)).items()}

    async def without_deleted(self, batch: Batch) -> Batch:
        """Returns the batch less what was deleted. Only a new message, call or result brings a session back."""
        deletions = await self._load({record.session_id for record in batch.records})
        if not deletions:
            return batch
        events: dict[str, list[Event]] = {session_id: [] for session_id in deletions}
        for record in batch.records:
            if record.session_id in deletions:
                events[record.session_id] += unpack(record.payload).events
        new = [event for one, own in events.items() for event in await self._new_among(own, one, deletions[one])]
        others = [record for record in batch.records if record.session_id not in deletions]
        count = batch.events - sum(map(len, events.values())) + len(new)
        return Batch(others + batch_of(new, masker=None).records, count, batch.arrived)

    async def _new_among(self, events: list[Event], session_id: str, deletion: _Deletion) -> list[Event]:
        new = [event for event in events if isinstance(event, SessionInfo) or (event.time or 0) > deletion.time]
        if deletion.is_back:
            return new
        if not any(map(_is_activity, new)):
            self._hold(session_id, [event for event in new if isinstance(event, SessionInfo)])
            return []
        with as_unavailable():
            await self._save(session_id, _Deletion(deletion.time, is_back=True))
        return [*self._introductions.pop(session_id, {}).values(), *new]

    def _hold(self, session_id: str, introductions: list[SessionInfo]) -> None:
        """Keeps what describes a session, since its file will not say that again when something is appended."""
        held = self._introductions.pop(session_id, {})
        self._introductions[session_id] = held | {event.id: event for event in introductions}
        if len(self._introductions) > _HELD_SESSIONS:
            del self._introductions[next(iter(self._introductions))]

    async def _load(self, session_ids: Collection[str]) -> dict[str, _Deletion]:
        with as_unavailable():
            stored = await self._redis.hmget(self._keys.deleted, list(session_ids)) if session_ids else []
        pairs = zip(session_ids, stored, strict=True)
        return {session_id: msgspec.json.decode(value, type=_Deletion) for session_id, value in pairs if value}

    async def _save(self, session_id: str, deletion: _Deletion) -> None:
        await self._redis.hset(self._keys.deleted, session_id, msgspec.json.encode(deletion))


def _is_activity(event: Event) -> bool:
    if isinstance(event, Message):
        return bool(event.text) and not event.housekeeping
    return isinstance(event, ToolCall | ToolResult)
