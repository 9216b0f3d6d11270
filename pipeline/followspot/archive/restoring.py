"""The worker's view of the archive: which sessions come back to Redis, and which may leave it."""

import asyncio
import logging
import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from redis.exceptions import RedisError

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.sessions import Archive, load, removal_times, versions
from followspot.errors import Unavailable
from followspot.fold.actions import Restated
from followspot.fold.session import Changes
from followspot.log.base import Log
from followspot.log.records import Record, pack
from followspot.store import codec
from followspot.store.commit import Commit, Word, Writer
from followspot.store.keys import ORIGIN_FIELD
from followspot.store.redis.connection import Connection
from followspot.store.snapshot import actions_in

logger = logging.getLogger(__name__)

_LOOK_UP_SECONDS = 1
_LOAD_SECONDS = 5
_AWAITED_EVERY = 1
_IMPORT_LULL = 1


class Past(NamedTuple):
    """What the archive knows of some sessions that Redis does not have."""

    archived: Collection[str]
    removed: dict[str, float]
    """When each was removed, for those that were."""


class Restorer:
    """Moves sessions between the archive and Redis for one worker. It blocks.

    While the archive cannot be read, a session begins anew in Redis, and the archiver joins the two later.
    """

    def __init__(self, archive: Archive, connection: Connection) -> None:
        self._database, self._redis, self._keys = archive.database, connection.blocking, connection.keys

    def past_of(self, session_ids: Sequence[str]) -> Past:
        """Leaves out those of the sessions that are in Redis."""
        reads = self._redis.pipeline(transaction=False).hmget(self._keys.partitions, session_ids)
        partitions, removing = reads.zmscore(self._keys.removing, session_ids).execute()
        absent = [session_id for session_id, found in zip(session_ids, partitions, strict=True) if found is None]
        waiting = {session_id: when for session_id, when in zip(session_ids, removing, strict=True) if when}
        if absent:
            with suppress(ArchiveUnavailable), self._database.transaction(seconds=_LOOK_UP_SECONDS) as sql:
                return Past(versions(sql, absent).keys() - waiting, removal_times(sql, absent) | waiting)
        return Past((), {})

    def restoring(self, session_id: str, partition: int, writers: Sequence[Writer]) -> Commit | None:
        """Returns the commit that puts an archived session back in Redis, or None if it cannot be read."""
        try:
            with self._database.transaction(seconds=_LOAD_SECONDS) as sql:
                snapshot = load(sql, session_id)
            if snapshot is None:
                return None
            decoded = snapshot.decoded_entries()
            restated = [Restated(action, None) for action in actions_in(decoded)]
            files = {file.path: file for file in snapshot.files}
            rows = snapshot.session, snapshot.feed(), snapshot.turns()
            changes = Changes(*rows, {**files}, None, restated=restated, has_ruled=True)
        except (ArchiveUnavailable, ValueError) as error:
            logger.warning("session %r goes on without its archived part for now: %s", session_id, error)
            return None
        keys, commit = self._keys, Commit(partition, snapshot.arrived, is_move=True)
        stored = zip(snapshot.entries, map(codec.compressed, snapshot.entries.values(), decoded), strict=True)
        entries: list[Word] = [word for pair in stored for word in pair]
        commit.add_many("HSET", keys.memory(session_id), entries)
        commit.add("HSET", keys.rows(session_id), ORIGIN_FIELD, snapshot.origin)
        commit.add("HSET", keys.partitions, session_id, partition)
        commit.add("ZADD", keys.arrivals, snapshot.arrived, session_id)
        for writer in writers:
            writer.write(commit, session_id, changes)
        return commit

    def add_removal(self, commit: Commit, session_id: str, when: float) -> None:
        """Makes the commit ask the archiver to remove all that had arrived of the session by then."""
        arrived = self._redis.zscore(self._keys.arrivals, session_id) or 0
        commit.add("ZADD", self._keys.removing, max(when, arrived), session_id)

    def is_archived(self, session_id: str) -> bool:
        """Whether Redis has nothing of the session that the archive should have and lacks. Raises Unavailable."""
        reads = self._redis.pipeline(transaction=False).zscore(self._keys.changed, session_id)
        revision, arrived = reads.zscore(self._keys.arrivals, session_id).execute()
        if self._database.damage:
            raise ArchiveUnavailable(self._database.damage)
        with self._database.transaction(seconds=_LOOK_UP_SECONDS) as sql:
            if version := versions(sql, [session_id]).get(session_id):
                return version.covers(revision)
            return removal_times(sql, [session_id]).get(session_id, -math.inf) >= (arrived or 0)


async def known_removals(archive: Archive, session_ids: Collection[str]) -> dict[str, float]:
    """Returns when each session was removed, for those that were. Following goes on while the archive is down."""

    def look_up() -> dict[str, float]:
        with suppress(ArchiveUnavailable), archive.database.transaction(seconds=_LOOK_UP_SECONDS) as sql:
            return removal_times(sql, session_ids)
        return {}

    return await asyncio.to_thread(look_up)  # the archive's own threads may all be busy with slow reads


async def restore_awaited(archive: Archive, connection: Connection, log: Log) -> None:
    """Brings back archived sessions that have a report to fold or a timer to set. Runs until it is cancelled."""
    redis, keys = connection.redis, connection.keys
    while True:
        await asyncio.sleep(_AWAITED_EVERY)
        with suppress(RedisError, Unavailable):  # others report that
            await _await_imported(connection)
            if awaited := [one.decode() for one in await redis.smembers(keys.awaited)]:
                archived = await archive.read(partial(versions, session_ids=awaited))
                partitions = await redis.hmget(keys.partitions, awaited)
                known = [
                    one for one, partition in zip(awaited, partitions, strict=True) if partition or one in archived
                ]
                if known:  # any record makes the worker restore its session, and look in its inbox
                    await log.append([packed for one in known for packed in pack(Record(one, time.time()))])


async def _await_imported(connection: Connection) -> None:
    """Lists imported running sessions as awaited, once no more come: until then the import needs cores and memory."""
    redis, keys = connection.redis, connection.keys
    imported = await redis.zrange(keys.imported_running, 0, -1, withscores=True)
    if imported and imported[-1][1] < time.time() - _IMPORT_LULL:
        session_ids = [session_id for session_id, _ in imported]
        await redis.pipeline().sadd(keys.awaited, *session_ids).zrem(keys.imported_running, *session_ids).execute()
