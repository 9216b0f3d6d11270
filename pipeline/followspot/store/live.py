"""The frames of a session's live feed. Snapshot, resume and update are one read: the rows after a cursor."""

import re
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from redis.exceptions import RedisError

from followspot.store.keys import VERDICT
from followspot.store.redis.connection import Connection, script
from followspot.store.row_writer import LONGEST_RESUME
from followspot.util.batching import Batcher

SNAPSHOT = {"feed": 100, "turns": 50, "files": 100, "children": 100}
"""How many rows of each kind a snapshot has."""

_VIEWERS_AT_ONCE = 32
_CURSOR = re.compile(r"(\w{1,16})-([0-9]{1,18})")
_LISTS = {ord("t"): "turns", ord("f"): "files", ord("c"): "children"}
_ACTION = b'p{"type":"action"'
_RULED = VERDICT.encode()

Fields = dict[str, msgspec.Raw]


class Frame(NamedTuple):
    """A frame as JSON, and the cursor from which to read on."""

    cursor: str
    text: str | None
    """None if nothing has changed."""


class Reply(NamedTuple):
    """What live.lua gives one viewer."""

    kind: str
    epoch: str
    revision: str
    session: bytes | None
    rows: list[bytes]
    """Each after the first letter of its field."""


class _Place(msgspec.Struct):
    """The fields by which the rows of a list are ordered."""

    position: int = 0
    order: int = 0


_place_of = msgspec.json.Decoder(_Place).decode
_fields_of = msgspec.json.Decoder(Fields).decode


class LiveReader:
    """Reads frames. The viewers that one commit wakes share a round trip."""

    def __init__(self, connection: Connection) -> None:
        self._keys = connection.keys
        self._script = connection.redis.register_script(script("live"))
        self._reads = Batcher(self._read_all, _VIEWERS_AT_ONCE)

    async def frame_after(self, session_id: str, cursor: str | None, held: Fields | None = None) -> Frame:
        """Returns what has changed since the cursor, or a snapshot if the cursor is not known.

        `held` is for the page, and is kept up to date: the fields that it has of the session's row. An update then
        leaves those out, and says whether the verdict's evidence has to be read again.
        """
        kind, epoch, revision, session, rows = await self.reply_to(session_id, cursor)
        new_cursor = f"{epoch}-{revision}"
        if held is not None and kind == "snapshot":
            held.clear()
        row = session and (msgspec.Raw(session) if held is None else _new_fields(session, held))
        if new_cursor == cursor:
            return Frame(new_cursor, None)
        frame: dict[str, Any] = {"type": kind, "cursor": new_cursor, "now": round(time.time(), 3), "session": row}
        if held is not None and _RULED in rows:
            frame["has_ruled"] = True
        frame |= {name: listed for name, listed in _sorted_into_lists(rows).items() if listed or kind == "snapshot"}
        return Frame(new_cursor, msgspec.json.encode(frame).decode())

    async def reply_to(self, session_id: str, cursor: str | None) -> Reply:
        known = _CURSOR.fullmatch(cursor or "")
        viewer = (session_id, *(known.groups() if known else ("", "0")))
        if isinstance(reply := await self._reads.ask(viewer), RedisError):
            raise reply
        kind, epoch, revision, session, *rows = reply
        return Reply(kind.decode(), epoch.decode(), revision.decode(), session, rows)

    async def _read_all(self, viewers: Sequence[tuple[str, ...]]) -> Sequence[list[bytes] | RedisError]:
        keys = self._keys
        of_a_session = (keys.revisions, keys.rows, keys.outline, keys.files, keys.children)
        replies: list[list[bytes] | RedisError] = await self._script(
            [keys.sessions, *(key(viewer[0]) for viewer in viewers for key in of_a_session)],
            [LONGEST_RESUME, *SNAPSHOT.values(), *chain.from_iterable(viewers)],
        )
        return replies


def _new_fields(session: bytes, held: Fields) -> Fields:
    new = {name: value.copy() for name, value in _fields_of(session).items() if held.get(name) != value}
    held.update(new)
    return new


def _sorted_into_lists(rows: list[bytes]) -> dict[str, list[msgspec.Raw]]:
    lists: dict[str, list[msgspec.Raw]] = {"actions": [], "messages": [], "turns": [], "files": [], "children": []}
    for row in rows:
        if row == _RULED:
            continue
        name = _LISTS.get(row[0]) or ("actions" if row.startswith(_ACTION) else "messages")
        lists[name].append(msgspec.Raw(row[1:]))
    for listed in lists.values():
        if len(listed) > 1:
            listed.sort(key=lambda row: msgspec.structs.astuple(_place_of(row)))
    return lists
