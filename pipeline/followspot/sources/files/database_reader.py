"""Reads an agent's SQLite database while it is in use, by the schemas that its adapter names.

The same file may hold credentials, so it is never copied, and the connection can read only a schema's tables.
"""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from followspot.adapters.database import Schema
from followspot.adapters.registry import adapter_for_database, no_known_database
from followspot.errors import BadRecord
from followspot.sources.files.reader import WAL_SUFFIX, Bookmark, FileStat, Step, stamp_of
from followspot.sources.parsing.recording import Reading, Recording
from followspot.sources.parsing.records import JsonRecord, Piece, Rejected
from followspot.util.jsontext import JsonObject, parse

_FORMAT_OFFSET = 18
_WAL_FORMAT = b"\x02"
_NEWEST_ROWS = 500
_WARM_SESSIONS = 32
_OVERLAP_MS = 2000
"""A row's time is set before it is committed, so it can appear after rows with later times."""
_SETTLES_IN = 1.0
"""A commit shows a moment after the file changes, so a file that changed this recently is read again."""


class _Snapshot:
    """One read transaction. It is the `Tables` of its schemas, and counts the JSON that they take."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self.size = 0
        self.rejected: list[Piece] = []
        connection.execute("BEGIN")
        present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        found = adapter_for_database(path.name, present)
        if found is None:
            raise OSError(no_known_database())
        self.adapter, self.schemas = found
        allowed = {table for schema in self.schemas for table in schema.tables}
        connection.set_authorizer(
            lambda action, table, *_: (
                sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in allowed else sqlite3.SQLITE_OK
            )
        )

    def rows(self, query: str, parameters: Mapping[str, Any]) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()

    def objects(self, query: str, parameters: Mapping[str, Any]) -> list[JsonObject]:
        objects = []
        for number, row_id, data in self.rows(query, parameters):
            self.size += len(str(data))
            try:
                value = parse(data if isinstance(data, str | bytes) else "null")
            except BadRecord as error:
                self.rejected.append(Rejected(number, f"{row_id}: {error}"))  # a row's number stands in for a line's
            else:
                objects += [{**value, "id": row_id}] if isinstance(value, dict) else []
        return objects

    def session(self, session_id: str) -> tuple[Schema, JsonObject] | None:
        """Returns a session's record from the newest schema that holds it. An upgrade leaves a stale copy behind."""
        held = ((schema, record) for schema in self.schemas if (record := schema.session(self, session_id)))
        return next(held, None)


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
            with closing(self._connect()) as connection:
                database = _Snapshot(connection, self._path)
                if not self._changed or stamp != self._seen_stamp:
                    self._find_changes(database, stamp)
                else:
                    settled = False
                reading = self._read(database, size) if self._changed else Reading()
        except sqlite3.Error as error:
            raise OSError(f"cannot be read as an agent's database: {error}") from error
        if self._changed:
            return Step(reading, Bookmark(self._bookmark.position), more=True)
        self._bookmark = Bookmark(self._seen_until, stamp=stamp if settled else None)
        return Step(reading, self._bookmark)

    def _find_changes(self, database: _Snapshot, stamp: FileStat) -> None:
        is_first, seen_until, self._seen_stamp = self._seen_stamp is None, self._seen_until, stamp
        window = {"since": seen_until - _OVERLAP_MS, "newest": -1 if is_first else _NEWEST_ROWS}
        rows = (row for schema in database.schemas for row in database.rows(schema.changed_sessions, window))
        for session_id, until in sorted((row for row in rows if isinstance(row[1], int)), key=lambda row: row[1]):
            if until > seen_until or session_id in self._sessions:
                self._changed.pop(session_id, None)
                self._changed[session_id] = until
                self._seen_until = max(self._seen_until, until)

    def _read(self, database: _Snapshot, size: int) -> Reading:
        session_id, until = next(reversed(self._changed.items()))
        if (found := database.session(session_id)) is None:
            del self._changed[session_id]
            return Reading()
        schema, record = found
        session = self._sessions.pop(session_id, None) or _Session(Recording(adapter=database.adapter))
        self._sessions[session_id] = session
        if len(self._sessions) > _WARM_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        if not session.unread:
            changed = {"session": session_id, "since": session.read_until - _OVERLAP_MS}
            session.unread = [message_id for (message_id,) in database.rows(schema.changed_messages, changed)]
            session.read_until = until
        messages = []
        while session.unread and database.size < size:
            messages += schema.messages(database, session.unread.pop())
        if not session.unread and session.read_until == until:
            del self._changed[session_id]
        pieces = [JsonRecord(0, record | {"messages": messages}), *database.rejected]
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
        return database
