"""Imports history straight into the archive. A pool of processes parses, folds and stores one file each.

Neither the log nor Redis holds any of it, so live sessions never wait behind an import. A file that has
new events, or whose session is live or was removed, is declined, and goes through the log.
"""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.folding import fold_onto
from followspot.archive.packing import pack
from followspot.archive.sessions import Write, load, open_archive, removal_times, versions
from followspot.errors import Unavailable
from followspot.events import Event
from followspot.fleet.index import time_series
from followspot.fold.facts import SubagentReport
from followspot.fold.settings import FoldSettings
from followspot.log.records import by_session
from followspot.masking import Masker
from followspot.sources.files.reader import Step
from followspot.sources.files.reader_cache import ReadRequest, read_whole
from followspot.sources.files.snapshots import Snapshots
from followspot.store.inboxes import Inboxes
from followspot.store.keys import ORIGIN_FIELD
from followspot.store.redis.connection import Connection, as_unavailable
from followspot.store.snapshot import Snapshot, new_origin
from followspot.util.child_process import Child, ChildLost
from followspot.util.retry import retry

logger = logging.getLogger(__name__)

Reports = Mapping[str, list[SubagentReport]]
"""By the parent that is to take them."""

_MOST_WORKERS = 4
_IDLE_SECONDS = 1
_NICENESS = 5
_RECENT = 7 * 24 * 60 * 60


@dataclass(frozen=True)
class ImportSettings:
    """All that a process of the pool needs. It must pickle."""

    archive: str
    redis: str
    fold: FoldSettings
    masker: Masker | None = None
    snapshots: Snapshots | None = None


class Importer:
    """The tailer's FileImporter. Its processes start when there is work, and end when there is none."""

    def __init__(self, settings: ImportSettings, cores: int) -> None:
        self.workers = min(cores, _MOST_WORKERS)
        self._idle: list[Child[ReadRequest, Step | None]] = [
            Child("archive-importer", partial(_set_up, settings)) for _ in range(self.workers)
        ]
        self._used = asyncio.Event()

    async def import_file(self, request: ReadRequest) -> Step | None:
        child = self._idle.pop()
        try:
            return await retry(partial(child.ask, request), report=None)
        except ChildLost as error:
            logger.warning("importing %s through the log, as its process was lost: %s", request.path, error)
            return None
        finally:
            self._idle.append(child)
            self._used.set()

    async def run(self) -> None:
        """Ends the processes that are no longer needed, and all when it is cancelled."""
        try:
            while await self._used.wait():
                self._used.clear()
                await asyncio.sleep(_IDLE_SECONDS)
                if not self._used.is_set():
                    await asyncio.gather(*(child.stop() for child in self._idle))
        finally:
            await asyncio.gather(*(child.stop() for child in self._idle))


class _Outcome(NamedTuple):
    """What folding some sessions has left to store."""

    writes: list[Write]
    increments: list[time_series.Increment]
    running: list[str]
    """The sessions that need a timer, which only a worker has."""


class FileImport:
    """The work of one process of the pool. Importing a file again changes nothing."""

    def __init__(self, settings: ImportSettings) -> None:
        self._settings = settings
        self._archive, self._connection = open_archive(settings.archive), Connection(settings.redis)
        self._inboxes = Inboxes(self._connection)

    def __call__(self, request: ReadRequest) -> Step | None:
        """Returns None to decline. While the archive is down it declines recent files, and older ones wait."""
        try:
            with as_unavailable():
                return self._import(request)
        except ArchiveUnavailable as error:
            if request.path.stat().st_mtime > time.time() - _RECENT:
                return None
            raise Unavailable(str(error), error.retry_after) from None

    def _import(self, request: ReadRequest) -> Step | None:
        step, now = read_whole(request, self._settings.snapshots), time.time()
        events, step.reading.events = step.reading.events, []
        if not all(event.backfill for event in events):  # it may have to alert
            return None
        sessions = by_session(events, now, self._settings.masker)
        with self._archive.database.transaction() as sql:
            if removal_times(sql, sessions) or self._concerns_redis(sessions):
                return None
        waiting = self._inboxes.read_many(sessions)
        self._extend(sessions, waiting)
        for session_id, reports in waiting.items():
            self._inboxes.remove_now(session_id, reports)
        return step

    def _concerns_redis(self, session_ids: Collection[str]) -> bool:
        """Whether any of the sessions is live, or was deleted: the log knows how to go on with those."""
        keys, reads = self._connection.keys, self._connection.blocking.pipeline(transaction=False)
        for session_id in session_ids:
            reads.hexists(keys.partitions, session_id).hexists(keys.deleted, session_id)
        return any(reads.execute())

    def _extend(self, sessions: dict[str, list[Event]], waiting: Reports) -> bool:
        """Folds these into the archive, all or none. Returns False if it lacks one that has no events."""
        while (outcome := self._fold(sessions, waiting)) is not None:
            if not outcome.writes or self._store(outcome):
                return True
        return False

    def _fold(self, sessions: dict[str, list[Event]], waiting: Reports) -> _Outcome | None:
        now, outcome = time.time(), _Outcome([], [], [])
        unfolded = {session_id: [*waiting.get(session_id, ())] for session_id in sessions}
        while unfolded:
            session_id, reports = unfolded.popitem()  # subagents come first, so that their parent is folded once
            with self._archive.database.transaction() as sql:
                held, base = versions(sql, [session_id]).get(session_id), load(sql, session_id) or Snapshot(b"", 0, 0)
            if held is None and not sessions[session_id]:
                return None
            snapshot, changes, entries = fold_onto(
                base, session_id, sessions[session_id], now, self._settings.fold, reports
            )
            if (snapshot.rows, snapshot.entries) == (base.rows, base.entries):
                continue
            if changes.report and changes.report.parent_id in unfolded:
                unfolded[changes.report.parent_id].append(changes.report)
            elif changes.report:  # before the session is stored, since a report that comes twice changes nothing
                self._deliver(changes.report)
            # With a new origin, a copy that has gone to Redis meanwhile is merged with this one, not put in its place.
            snapshot.arrived, snapshot.revision, snapshot.rows[ORIGIN_FIELD] = now, base.revision + 1, new_origin()
            outcome.writes.append(Write(pack(snapshot, entries), held))
            outcome.increments.extend(time_series.increments_of(changes))
            if changes.deadline is not None:
                outcome.running.append(session_id)
        return outcome

    def _store(self, outcome: _Outcome) -> bool:
        """Returns False, and stores nothing, if another process has stored one of the sessions meanwhile."""
        if self._archive.store(outcome.writes, all_or_none=True):
            return False
        connection, now = self._connection, time.time()
        if outcome.running:
            connection.blocking.zadd(connection.keys.imported_running, dict.fromkeys(outcome.running, now))
        time_series.count_now(connection, outcome.increments, now)
        connection.wake(write.packed.id for write in outcome.writes)
        return True

    def _deliver(self, report: SubagentReport) -> None:
        """Folds a report into its parent if only the archive has that, and else leaves it in the parent's inbox."""
        parent_id = report.parent_id
        if self._concerns_redis([parent_id]) or not self._extend({parent_id: []}, {parent_id: [report]}):
            self._inboxes.add_now(parent_id, report)


def _set_up(settings: ImportSettings) -> Callable[[ReadRequest], Step | None]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    return FileImport(settings)
