"""Finds the sessions that ran a command or touched a path. Each line of their terms is read once."""

from collections.abc import Sequence
from typing import NamedTuple

from followspot.fleet.entries import Entry
from followspot.fleet.terms import last_position
from followspot.store.keys import feed_field
from followspot.store.redis.connection import Connection


class _Progress(NamedTuple):
    started: float
    """Tells the session from a deleted namesake."""
    length: int = 0
    position: int | None = None


class Search:
    def __init__(self, connection: Connection, phrase: str) -> None:
        self._redis, self._keys = connection.redis, connection.keys
        self._phrase = phrase
        self._progress: dict[str, _Progress] = {}

    async def read_on(self, entries: Sequence[Entry]) -> None:
        starts = [self._progress_of(entry) for entry in entries]
        pipeline = self._redis.pipeline(transaction=False)
        for entry, start in zip(entries, starts, strict=True):
            pipeline.getrange(self._keys.terms(entry.id), start.length, -1)
        for entry, start, lines in zip(entries, starts, await pipeline.execute(), strict=True):
            found = last_position(lines, self._phrase)
            position = start.position if found is None else found
            self._progress[entry.id] = _Progress(entry.started, start.length + len(lines), position)

    def finds(self, entry: Entry) -> bool:
        return self._progress_of(entry).position is not None or self._phrase in entry.words

    def keep_only(self, present: dict[str, Entry]) -> None:
        self._progress = {session_id: one for session_id, one in self._progress.items() if session_id in present}

    async def matches(self, entries: Sequence[Entry]) -> dict[str, bytes]:
        """By session, the row of its last action that has the phrase."""
        positions = {entry.id: at for entry in entries if (at := self._progress_of(entry).position) is not None}
        pipeline = self._redis.pipeline(transaction=False)
        for session_id, position in positions.items():
            pipeline.hget(self._keys.rows(session_id), feed_field(position))
        return {session_id: row for session_id, row in zip(positions, await pipeline.execute(), strict=True) if row}

    def _progress_of(self, entry: Entry) -> _Progress:
        known = self._progress.get(entry.id)
        return known if known and known.started == entry.started else _Progress(entry.started)
