"""A snapshot: all that Redis holds of one session, as a value. It is what the archive keeps."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from followspot.events import Message
from followspot.fold.entries import Action, Entry
from followspot.fold.session import Changes
from followspot.fold.state import SessionState, action_key, note_key
from followspot.fold.views.marks import mark_of
from followspot.rows import ActionRow, FeedRow, FileRow, SessionRow, TurnRow
from followspot.store import codec
from followspot.store.keys import ORIGIN_FIELD, feed_field, file_field, turn_field
from followspot.store.redis.connection import Connection

_FIELDS_AT_ONCE = 200  # Redis serves the fold between two reads

_json = msgspec.json.Encoder().encode
_session_row = msgspec.json.Decoder(SessionRow).decode
_feed_row: msgspec.json.Decoder[FeedRow] = msgspec.json.Decoder(FeedRow)
_turn_row = msgspec.json.Decoder(TurnRow).decode
_file_row = msgspec.json.Decoder(FileRow).decode


def new_origin() -> bytes:
    return secrets.token_hex(8).encode()


def rows_of(changes: Changes) -> dict[str, bytes]:
    """Returns the changed feed, turn and file rows as JSON, by their fields in the session's hash of rows."""
    rows = {feed_field(row.position): _json(row) for row in changes.feed}
    for turn in changes.turns:
        rows[turn_field(turn.id)] = _json(turn)
    for path, file in changes.files.items():
        if file:
            rows[file_field(path)] = _json(file)
    return rows


@dataclass
class Snapshot:
    """A session's row, its other rows and the fold's entries. Each is decoded only when it is asked for."""

    json: bytes
    arrived: float
    """When its last event reached us."""
    revision: int
    """Of the commit that last changed it."""
    rows: dict[str, bytes] = field(default_factory=dict)
    entries: dict[str, bytes] = field(default_factory=dict)
    """As MessagePack, not compressed."""

    @property
    def origin(self) -> bytes:
        """A random name given when the session began. Two copies with one origin differ only in age."""
        return self.rows.get(ORIGIN_FIELD, b"")

    @cached_property
    def session(self) -> SessionRow:
        return _session_row(self.json)

    @cached_property
    def outline(self) -> str:
        return "".join(map(mark_of, self.feed()))

    @cached_property
    def files(self) -> list[FileRow]:
        """In order of first access."""
        files = (_file_row(row) for name, row in self.rows.items() if name.startswith(file_field("")))
        return sorted(files, key=lambda file: (file.order, file.path))

    def feed(self) -> list[FeedRow]:
        return [_feed_row.decode(self.rows[feed_field(position)]) for position in range(self.session.counts.feed)]

    def turns(self) -> list[TurnRow]:
        return [_turn_row(self.rows[turn_field(number + 1)]) for number in range(self.session.counts.turns)]

    def state(self) -> SessionState:
        """Returns a state of the caller's own: changing it does not change the snapshot."""
        return SessionState(self._load if self.entries else None)

    def decoded_entries(self) -> list[Entry]:
        return [*map(codec.decode, self.entries.values())]

    def entries_at(self, positions: Iterable[int]) -> list[Entry]:
        """Decodes only the actions and messages of these rows of the feed."""
        rows = (_feed_row.decode(row) for position in positions if (row := self.rows.get(feed_field(position))))
        keys = [action_key(row.id) if isinstance(row, ActionRow) else note_key(Message, row.id) for row in rows]
        return [*filter(None, self._load(keys))]

    def _load(self, keys: Sequence[str]) -> list[Entry | None]:
        return [codec.decode(self.entries[key]) if key in self.entries else None for key in keys]


def actions_in(entries: Sequence[Entry]) -> list[Action]:
    """Returns the actions among the entries that have been called, in the order of the feed."""
    actions = (entry for entry in entries if isinstance(entry, Action) and entry.row is not None)
    return sorted(actions, key=lambda action: action.number)


def read_snapshot(connection: Connection, session_id: str) -> tuple[Snapshot, bool] | None:
    """Reads a session from Redis, if it is there, and says whether it stayed unchanged meanwhile. Blocks."""
    redis, keys = connection.blocking, connection.keys
    first = redis.pipeline(transaction=False).zscore(keys.changed, session_id)  # a full Redis refuses transactions
    revision, json, arrived = first.hget(keys.sessions, session_id).zscore(keys.arrivals, session_id).execute()
    if revision is None or json is None:
        return None
    snapshot = Snapshot(json, arrived or 0, int(revision))
    for name, row in redis.hscan_iter(keys.rows(session_id), count=_FIELDS_AT_ONCE):
        snapshot.rows[name.decode()] = row
    for name, entry in redis.hscan_iter(keys.memory(session_id), count=_FIELDS_AT_ONCE):
        snapshot.entries[name.decode()] = codec.decompressed(entry)
    latest = redis.zscore(keys.changed, session_id)
    return None if latest is None else (snapshot, latest == revision)
