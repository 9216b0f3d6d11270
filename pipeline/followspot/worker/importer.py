"""Imports history straight into the archive. A pool of processes parses, folds and stores one file each.

Neither the log nor Redis holds any of it, so live sessions never wait behind an import. A file that has
new events, or whose session is live or was removed, is declined, and goes through the log.
"""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.folding import fold_onto
from followspot.archive.packing import pack
from followspot.archive.sessions import Version, Write, load, open_archive, removal_times, versions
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
            if removal_times(sql, sessions) or any(map(self._concerns_redis, sessions)):
                return None
        # Subagents come first, so that their reports wait for the parent and it is stored once, not once for each.
        for session_id, own in reversed(sessions.items()):
            waiting = self._inboxes.read(session_id)
            if self._extend(session_id, own, waiting) and waiting:
                self._inboxes.remove_now(session_id, waiting)
        return step

    def _concerns_redis(self, session_id: str) -> bool:
        """Whether the session is live, or was deleted: the log knows how to go on with those."""
        keys, reads = self._connection.keys, self._connection.blocking.pipeline(transaction=False)
        return any(reads.hexists(keys.partitions, session_id).hexists(keys.deleted, session_id).execute())

    def _extend(self, session_id: str, events: list[Event], reports: list[SubagentReport]) -> bool:
        """Folds these into the archive. Returns False if it lacks the session, and the events do not begin it."""
        while True:
            with self._archive.database.transaction() as sql:
                held, base = versions(sql, [session_id]).get(session_id), load(sql, session_id)
            if base is None and not events:
                return False
            if self._store(session_id, base or Snapshot(b"", 0, 0), held, events, reports):
                return True

    def _store(
        self, session_id: str, base: Snapshot, held: Version | None, events: list[Event], reports: list[SubagentReport]
    ) -> bool:
        """Returns False if another process has stored the session meanwhile."""
        now = time.time()
        snapshot, changes, entries = fold_onto(base, session_id, events, now, self._settings.fold, reports)
        if (snapshot.rows, snapshot.entries) == (base.rows, base.entries):
            return True
        if changes.report:  # before the session is stored, since a report that comes twice changes nothing
            self._deliver(changes.report)
        # With a new origin, a copy that has gone to Redis meanwhile is merged with this one and does not replace it.
        snapshot.arrived, snapshot.revision, snapshot.rows[ORIGIN_FIELD] = now, base.revision + 1, new_origin()
        if self._archive.store([Write(pack(snapshot, entries), held)]):
            return False
        if changes.deadline is not None:  # it is still running, and only a worker has timers
            self._connection.blocking.sadd(self._connection.keys.awaited, session_id)
        time_series.count_now(self._connection, time_series.increments_of(changes), now)
        self._connection.wake([session_id])
        return True

    def _deliver(self, report: SubagentReport) -> None:
        if self._concerns_redis(report.parent_id) or not self._extend(report.parent_id, [], [report]):
            self._inboxes.add_now(report.parent_id, report)


def _set_up(settings: ImportSettings) -> Callable[[ReadRequest], Step | None]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    return FileImport(settings)
