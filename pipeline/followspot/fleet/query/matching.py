"""Applies the filters that take more than a session's row, `q` and `file`, to the sessions in Redis."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from followspot.rows import FileRow
from followspot.store.keys import feed_field, file_field
from followspot.store.redis.connection import Connection
from followspot.store.summary import Summary
from followspot.store.terms import is_named_by, last_position, plain


class _Progress(NamedTuple):
    started: float
    actions: int = 0
    """With `started`, it tells the session from a deleted namesake."""
    length: int = 0
    position: int | None = None


class PhraseFilter:
    """Finds the sessions that ran a command or touched a path. Each line of their terms is read once."""

    def __init__(self, connection: Connection, phrase: str) -> None:
        self._redis, self._keys = connection.redis, connection.keys
        self._phrase = phrase
        self._progress: dict[str, _Progress] = {}

    async def among(self, sessions: Sequence[Summary]) -> list[Summary]:
        starts = [self._progress_of(session) for session in sessions]
        pipeline = self._redis.pipeline(transaction=False)
        for session, start in zip(sessions, starts, strict=True):
            pipeline.getrange(self._keys.terms(session.id), start.length, -1)
        for session, start, lines in zip(sessions, starts, await pipeline.execute(), strict=True):
            found = last_position(lines, self._phrase)
            position = start.position if found is None else found
            self._progress[session.id] = _Progress(
                session.started, session.actions, start.length + len(lines), position
            )
        return [one for one in sessions if self._progress_of(one).position is not None or self._phrase in one.words]

    def keep_only(self, present: dict[str, Summary]) -> None:
        self._progress = {session_id: one for session_id, one in self._progress.items() if session_id in present}

    async def matches(self, sessions: Sequence[Summary]) -> dict[str, bytes]:
        """Returns by session the row of its last action that has the phrase."""
        positions = {one.id: at for one in sessions if (at := self._progress_of(one).position) is not None}
        pipeline = self._redis.pipeline(transaction=False)
        for session_id, position in positions.items():
            pipeline.hget(self._keys.rows(session_id), feed_field(position))
        return {session_id: row for session_id, row in zip(positions, await pipeline.execute(), strict=True) if row}

    def _progress_of(self, session: Summary) -> _Progress:
        known = self._progress.get(session.id)
        is_same = known and known.started == session.started and known.actions <= session.actions
        return known if known and is_same else _Progress(session.started)


async def that_changed(connection: Connection, sessions: Sequence[Summary], name: str) -> list[Summary]:
    """Returns the sessions that changed a file of this name, which must be `plain`."""
    keys, pipeline = connection.keys, connection.redis.pipeline(transaction=False)
    for session in sessions:
        pipeline.zrange(keys.files(session.id), 0, -1)
    named = [
        (session.id, field)
        for session, fields in zip(sessions, await pipeline.execute(), strict=True)
        for field in fields
        if is_named_by(plain(field.decode().removeprefix(file_field(""))), name)
    ]
    for session_id, field in named:
        pipeline.hget(keys.rows(session_id), field)
    rows = zip(named, await pipeline.execute(), strict=True)
    found = {one for (one, _), row in rows if row and msgspec.json.decode(row, type=FileRow).state != "read"}
    return [session for session in sessions if session.id in found]
