"""What OpenCode writes: parts, exports, and a database in write-ahead mode."""

import json
import sqlite3
import time

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
    CREATE TABLE credential (secret);
"""
_SCHEMA_2 = """
    CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
    INSERT INTO session_v2 SELECT * FROM session;
"""


def tool(call_id, name="bash", arguments=None, status="completed", output="done", **metadata):
    state = {"status": status, "input": arguments or {"command": "pytest"}, "metadata": metadata}
    state |= {"completed": {"output": output}, "error": {"error": output}}.get(status, {})
    if status == "running":
        metadata["output"] = output
    return {"id": f"part-{call_id}", "type": "tool", "tool": name, "callID": call_id, "state": state}


def text(words, **more):
    return {"id": f"part-{words}", "type": "text", "text": words} | more


def message(message_id, *parts, role="assistant", completed=1_800_000_001_000, **more):
    times = {"created": 1_800_000_000_000} | ({"completed": completed} if completed else {})
    return {"info": {"id": message_id, "role": role, "time": times} | more, "parts": list(parts)}


def export(*messages, **info):
    return {"info": {"id": "ses-1", "directory": "/srv/shop", "title": "Cart"} | info, "messages": list(messages)}


def tool_2(call_id, name="shell", arguments=None, *texts, status="completed", error=None, **metadata):
    """A call as OpenCode 2 keeps it."""
    content = [{"type": "text", "text": words} for words in texts or ["done"]]
    state = {"status": status, "input": arguments or {"command": "pytest"}, "metadata": metadata}
    state |= {"status": "error", "error": error} if error else {"content": content}
    return {"type": "tool", "id": call_id, "name": name, "state": state}


def message_2(message_id, *content, kind="assistant", completed=1_800_000_001_000, **more):
    times = {"created": 1_800_000_000_000} | ({"completed": completed} if completed else {})
    return {"id": message_id, "type": kind, "time": times, "content": list(content)} | more


class Database:
    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.executescript(_SCHEMA)
        self._clock = 0

    def session(self, session_id, parent_id=None, days_ago=0):
        now = self._now(days_ago)
        self._put("session", id=session_id, parent_id=parent_id, directory="/srv/shop", title="Cart", now=now)

    def part(self, session_id, message_id, part, days_ago=0):
        """Adds or changes a part, in a reply that is under way."""
        now, about = self._now(days_ago), json.dumps({"role": "assistant", "time": {}})
        row = (message_id, session_id, now, now, about)
        self.connection.execute("INSERT OR IGNORE INTO message VALUES (?, ?, ?, ?, ?)", row)
        data = part if isinstance(part, str) else json.dumps(part)
        part_id = f"{session_id}-{part if isinstance(part, str) else part['id']}"
        self._put("part", id=part_id, message_id=message_id, session_id=session_id, data=data, now=now)

    def upgrade(self):
        """Adds the tables of OpenCode 2, with the sessions so far."""
        self.connection.executescript(_SCHEMA_2)

    def message_2(self, session_id, message):
        now, data = self._now(0), {name: value for name, value in message.items() if name not in ("id", "type")}
        row = {"id": message["id"], "session_id": session_id, "type": message["type"], "seq": now}
        self._put("session_message", now, data=json.dumps(data), **row)

    def _put(self, table, now, **columns):
        columns |= {"time_created": now, "time_updated": now}
        changes = ", ".join(
            f"{name} = excluded.{name}" for name in columns if name not in ("id", "seq", "time_created")
        )
        names, places = ", ".join(columns), ", ".join(f":{name}" for name in columns)
        self.connection.execute(
            f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO UPDATE SET {changes}", columns
        )

    def _now(self, days_ago):
        self._clock = max(self._clock + 1, int(time.time() * 1000))
        return self._clock - days_ago * 86_400_000

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()
