"""The archived sessions: storing, loading and removing them one by one."""

import asyncio
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from followspot import limits
from followspot.archive.database import (
    ArchiveUnavailable,
    Database,
    Driver,
    Json,
    NewerArchive,
    SQLite,
    Transaction,
)
from followspot.archive.packing import Packed, key_of, positions_with, unpack_fields
from followspot.errors import FollowspotError
from followspot.store.retention import Keep, Reason
from followspot.store.snapshot import Snapshot

Value = TypeVar("Value")

_THREADS = 4
_READ_SECONDS = 10
_TRIMMED_AT_ONCE = 2000


class Version(NamedTuple):
    """Tells which copy of a session the archive holds."""

    revision: int
    origin: bytes

    def covers(self, revision: float | None) -> bool:
        """Whether it has all that Redis's copy had at this revision."""
        return self.revision >= (revision or 0)


class Write(NamedTuple):
    """A session to store, provided that the archive still holds the copy which it replaces."""

    packed: Packed
    replaces: Version | None = None


def open_archive(address: str) -> "Archive":
    """Returns the archive at a PostgreSQL URL or in a SQLite file. Nothing is opened until it is used."""
    if "://" not in address:
        return Archive(SQLite(Path(address)))
    if not address.startswith(("postgresql://", "postgres://")):
        raise FollowspotError("--archive must be a postgresql:// address, the path of a file, or none")
    if find_spec("psycopg") is None:
        raise FollowspotError('PostgreSQL needs the postgres extra: in a clone, pip install ".[postgres]"')
    from followspot.archive.postgres import Postgres

    return Archive(Postgres(address))


class Archive:
    """A database of sessions. All methods but `read` block, and any may raise ArchiveUnavailable."""

    def __init__(self, driver: Driver) -> None:
        self.database, self.address = Database(driver), driver.address
        # Its own threads, so that a slow archive cannot take those that the fold runs in.
        self._threads = ThreadPoolExecutor(_THREADS, "archive")

    async def read(self, query: Callable[[Transaction], Value], seconds: float = _READ_SECONDS) -> Value:
        """Runs a function in a read transaction, off the event loop."""

        def run() -> Value:
            with self.database.transaction(seconds=seconds) as sql:
                return query(sql)

        return await self.in_thread(run)

    async def in_thread(self, work: Callable[[], Value]) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def refuse_newer(self) -> None:
        """Raises NewerArchive. Other trouble may pass, so it does not stop the start."""
        try:
            with self.database.transaction(seconds=2):
                pass
        except ArchiveUnavailable as error:
            if isinstance(error.__cause__, NewerArchive):
                raise error.__cause__ from None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.database.close()

    def store(self, writes: Sequence[Write], *, all_or_none: bool = False) -> set[str]:
        """Stores the sessions durably. Returns the ids of those that another writer had changed, and that it left."""
        with self.database.transaction(writes=True) as sql:
            session_ids = [write.packed.id for write in writes]
            held, removed = versions(sql, session_ids), removal_times(sql, session_ids)
            overtaken = {packed.id for packed, replaces in writes if held.get(packed.id) != replaces}
            if overtaken and all_or_none:
                return overtaken
            for packed, _ in writes:
                if packed.id not in overtaken and packed.arrived > removed.get(packed.id, -math.inf):
                    sql.run("DELETE FROM sessions WHERE key = ?", key_of(packed.id))
                    for table, rows in packed.tables.items():
                        sql.insert(table, rows)
            sql.run("UPDATE archive SET version = version + 1")
        return overtaken

    def remove(self, times: Mapping[str, float]) -> None:
        """Removes what had arrived of each session by its time, and remembers that. It is safe to repeat.

        Their subagents go too, since a deletion could not name them if the archive was down.
        """
        subagents = "SELECT id FROM sessions WHERE parent = ? AND arrived <= ?"
        with self.database.transaction(writes=True) as sql:
            while times:
                _remove(sql, times)
                times = {
                    child.decode(): time
                    for parent, time in times.items()
                    for (child,) in sql.run(subagents, key_of(parent), time)
                    if child.decode() not in times
                }

    def trim(self, keep: Keep, now: float, spared: Collection[str]) -> dict[Reason, list[str]]:
        """Removes sessions that are too old, then the oldest past the budget. Returns their ids."""
        removed: dict[Reason, dict[str, float]] = {}
        select = f"SELECT id, arrived, bytes FROM sessions WHERE key NOT IN {self.database.driver.each}"
        with self.database.transaction(writes=True) as sql:
            if keep.seconds is not None:
                aged = sql.run(
                    f"{select} AND arrived < ? LIMIT ?", keys_of(spared), now - keep.seconds, _TRIMMED_AT_ONCE
                )
                removed["age"] = {session_id.decode(): arrived for session_id, arrived, _ in aged}
                _remove(sql, removed["age"])
            if keep.archive_mb is not None and (excess := size_of_all(sql)[1] - keep.archive_mb * limits.MIB) > 0:
                removed["budget"] = {}
                for one, arrived, size in sql.run(
                    f"{select} ORDER BY active LIMIT ?", keys_of(spared), _TRIMMED_AT_ONCE
                ):
                    if excess > 0:
                        removed["budget"][one.decode()], excess = arrived, excess - size
                _remove(sql, removed["budget"])
        return {reason: [*times] for reason, times in removed.items() if times}


def _remove(sql: Transaction, times: Mapping[str, float]) -> None:
    known = removal_times(sql, times)
    for session_id, time in times.items():
        if time > known.get(session_id, -math.inf):
            sql.run("DELETE FROM sessions WHERE key = ? AND arrived <= ?", key_of(session_id), time)
            sql.run("DELETE FROM removals WHERE key = ?", key_of(session_id))
            sql.insert("removals", [(key_of(session_id), time)])
    if times:
        sql.run("UPDATE archive SET version = version + 1")


def keys_of(session_ids: Iterable[str]) -> Json:
    """Returns the parameter for a driver's `each`."""
    return Json(msgspec.json.encode([*map(key_of, session_ids)]).decode())


def version_of_all(sql: Transaction) -> int:
    """Returns a number that rises with every write."""
    return int(sql.value("SELECT version FROM archive"))


def size_of_all(sql: Transaction) -> tuple[int, int]:
    """Returns the number of sessions, and their bytes."""
    ((sessions, size),) = sql.run("SELECT COUNT(*), COALESCE(SUM(bytes), 0) FROM sessions")
    return sessions, int(size)


def count_besides(sql: Transaction, session_ids: Iterable[str]) -> int:
    return int(sql.value(f"SELECT COUNT(*) FROM sessions WHERE key NOT IN {sql.driver.each}", keys_of(session_ids)))


def versions(sql: Transaction, session_ids: Collection[str]) -> dict[str, Version]:
    found = sql.run(f"SELECT id, revision, origin FROM sessions WHERE key IN {sql.driver.each}", keys_of(session_ids))
    return {session_id.decode(): Version(*version) for session_id, *version in found}


def up_to_date(sql: Transaction, revisions: Mapping[str, float | None]) -> set[str]:
    """Returns those of the sessions of which the archive has all that Redis had at the given revision."""
    return {one for one, version in versions(sql, revisions).items() if version.covers(revisions[one])}


def removal_times(sql: Transaction, session_ids: Collection[str]) -> dict[str, float]:
    times = dict(sql.run(f"SELECT key, time FROM removals WHERE key IN {sql.driver.each}", keys_of(session_ids)))
    return {session_id: times[key] for session_id in session_ids if (key := key_of(session_id)) in times}


def load(sql: Transaction, session_id: str, *, with_entries: bool = True) -> Snapshot | None:
    parts = "other_rows, entries" if with_entries else "other_rows"
    columns = f"session, arrived, revision, {parts}"
    found = sql.run(f"SELECT {columns} FROM sessions JOIN snapshots USING (key) WHERE key = ?", key_of(session_id))
    for json, arrived, revision, *packed in found:
        return Snapshot(json, arrived, revision, *map(unpack_fields, packed))
    return None


def session_row(sql: Transaction, session_id: str) -> bytes | None:
    """Returns the session's row as JSON."""
    json: bytes | None = sql.value("SELECT session FROM snapshots WHERE key = ?", key_of(session_id))
    return json


def child_rows(sql: Transaction, session_id: str) -> list[bytes]:
    """Returns the rows of a session's subagents as JSON, in the order of their start."""
    statement = "SELECT session FROM sessions JOIN snapshots USING (key) WHERE parent = ? ORDER BY started, id"
    return [json for (json,) in sql.run(statement, key_of(session_id))]


def with_text(sql: Transaction, session_ids: Collection[str], phrase: str, reads: bool) -> dict[str, set[int]]:
    """Returns the sessions whose text has the phrase, which must be case-folded, and the positions of those rows."""
    wanted, by_key = phrase.encode(), {key_of(session_id): session_id for session_id in session_ids}
    statement = f"SELECT key, text{', reads' * reads} FROM texts WHERE key IN {sql.driver.each}"
    found = sql.run(statement, keys_of(session_ids))
    rows = ((key, {at for text in texts for at in positions_with(text, wanted)}) for key, *texts in found)
    return {by_key[key]: positions for key, positions in rows if positions}
