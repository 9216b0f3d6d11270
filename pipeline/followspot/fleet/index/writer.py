"""Keeps the fleet's indexes in the same commit as the sessions that they cover."""

import msgspec

from followspot.fleet.index import red_actions, time_series
from followspot.fold.session import Changes
from followspot.fold.state import SessionState
from followspot.rows import ActionRow, FeedRow
from followspot.store import terms
from followspot.store.commit import Commit
from followspot.store.redis.connection import Connection

_feed_row = msgspec.json.Decoder(FeedRow).decode


class FleetWriter:
    """The writer of the red actions, the chart's counters and the terms that `q` looks through."""

    def __init__(self, connection: Connection) -> None:
        self._keys = connection.keys
        self._redis = connection.blocking

    def write(self, commit: Commit, session_id: str, changes: Changes) -> None:
        if not (increments := time_series.increments_of(changes)):  # nothing was called, or turned red or back
            return
        for restated in changes.restated:
            if (row := restated.action.row) and row.is_red != restated.was_red:
                red_actions.index(commit, self._keys, session_id, row, is_red=row.is_red)
        if not commit.is_move:
            commit.collect(self._count, increments)
        if lines := terms.lines_of(restated.action for restated in changes.restated if restated.before is None):
            commit.add("APPEND", self._keys.terms(session_id), lines)

    def forget(self, commit: Commit, session_id: str, state: SessionState) -> None:
        """The session's rows say what it added. Its terms go with its other keys."""
        feed = dict(self._redis.hscan_iter(self._keys.rows(session_id), match="p*", count=1000))
        actions = [row for row in map(_feed_row, feed.values()) if isinstance(row, ActionRow)]
        for row in actions:
            if row.is_red:
                red_actions.index(commit, self._keys, session_id, row, is_red=False)
        if not commit.is_move:
            self._count(commit, [(row.time, -1, -row.is_red) for row in actions])

    def _count(self, commit: Commit, increments: list[time_series.Increment]) -> None:
        time_series.count(commit, self._keys, increments)
