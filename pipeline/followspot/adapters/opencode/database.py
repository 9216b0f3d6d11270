"""The layouts of OpenCode's database. Each gives a session in the shape of that version's export."""

from collections import defaultdict
from typing import ClassVar

from followspot.adapters.database import Schema, Tables
from followspot.util.jsontext import JsonObject


class Version1(Schema):
    """OpenCode 1, which keeps the parts of a message in rows of their own."""

    tables = ("session", "message", "part")
    # No index has the time of a change, but rows change only while they are among the newest.
    changed_sessions = """
        SELECT session_id, max(time_updated) FROM (
            SELECT id AS session_id, time_updated FROM session
            UNION ALL SELECT * FROM (SELECT session_id, time_updated FROM message ORDER BY rowid DESC LIMIT :newest)
            UNION ALL SELECT * FROM (
                SELECT session_id, time_updated FROM part ORDER BY rowid DESC LIMIT max(:newest, 500)
            )
        ) WHERE time_updated > :since GROUP BY 1
    """
    changed_messages = """
        SELECT id FROM message WHERE session_id = :session AND (
            time_updated > :since
            OR id IN (SELECT message_id FROM part WHERE session_id = :session AND time_updated > :since)
        ) ORDER BY time_created DESC, id DESC
    """

    def session(self, tables: Tables, session_id: str) -> JsonObject | None:
        return _session(tables, "session", session_id)

    def messages(self, tables: Tables, message_id: str) -> list[JsonObject]:
        key = {"id": message_id}
        parts = tables.objects("SELECT rowid, id, data FROM part WHERE message_id = :id ORDER BY id", key)
        about = tables.objects("SELECT rowid, id, data FROM message WHERE id = :id", key)
        return [{"info": info, "parts": parts} for info in about]


class Version2(Schema):
    """OpenCode 2, which keeps a message and its parts in one row."""

    tables: ClassVar[tuple[str, ...]] = ("session_v2", "session_message")
    changed_sessions = """
        SELECT session_id, max(time_updated) FROM (
            SELECT id AS session_id, time_updated FROM session_v2
            UNION ALL SELECT * FROM (
                SELECT session_id, time_updated FROM session_message ORDER BY rowid DESC LIMIT :newest
            )
        ) WHERE time_updated > :since GROUP BY 1
    """
    changed_messages = """
        SELECT id FROM session_message WHERE session_id = :session AND time_updated > :since ORDER BY seq DESC
    """

    def session(self, tables: Tables, session_id: str) -> JsonObject | None:
        return _session(tables, "session_v2", session_id)

    def messages(self, tables: Tables, message_id: str) -> list[JsonObject]:
        key = {"id": message_id}
        [(kind,)] = tables.rows("SELECT max(type) FROM session_message WHERE id = :id", key)
        found = tables.objects("SELECT rowid, id, data FROM session_message WHERE id = :id", key)
        return [message | {"type": kind} for message in found]


class Upgraded(Version2):
    """OpenCode 2 on a database of OpenCode 1, whose messages it has copied without the ids of their parts.

    The old table still has those. Without them, a session that was read before the upgrade would show twice.
    """

    tables = (*Version2.tables, "part")

    def messages(self, tables: Tables, message_id: str) -> list[JsonObject]:
        query = "SELECT rowid, id, data FROM part WHERE message_id = :id ORDER BY id"
        part_ids = defaultdict(list)
        for part in tables.objects(query, {"id": message_id}):
            part_ids[str(part.get("type"))].append(part["id"])
        return [message | {"part_ids": part_ids} for message in super().messages(tables, message_id)]


def _session(tables: Tables, table: str, session_id: str) -> JsonObject | None:
    query = f"SELECT parent_id, directory, title, time_created FROM {table} WHERE id = :id"
    for parent_id, directory, title, created in tables.rows(query, {"id": session_id}):
        info = {"id": session_id, "parentID": parent_id, "directory": directory, "title": title}
        return {"info": info | {"time": {"created": created}}}
    return None
