"""Reads OpenCode's SQLite database while it is in use: read-only, and three tables only.

The same file holds credentials, so it is never copied, and the connection may read nothing else.
"""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from followspot.errors import BadRecord
from followspot.sources.files.reader import WAL_SUFFIX, Bookmark, FileStat, Step, stamp_of
from followspot.sources.parsing.recording import Reading, Recording
from followspot.sources.parsing.records import JsonRecord, Piece, Rejected
from followspot.util.jsontext import JsonObject, parse

_TABLES = ("session", "message", "part")
_FORMAT_OFFSET = 18
_WAL_FORMAT = b"\x02"
_NEWEST_ROWS = 500
_WARM_SESSIONS = 32
_OVERLAP_MS = 2000
"""A row's time is set before it is committed, so it can appear after rows with later times."""
_SETTLES_IN = 1.0
"""A commit shows a moment after the file changes, so a file that changed this recently is read again."""

# No index has the time of a change, but rows change only while they are among the newest.
_CHANGED_SESSIONS = """
    SELECT session_id, max(time_updated) FROM (
        SELECT id AS session_id, time_updated FROM session
        UNION ALL SELECT * FROM (SELECT session_id, time_updated FROM message ORDER BY rowid DESC LIMIT :messages)
        UNION ALL SELECT * FROM (SELECT session_id, time_updated FROM part ORDER BY rowid DESC LIMIT :parts)
    ) WHERE time_updated > :since GROUP BY 1 ORDER BY 2
"""
_SESSION = "SELECT parent_id, directory, title, time_created FROM session WHERE id = ?"
_CHANGED_MESSAGES = """
    SELECT id FROM message WHERE session_id = :session AND (
        time_updated > :since
        OR id IN (SELECT message_id FROM part WHERE session_id = :session AND time_updated > :since)
    ) ORDER BY time_created DESC, id DESC
"""
_MESSAGE = "SELECT rowid, id, data FROM message WHERE id = ?"
_PARTS = "SELECT rowid, id, data FROM part WHERE message_id = ? ORDER BY id"


@dataclass(slots=True)
class _Session:
    recording: Recording
    read_until: int = -1
    unread: list[str] = field(default_factory=list)
    """Messages that had changed by then and are still to be read, the next one last."""


class DatabaseReader:
    """Reads the most recently changed session first. The bookmark moves whenever none is left to read."""

    def __init__(self, path: Path, bookmark: Bookmark, not_before: float = 0) -> None:
        self._path = path
        self._bookmark = Bookmark(bookmark.position)
        self._seen_until = max(bookmark.position, int(not_before * 1000))
        self._seen_stamp: FileStat | None = None
        self._sessions: dict[str, _Session] = {}
        self._changed: dict[str, int] = {}

    def step(self, size: int) -> Step:
        stamp = stamp_of(self._path)
        settled = not 0 <= time.time() - stamp.modified < _SETTLES_IN
        try:
            with closing(self._connect()) as database:
                database.execute("BEGIN")
                if not self._changed or stamp != self._seen_stamp:
                    self._find_changes(database, stamp)
                else:
                    settled = False
                reading = self._read(database, size) if self._changed else Reading()
        except sqlite3.Error as error:
            raise OSError(f"cannot be read as OpenCode's database: {error}") from error
        if self._changed:
            return Step(reading, Bookmark(self._bookmark.position), more=True)
        self._bookmark = Bookmark(self._seen_until, stamp=stamp if settled else None)
        return Step(reading, self._bookmark)

    def _find_changes(self, database: sqlite3.Connection, stamp: FileStat) -> None:
        is_first, seen_until, self._seen_stamp = self._seen_stamp is None, self._seen_until, stamp
        window = {
            "since": seen_until - _OVERLAP_MS,
            "messages": -1 if is_first else _NEWEST_ROWS,
            "parts": _NEWEST_ROWS,
        }
        for session_id, until in database.execute(_CHANGED_SESSIONS, window):
            if isinstance(until, int) and (until > seen_until or session_id in self._sessions):
                self._changed.pop(session_id, None)
                self._changed[session_id] = until
                self._seen_until = max(self._seen_until, until)

    def _read(self, database: sqlite3.Connection, size: int) -> Reading:
        session_id, until = next(reversed(self._changed.items()))
        session = self._sessions.pop(session_id, _Session(Recording()))
        self._sessions[session_id] = session
        if len(self._sessions) > _WARM_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        if not session.unread:
            changed = {"session": session_id, "since": session.read_until - _OVERLAP_MS}
            session.unread = [message_id for (message_id,) in database.execute(_CHANGED_MESSAGES, changed)]
            session.read_until = until
        pieces: list[Piece] = []
        messages = []
        while session.unread and size > 0:
            message_id = session.unread.pop()
            about, parts = (database.execute(query, (message_id,)).fetchall() for query in (_MESSAGE, _PARTS))
            size -= sum(len(str(data)) for _, _, data in (*about, *parts))
            messages += [{"info": info, "parts": _parsed(parts, pieces)} for info in _parsed(about, pieces)]
        if not session.unread and session.read_until == until:
            del self._changed[session_id]
        for parent_id, directory, title, created in database.execute(_SESSION, (session_id,)):
            info = {"id": session_id, "parentID": parent_id, "directory": directory, "title": title}
            pieces.insert(0, JsonRecord(0, {"info": info | {"time": {"created": created}}, "messages": messages}))
        return session.recording.take(pieces, until / 1000)

    def _connect(self) -> sqlite3.Connection:
        with self._path.open("rb") as file:
            file.seek(_FORMAT_OFFSET)
            uses_log = file.read(1) == _WAL_FORMAT
        # Even to read, SQLite would make a log beside a database that nobody has open.
        at_rest = uses_log and not self._path.with_name(self._path.name + WAL_SUFFIX).exists()
        address = f"{self._path.absolute().as_uri()}?mode=ro&immutable={int(at_rest)}"
        database = sqlite3.connect(address, uri=True, timeout=2, isolation_level=None)
        database.text_factory = lambda text: text.decode(errors="replace")
        database.set_authorizer(_only_session_tables)
        return database


def _only_session_tables(action: int, table: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _TABLES else sqlite3.SQLITE_OK


def _parsed(rows: list[Any], rejected: list[Piece]) -> list[JsonObject]:
    """A row's number stands in for a line's."""
    objects = []
    for number, row_id, data in rows:
        try:
            value = parse(data if isinstance(data, str | bytes) else "null")
        except BadRecord as error:
            rejected.append(Rejected(number, f"{row_id}: {error}"))
        else:
            objects += [{**value, "id": row_id}] if isinstance(value, dict) else []
    return objects
