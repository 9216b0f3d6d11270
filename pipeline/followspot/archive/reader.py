"""Reads a session from wherever it is. Redis is asked first, since its copy is never the older."""

import asyncio
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

import msgspec
from msgspec import Raw

from followspot.archive.database import ArchiveUnavailable, Transaction
from followspot.archive.sessions import Archive, Version, child_rows, count_besides, load, session_row, versions
from followspot.events import Event
from followspot.fold.entries import Action
from followspot.fold.state import SessionState, action_key
from followspot.fold.views.export import events_of
from followspot.fold.views.marks import ACTION_MARKS
from followspot.rows import SessionRow
from followspot.store.keys import feed_field, file_field, turn_field
from followspot.store.live import SNAPSHOT, LiveReader, Reply
from followspot.store.reader import Store
from followspot.store.redis.connection import Connection
from followspot.store.snapshot import Snapshot

Value = TypeVar("Value")

_CACHED_SESSIONS = 4
_CACHED_SECONDS = 30
_BRIEFLY = 1
"""Seconds to wait for the archive where an answer can do without it."""
_ACTION_MARKS = frozenset(ACTION_MARKS.values())


class _Child(msgspec.Struct):
    id: str
    started: float | None = None


_child = msgspec.json.Decoder(_Child).decode


class SnapshotCache:
    """The archived sessions that were opened last. A page asks for one many times in a row."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._cached: dict[str, tuple[Version, Snapshot]] = {}
        self._release: asyncio.TimerHandle | None = None

    async def get(self, session_id: str) -> Snapshot | None:
        cached = self._cached.get(session_id)

        def read(sql: Transaction) -> tuple[Version, Snapshot] | None:
            version = versions(sql, [session_id]).get(session_id)
            if cached and cached[0] == version:
                return cached
            return (version, snapshot) if version and (snapshot := load(sql, session_id)) else None

        found = await self._archive.read(read)
        self._cached.pop(session_id, None)
        if found is None:
            return None
        self._cached = dict([*self._cached.items(), (session_id, found)][-_CACHED_SESSIONS:])
        if self._release:
            self._release.cancel()
        self._release = asyncio.get_running_loop().call_later(_CACHED_SECONDS, self._cached.clear)
        return found[1]


class ArchiveStore(Store):
    """A Store that also has the archived sessions. For one that is not in Redis it may raise ArchiveUnavailable."""

    def __init__(self, connection: Connection, archive: Archive) -> None:
        super().__init__(connection)
        self._archive, self._snapshots = archive, SnapshotCache(archive)
        self.live = _ArchiveLiveReader(connection, archive, self._snapshots)

    async def session(self, session_id: str) -> SessionRow | None:
        if live := await super().session(session_id):
            return live
        json = await self._archive.read(lambda sql: session_row(sql, session_id))
        return msgspec.json.decode(json, type=SessionRow) if json else None

    async def session_count(self) -> int:
        live = [one.decode() for one in await self._redis.hkeys(self._keys.sessions)]
        try:
            return len(live) + await self._archive.read(lambda sql: count_besides(sql, live), _BRIEFLY)
        except ArchiveUnavailable:
            return len(live)

    async def children(self, session_id: str) -> list[str]:
        live = await self._fields(self._keys.sessions, await super().children(session_id))
        archived = await _archived_children(self._archive, session_id)
        return [_child(row).id for row in _by_start([*archived, *map(bytes, live)])]

    async def outline(self, session_id: str) -> str:
        live = await super().outline(session_id)
        return await self._or_archived(live, session_id, lambda snapshot: snapshot.outline)

    async def action_positions(self, session_id: str, start: int, limit: int) -> list[int]:
        def positions(snapshot: Snapshot) -> list[int]:
            marks = enumerate(snapshot.outline[start:], start)
            return [*islice((position for position, mark in marks if mark in _ACTION_MARKS), limit)]

        return await self._or_archived(await super().action_positions(session_id, start, limit), session_id, positions)

    async def feed(self, session_id: str, positions: Iterable[int]) -> list[Raw]:
        wanted = [*positions]
        live = await super().feed(session_id, wanted)
        return await self._or_archived(live, session_id, lambda snapshot: _rows(snapshot, map(feed_field, wanted)))

    async def turns(self, session_id: str, start: int, limit: int) -> list[Raw]:
        live, fields = (
            await super().turns(session_id, start, limit),
            map(turn_field, range(start + 1, start + limit + 1)),
        )
        return await self._or_archived(live, session_id, lambda snapshot: _rows(snapshot, fields))

    async def files(self, session_id: str, start: int, limit: int) -> list[Raw]:
        def files(snapshot: Snapshot) -> list[Raw]:
            return _rows(snapshot, (file_field(file.path) for file in snapshot.files[start : start + limit]))

        return await self._or_archived(await super().files(session_id, start, limit), session_id, files)

    async def action(self, session_id: str, call_id: str) -> Action | None:
        def action(snapshot: Snapshot) -> Action | None:
            found = snapshot.state().get(action_key(call_id), Action)
            return found if found and found.row is not None else None

        return await self._or_archived(await super().action(session_id, call_id), session_id, action)

    async def inspect(self, session_id: str, look: Callable[[SessionState], Value]) -> Value:
        if snapshot := await self._archived(session_id):
            return await asyncio.to_thread(look, snapshot.state())
        return await super().inspect(session_id, look)

    def export(self, session_id: str) -> Iterator[Event]:
        if not self.connection.blocking.hexists(self._keys.sessions, session_id):
            with self._archive.database.transaction() as sql:
                if snapshot := load(sql, session_id):
                    return events_of(session_id, snapshot.decoded_entries())
        return super().export(session_id)

    async def _or_archived(self, live: Value, session_id: str, read: Callable[[Snapshot], Value]) -> Value:
        if not live and (snapshot := await self._archived(session_id)):
            return await asyncio.to_thread(read, snapshot)
        return live

    async def _archived(self, session_id: str) -> Snapshot | None:
        is_live = await self._redis.hexists(self._keys.sessions, session_id)
        return None if is_live else await self._snapshots.get(session_id)


class _ArchiveLiveReader(LiveReader):
    """Gives an archived session as a snapshot, under a cursor that Redis does not know."""

    def __init__(self, connection: Connection, archive: Archive, snapshots: SnapshotCache) -> None:
        super().__init__(connection)
        self._archive, self._snapshots = archive, snapshots

    async def reply_to(self, session_id: str, cursor: str | None) -> Reply:
        reply, snapshot = await super().reply_to(session_id, cursor), None
        if reply.session is None:
            with suppress(ArchiveUnavailable):  # the viewer may be waiting for a new session, which needs no archive
                snapshot = await self._snapshots.get(session_id)
        if snapshot and reply.kind != "snapshot":
            reply = await super().reply_to(session_id, None)
        if reply.kind != "snapshot":
            return reply
        live_children = [row[1:] for row in reply.rows if row.startswith(b"c")]
        children = _by_start([*await _archived_children(self._archive, session_id), *live_children])
        rows = [row for row in reply.rows if not row.startswith(b"c")]
        rows += (b"c" + row for row in children[-SNAPSHOT["children"] :])
        if snapshot is None or reply.session is not None:
            return reply._replace(rows=rows)
        rows += await asyncio.to_thread(_newest_rows, snapshot)
        epoch = f"{reply.epoch}{zlib.crc32(b''.join([snapshot.json, *rows])):08x}"
        return reply._replace(epoch=epoch, session=snapshot.json, rows=rows)


async def _archived_children(archive: Archive, session_id: str) -> list[bytes]:
    """A live session is served without them while the archive is down."""
    try:
        return await archive.read(lambda sql: child_rows(sql, session_id), _BRIEFLY)
    except ArchiveUnavailable:
        return []


def _by_start(rows: list[bytes]) -> list[bytes]:
    """Sorts sessions' rows. Of two with one id, the later in the list stays."""
    by_id = {(child := _child(row)).id: (child.started or time.time(), child.id, row) for row in rows}
    return [row for *_, row in sorted(by_id.values())]


def _rows(snapshot: Snapshot, fields: Iterable[str]) -> list[Raw]:
    return [Raw(snapshot.rows[field]) for field in fields if field in snapshot.rows]


def _newest_rows(snapshot: Snapshot) -> list[bytes]:
    """Returns what live.lua gives of a session's own rows."""
    counts = snapshot.session.counts
    fields = [*map(feed_field, range(counts.feed)[-SNAPSHOT["feed"] :])]
    fields += map(turn_field, range(1, counts.turns + 1)[-SNAPSHOT["turns"] :])
    fields += (file_field(file.path) for file in snapshot.files[: SNAPSHOT["files"]])
    return [field[0].encode() + snapshot.rows[field] for field in fields]
