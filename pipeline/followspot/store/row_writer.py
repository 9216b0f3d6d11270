"""Writes a session's changed rows, and the indexes by which they are listed and followed."""

from collections.abc import Iterator

import msgspec

from followspot.fold.entries import Head
from followspot.fold.session import Changes
from followspot.fold.state import HEAD, SessionState
from followspot.fold.views.marks import mark_of
from followspot.rows import FeedRow, FileRow, SessionRow
from followspot.store.commit import Commit, Word
from followspot.store.keys import RELOAD, SESSION_FIELD, VERDICT, child_field, file_field
from followspot.store.redis.connection import Connection
from followspot.store.snapshot import rows_of

LONGEST_RESUME = 1000
"""A viewer that has missed more rows than this gets a snapshot."""

_json = msgspec.json.Encoder().encode


class RowWriter:
    """The writer of the rows that routes and viewers read."""

    def __init__(self, connection: Connection) -> None:
        self._keys = connection.keys
        self._redis = connection.blocking

    def write(self, commit: Commit, session_id: str, changes: Changes) -> None:
        keys = self._keys
        rows = rows_of(changes)
        commit.add_many("HSET", keys.rows(session_id), [word for pair in rows.items() for word in pair])
        for position, marks in _runs_of_marks(changes.feed):
            commit.add("SETRANGE", keys.outline(session_id), position, marks)
        if changes.files:
            self._order_files(commit, session_id, changes.files)
        fields, counts = [*rows][-LONGEST_RESUME - 1 :], changes.session.counts
        if None in changes.files.values():
            fields.append(RELOAD)
        if changes.has_ruled:
            fields.append(VERDICT)
        self._touch(commit, session_id, fields, trim=counts.feed + counts.turns + counts.files > LONGEST_RESUME)
        self._list(commit, changes.session)

    def forget(self, commit: Commit, session_id: str, state: SessionState) -> None:
        keys = self._keys
        commit.add("UNLINK", *keys.of_session(session_id))
        if not commit.is_move:
            commit.add("UNLINK", keys.children(session_id), keys.inbox(session_id))
        for listing in (keys.sessions, keys.partitions):
            commit.add("HDEL", listing, session_id)
        for index in (keys.activity, keys.arrivals, keys.changed, keys.timers(commit.partition)):
            commit.add("ZREM", index, session_id)
        commit.add("SREM", keys.incomplete, session_id)
        commit.add("TOUCH", keys.changed, RELOAD)
        commit.changed_sessions.add(session_id)
        if (head := state.get(HEAD, Head)) and (parent_id := head.row.parent_id):
            commit.add("ZREM", keys.children(parent_id), session_id)
            commit.add("ZREM", keys.revisions(parent_id), child_field(session_id))
            if self._redis.hexists(keys.sessions, parent_id):
                self._touch(commit, parent_id, [RELOAD])
            else:
                commit.add("UNLINK", keys.revisions(parent_id))
                if not commit.is_move:
                    commit.add("UNLINK", keys.inbox(parent_id))
                    commit.add("SREM", keys.awaited, parent_id)

    def _order_files(self, commit: Commit, session_id: str, files: dict[str, FileRow | None]) -> None:
        scored: list[Word] = [word for path, file in files.items() if file for word in (file.order, file_field(path))]
        gone: list[Word] = [file_field(path) for path, file in files.items() if file is None]
        commit.add_many("ZADD", self._keys.files(session_id), scored)
        commit.add_many("ZREM", self._keys.files(session_id), gone)
        commit.add_many("HDEL", self._keys.rows(session_id), gone)

    def _list(self, commit: Commit, session: SessionRow) -> None:
        keys = self._keys
        commit.gather("HSET", keys.sessions, session.id, _json(session))
        # A sender's clock may run ahead, which must not pin its session to the top.
        commit.gather("ZADD", keys.activity, min(session.updated or commit.time, commit.time), session.id)
        commit.gather("TOUCH", keys.changed, session.id)
        if session.parent_id is not None:
            commit.add("ZADD", keys.children(session.parent_id), session.started or commit.time, session.id)
            self._touch(commit, session.parent_id, [child_field(session.id)])

    def _touch(self, commit: Commit, session_id: str, fields: list[str], trim: bool = True) -> None:
        key = self._keys.revisions(session_id)
        commit.add("TOUCH", key, SESSION_FIELD, *fields)
        if trim:
            # One more is kept than is ever sent: it proves that nothing newer than a cursor has been trimmed.
            commit.add("ZREMRANGEBYRANK", key, 0, -LONGEST_RESUME - 2)
        commit.changed_sessions.add(session_id)


def _runs_of_marks(feed: list[FeedRow]) -> Iterator[tuple[int, str]]:
    """The rows' marks, joined where their positions are consecutive."""
    start, marks = 0, ""
    for row in feed:
        if row.position != start + len(marks):
            if marks:
                yield start, marks
            start, marks = row.position, ""
        marks += mark_of(row)
    if marks:
        yield start, marks
