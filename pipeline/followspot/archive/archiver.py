"""Copies sessions from Redis to the archive, and carries out deletions and retention there.

It follows Redis's index of changes and compares revisions with the archive's, so it keeps no state that a
crash could lose. The fold never waits for it.
"""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import msgspec
from redis.exceptions import OutOfMemoryError, RedisError

from followspot import metrics
from followspot.archive.database import ArchiveUnavailable
from followspot.archive.folding import goes_on_from, joined
from followspot.archive.packing import pack
from followspot.archive.sessions import Archive, Version, Write, load, versions
from followspot.fold.settings import FoldSettings
from followspot.store.inboxes import Inboxes
from followspot.store.keys import RELOAD
from followspot.store.redis.connection import Connection, script
from followspot.store.retention import Keep, count_removals
from followspot.store.snapshot import Snapshot, read_snapshot
from followspot.store.wakeups import Wakeups

logger = logging.getLogger(__name__)

_QUIET_AT_REST = 2
_QUIET_WHILE_RUNNING = 60
"""Seconds without a change before a session is archived. Each time, all of it is written again."""
_PAUSE = 0.2
_ROUND_SECONDS = 0.5
_SESSIONS_AT_ONCE = 50
_IDLE_SECONDS = 10
_RECHECK_EVERY = 60
"""All of Redis is compared again, in case the archive was replaced or this worker was given more partitions."""
_LAST_ROUND_SECONDS = 6
_TROUBLE_LASTS = 3 * _IDLE_SECONDS


class _State(msgspec.Struct):
    state: str


class Archiver:
    """Archives the sessions of this worker's partitions."""

    def __init__(
        self,
        archive: Archive,
        connection: Connection,
        keep: Keep,
        settings: FoldSettings,
        partitions: Callable[[], Collection[int]],
    ) -> None:
        self._archive, self._connection, self._keep, self._settings = archive, connection, keep, settings
        self._redis, self._keys, self._partitions = connection.blocking, connection.keys, partitions
        self._deletions_done = self._redis.register_script(script("remove_unchanged"))
        self._inboxes = Inboxes(connection)
        self._due: dict[str, float] = {}
        """The sessions that the archive may lack, each with when to archive it."""
        self._revision = 0.0
        self._rechecked = self._trimmed = -math.inf
        self._trouble: str | None = None
        self._working = threading.Lock()  # a round outlives the task that was cancelled in it

    async def run(self, wakeups: Wakeups) -> None:
        """Runs until it is cancelled."""
        with wakeups.watching() as changed:
            while True:
                changed.clear()
                began = time.monotonic()
                await self._round(_ROUND_SECONDS, due_by=began)
                # It shares a core with live work, so it rests as long as it has worked.
                await asyncio.sleep(1 if self._trouble else min(time.monotonic() - began, 2))
                wait = 0 if self._trouble else min(self._due.values(), default=math.inf) - time.monotonic()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(wait, _IDLE_SECONDS)):
                        await changed.wait()
                await asyncio.sleep(_PAUSE)  # the commit's viewers come first

    async def finish(self) -> None:
        """Archives all that is left, running or not. What there is no time for stays in Redis for the next start."""
        await self._round(_LAST_ROUND_SECONDS, due_by=math.inf)
        if self._due:
            logger.info("%d sessions will be archived after the next start", len(self._due))

    async def _round(self, seconds: float, due_by: float) -> None:
        partitions, until = set(self._partitions()), time.monotonic() + seconds
        with suppress(RedisError):  # the worker reports that
            try:
                await self._archive.in_thread(lambda: self.work(partitions, due_by, until))
            except ArchiveUnavailable as error:
                await self._report(str(error))
            else:
                await self._report(None)

    def work(self, partitions: Collection[int], due_by: float = math.inf, until: float = math.inf) -> None:
        """One round, which blocks. Both times are by the monotonic clock."""
        with self._working:
            self._note_changes()
            self._carry_out_deletions()
            due = [session_id for session_id, when in reversed(self._due.items()) if when <= due_by]
            for start in range(0, len(due), _SESSIONS_AT_ONCE):
                if time.monotonic() < until:
                    self._store(due[start : start + _SESSIONS_AT_ONCE], partitions, until)
            if self._trouble or time.monotonic() >= self._trimmed + _IDLE_SECONDS:
                self._trim()

    def _note_changes(self) -> None:
        now = time.monotonic()
        if now >= self._rechecked + _RECHECK_EVERY:
            others = (one.decode() for one in self._redis.zrange(self._keys.changed, 0, -1))
            self._due = {one: now for one in others if one != RELOAD} | self._due
            self._rechecked, self._revision = now, min(self._revision, int(self._redis.get(self._keys.revision) or 0))
        changed = self._redis.zrangebyscore(self._keys.changed, f"({self._revision:.0f}", "+inf", withscores=True)
        session_ids = [member.decode() for member, _ in changed]
        for start in range(0, len(session_ids), 10 * _SESSIONS_AT_ONCE):
            some = session_ids[start : start + 10 * _SESSIONS_AT_ONCE]
            for session_id, row in zip(some, self._redis.hmget(self._keys.sessions, some), strict=True):
                if row:
                    is_running = msgspec.json.decode(row, type=_State).state == "running"
                    self._due[session_id] = now + (_QUIET_WHILE_RUNNING if is_running else _QUIET_AT_REST)
        if changed:
            self._revision = changed[-1][1]

    def _store(self, session_ids: list[str], partitions: Collection[int], until: float) -> None:
        reads = self._redis.pipeline(transaction=False).hmget(self._keys.partitions, session_ids)
        places, revisions = reads.zmscore(self._keys.changed, session_ids).execute()
        with self._archive.database.transaction() as sql:
            held = versions(sql, session_ids)
        writes, done = [], set()
        for session_id, partition, revision in zip(session_ids, places, revisions, strict=True):
            version = held.get(session_id)
            if partition is not None and int(partition) in partitions and not (version and version.covers(revision)):
                if time.monotonic() >= until:
                    break
                writes += self._write_of(session_id, version)
            elif version and revision and version.revision > revision:  # Redis has gone back to an older copy
                self._mark_incomplete(session_id)
            done.add(session_id)
        if writes:
            # A session that was deleted and has begun anew must not be merged with what was deleted.
            self._carry_out_deletions()
            done -= self._archive.store(writes)
        for session_id in done:
            del self._due[session_id]
        if not self._due:
            self._due = {}  # an emptied dict keeps its size

    def _write_of(self, session_id: str, held: Version | None) -> list[Write]:
        """Gives none for a session that changes while it is read: that change makes it due again."""
        snapshot, is_whole = read_snapshot(self._connection, session_id) or (None, False)
        if snapshot is None or not is_whole:
            return []
        try:
            return [Write(pack(self._with_its_past(snapshot) if held else snapshot), held)]
        except OutOfMemoryError:  # its report must wait, but the other sessions need not
            return []
        except (ArchiveUnavailable, RedisError):
            raise
        except Exception:
            logger.exception("cannot archive session %r, which is a bug to report; it stays in Redis", session_id)
            return []

    def _with_its_past(self, live: Snapshot) -> Snapshot:
        """Adds what only the archive's copy has, as when the session went on while the archive was down."""
        session_id = live.session.id
        with self._archive.database.transaction() as sql:
            try:
                archived = load(sql, session_id)
            except ArchiveUnavailable as error:  # only this session is damaged, and Redis's copy is all that is left
                logger.warning("replacing the archived copy of session %r: %s", session_id, error)
                return live
        if archived is None or goes_on_from(live, archived):
            self._redis.srem(self._keys.incomplete, session_id)
            return live
        whole, changes, _ = joined(live, archived, time.time(), self._settings)
        if changes.report and live.session.parent_id is None:  # Redis's copy knew of no parent to report to
            self._inboxes.add_now(changes.report.parent_id, changes.report)
        self._mark_incomplete(session_id)
        return whole

    def _mark_incomplete(self, session_id: str) -> None:
        with suppress(OutOfMemoryError):  # only archiving can make room
            self._redis.sadd(self._keys.incomplete, session_id)

    def _carry_out_deletions(self) -> None:
        if waiting := self._redis.zrange(self._keys.removing, 0, -1, withscores=True):
            times = {session_id.decode(): time for session_id, time in waiting}
            self._archive.remove(times)
            self._deletions_done([self._keys.removing], [word for pair in waiting for word in pair])
            self._connection.wake(times)

    def _trim(self) -> None:
        """Sessions that are in Redis are left to its retention, which removes them from both."""
        is_bounded = self._keep.days is not None or self._keep.archive_mb is not None
        in_redis = [one.decode() for one in self._redis.hkeys(self._keys.sessions)] if is_bounded else []
        for reason, session_ids in self._archive.trim(self._keep, time.time(), in_redis).items():
            metrics.SESSIONS_SWEPT.labels(reason).inc(len(session_ids))
            count_removals(self._connection, reason, len(session_ids), time.time())
            self._connection.wake(session_ids)
            flag = "--keep-days" if reason == "age" else "--archive-mb"
            logger.info("removed %d archived session%s past %s", len(session_ids), "s" * (len(session_ids) > 1), flag)
        self._trimmed = time.monotonic()

    async def _report(self, trouble: str | None) -> None:
        """Trouble goes to Redis, since the gateway that shows it may be another process."""
        before, self._trouble = self._trouble, trouble
        metrics.ARCHIVE_FAILING.set(trouble is not None)
        if trouble:
            if not before:
                logger.warning("archiving has stopped, and sessions stay in Redis meanwhile: %s", trouble)
            await self._connection.redis.set(self._keys.archive_trouble, trouble, ex=_TROUBLE_LASTS)
        elif before:
            logger.info("archiving goes on")
            self._rechecked = -math.inf
            await self._connection.redis.delete(self._keys.archive_trouble)
