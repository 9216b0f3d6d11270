"""Reads what has been committed. Rows that are only passed on stay JSON."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Raw

from followspot.events import Event
from followspot.fold.entries import Action
from followspot.fold.state import SessionState, action_key
from followspot.fold.views.export import events_of
from followspot.fold.views.marks import ACTION_MARKS
from followspot.rows import SessionRow
from followspot.store import codec
from followspot.store.keys import feed_field, turn_field
from followspot.store.live import LiveReader
from followspot.store.redis.connection import Connection
from followspot.store.state_cache import StateCache

Value = TypeVar("Value")

_ACTION_MARKS = frozenset(ACTION_MARKS.values())
_OUTLINE_STEP = 4096


class Store:
    """The sessions in Redis."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.live = LiveReader(connection)
        self._redis, self._keys = connection.redis, connection.keys

    async def session(self, session_id: str) -> SessionRow | None:
        row = await self._redis.hget(self._keys.sessions, session_id)
        return msgspec.json.decode(row, type=SessionRow) if row else None

    async def session_count(self) -> int:
        return int(await self._redis.hlen(self._keys.sessions))

    async def children(self, session_id: str) -> list[str]:
        return [child.decode() for child in await self._redis.zrange(self._keys.children(session_id), 0, -1)]

    async def outline(self, session_id: str) -> str:
        outline: bytes = await self._redis.get(self._keys.outline(session_id)) or b""
        return outline.decode()

    async def action_positions(self, session_id: str, start: int, limit: int) -> list[int]:
        """Of the first actions at or after a position."""
        positions: list[int] = []
        while len(positions) < limit:
            marks = await self._redis.getrange(self._keys.outline(session_id), start, start + _OUTLINE_STEP - 1)
            positions += (position for position, mark in enumerate(marks.decode(), start) if mark in _ACTION_MARKS)
            if len(marks) < _OUTLINE_STEP:
                break
            start += _OUTLINE_STEP
        return positions[:limit]

    async def feed(self, session_id: str, positions: Iterable[int]) -> list[Raw]:
        return await self._fields(self._keys.rows(session_id), [feed_field(position) for position in positions])

    async def turns(self, session_id: str, start: int, limit: int) -> list[Raw]:
        """`start` is the number of turns to pass over."""
        fields = [turn_field(number + 1) for number in range(start, start + limit)]
        return await self._fields(self._keys.rows(session_id), fields)

    async def files(self, session_id: str, start: int, limit: int) -> list[Raw]:
        fields = await self._redis.zrange(self._keys.files(session_id), start, start + limit - 1)
        return await self._fields(self._keys.rows(session_id), fields)

    async def action(self, session_id: str, call_id: str) -> Action | None:
        """None also for a result whose call has not come."""
        stored = await self._redis.hget(self._keys.memory(session_id), action_key(call_id))
        action = codec.decode(stored) if stored else None
        return action if isinstance(action, Action) and action.row is not None else None

    async def inspect(self, session_id: str, look: Callable[[SessionState], Value]) -> Value:
        """Runs a function of the fold over the session's memory, in a thread."""
        return await asyncio.to_thread(look, StateCache(self.connection).of(session_id))

    def export(self, session_id: str) -> Iterator[Event]:
        """Blocks."""
        stored = dict(self.connection.blocking.hscan_iter(self._keys.memory(session_id), count=1000))
        return events_of(session_id, map(codec.decode, stored.values()))

    async def _fields(self, key: str, fields: Sequence[str | bytes]) -> list[Raw]:
        return [Raw(row) for row in await self._redis.hmget(key, fields) if row] if fields else []
