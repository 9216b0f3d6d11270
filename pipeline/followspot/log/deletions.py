"""Remembers which sessions were deleted, so that reading their files again does not bring them back.

A file is read again when it is moved, compressed or rewritten, and a database's session when its row is touched.
"""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence

import msgspec

from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult
from followspot.log.records import Batch, batch_of, unpack
from followspot.store.redis.connection import Connection, as_unavailable

RemovalTimes = Callable[[Collection[str]], Awaitable[dict[str, float]]]
"""Gives the time at which each session was removed from the archive, for those that were."""

_HELD_SESSIONS = 256


class _Deletion(msgspec.Struct):
    time: float
    is_back: bool = False
    """Something has happened in the session since."""


class Deletions:
    """The deleted sessions, in Redis. The archive's record outlives that. Every method may raise Unavailable."""

    def __init__(self, connection: Connection, removal_times: RemovalTimes | None = None) -> None:
        self._redis, self._keys, self._removal_times = connection.redis, connection.keys, removal_times
        self._introductions: dict[str, dict[str | None, SessionInfo]] = {}

    async def add(self, session_ids: Sequence[str]) -> None:
        with as_unavailable():
            for session_id in session_ids:
                last_event = await self._redis.zscore(self._keys.activity, session_id)  # its clock may be ahead
                await self._save(session_id, _Deletion(max(time.time(), last_event or 0)))

    async def without_deleted(self, batch: Batch) -> Batch:
        """Returns the batch less what was deleted. Only a new message, call or result brings a session back."""
        with as_unavailable():
            deletions = await self._load([*{record.session_id for record in batch.records}])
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

    async def _load(self, session_ids: list[str]) -> dict[str, _Deletion]:
        if not session_ids:
            return {}
        reads = self._redis.pipeline(transaction=False).hmget(self._keys.deleted, session_ids)
        found = [*zip(session_ids, *await reads.hmget(self._keys.partitions, session_ids).execute(), strict=True)]
        deletions = {one: msgspec.json.decode(stored, type=_Deletion) for one, stored, _ in found if stored}
        unknown = [one for one, stored, partition in found if stored is None and partition is None]
        if unknown and self._removal_times:
            for session_id, when in (await self._removal_times(unknown)).items():
                deletions[session_id] = _Deletion(when)
                await self._save(session_id, deletions[session_id])
        return deletions

    async def _save(self, session_id: str, deletion: _Deletion) -> None:
        await self._redis.hset(self._keys.deleted, session_id, msgspec.json.encode(deletion))


def _is_activity(event: Event) -> bool:
    if isinstance(event, Message):
        return bool(event.text) and not event.housekeeping
    return isinstance(event, ToolCall | ToolResult)
