"""One partition of the log, as the worker that folds it sees it. Every method blocks."""

import logging
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from redis.exceptions import RedisError

from followspot import limits
from followspot.archive.restoring import Restorer
from followspot.errors import BadRecord
from followspot.fold.settings import FoldSettings
from followspot.log.base import Segment
from followspot.log.records import Record, halves, unpack
from followspot.store.commit import Commit, Committer, Fenced, Writer
from followspot.store.dead_letters import note, set_aside
from followspot.store.inboxes import Inboxes
from followspot.store.redis.connection import Connection
from followspot.store.state_cache import StateCache
from followspot.store.timers import Timers
from followspot.worker.batch import CommitBuilder

logger = logging.getLogger(__name__)

_CACHE_BYTES = 24 * limits.MIB
_TRIMMED_BYTES = 23 * limits.MIB
"""Only a little is freed at a time, since the fold waits for that."""


@dataclass(slots=True)
class FoldCounts:
    """The counts from folding one segment."""

    events: int = 0
    set_aside: int = 0
    usd: float = 0
    first_arrival: float | None = None


class Partition:
    """A partition's cursor, states and timers. Once a method has raised they are out of date: make a new one."""

    def __init__(
        self,
        number: int,
        connection: Connection,
        settings: FoldSettings,
        writers: Sequence[Writer],
        restorer: Restorer | None = None,
    ) -> None:
        self.number, self._restorer = number, restorer
        self.committer = Committer(connection, number)
        self.states, self.timers = StateCache(connection), Timers(connection, number)
        self._keys, self._writers, self._inboxes = connection.keys, writers, Inboxes(connection)
        self._builder = CommitBuilder(
            number, connection.keys, self.states, self.timers, self._inboxes, settings, writers
        )
        self._counts = FoldCounts()

    def fold(self, segment: Segment, now: float, *, may_hold: bool = False) -> list[FoldCounts]:
        """Commits the segment, and the timers that are due.

        With `may_hold` the commit may be left to the next call, which folds its own records while Redis applies
        it, and returns the counts of both. Until then, call nothing else and leave the cached states alone: they
        are ahead of Redis.

        Behind the log's end, the time is that of the records: a call whose result is waiting in
        the backlog is not stuck.
        """
        held, self._counts = [self._counts] if self.committer.is_holding else [], FoldCounts()
        records = self._unpacked(segment.payloads)
        if segment.payloads or segment.end != self.committer.position:
            self._settle(self._with_their_past(records), segment.end)
        log_time = now if segment.caught_up else records[-1].arrived if records else -math.inf
        if log_time >= self.timers.earliest:
            self._fold_timers(log_time)
        if not may_hold:
            self.committer.flush()
        if records:
            self._counts.first_arrival = records[0].arrived
        return held if self.committer.is_holding else [*held, self._counts]

    def fold_reports(self, session_id: str) -> None:
        """Commits the oldest reports of the session's subagents."""
        reports = self._inboxes.read(session_id)
        try:
            commit = self._builder.build_reports(session_id, reports, time.time())
        except RedisError:
            raise
        except Exception as error:
            self.states.clear()
            commit = self._failed(session_id, error)
        self._inboxes.remove(commit, session_id, len(reports))
        self.committer.apply(commit)

    def forget(self, session_id: str, position: str | None = None, when: float = 0) -> None:
        """Deletes a session. What had arrived of it by `when` cannot bring it back."""
        commit = self._removal(session_id, is_move=False)
        if self._restorer:
            self._restorer.add_removal(commit, session_id, when)
        self.committer.apply(commit, position)
        self.states.drop(session_id)

    def evict(self, session_id: str) -> None:
        """Takes a session out of Redis. The caller has made sure that the archive has it."""
        self.committer.apply(self._removal(session_id, is_move=True))
        self.states.drop(session_id)

    def _fold_timers(self, now: float) -> None:
        self.committer.flush()
        self._settle([Record(session_id, now) for session_id in self.timers.due(now)], None)
        self.committer.flush()
        self.timers.find_earliest()

    def _removal(self, session_id: str, is_move: bool) -> Commit:
        self.committer.flush()
        commit = Commit(self.number, time.time(), is_move=is_move)
        for writer in self._writers:
            writer.forget(commit, session_id, self.states.of(session_id))
        self._inboxes.flag(commit, session_id)
        return commit

    def _with_their_past(self, records: list[Record]) -> list[Record]:
        """Restores the records' archived sessions. Leaves out records of what was removed, as a log read again has."""
        unknown = [*{record.session_id for record in records if not self.states.has_head(record.session_id)}]
        if not (self._restorer and unknown):
            return records
        archived, removed = self._restorer.past_of(unknown)
        records = [record for record in records if record.arrived > removed.get(record.session_id, -math.inf)]
        for session_id in {record.session_id for record in records}.intersection(archived):
            if commit := self._restorer.restoring(session_id, self.number, self._writers):
                self._inboxes.flag(commit, session_id)
                self.committer.apply(commit)
                self.states.drop(session_id)
        return records

    def _settle(self, records: list[Record], position: str | None) -> None:
        """Commits the records at once if it can, and else in halves, down to the one event that is at fault.

        The cursor moves only with the last half. Folding the first again leads to the same state.
        """
        try:
            if len(records) == 1 and records[0].forget:
                return self.forget(records[0].session_id, position, records[0].arrived)
            if not any(record.forget for record in records):
                return self._commit(records, position)
        except (RedisError, Fenced):
            raise
        except Exception as error:
            self.committer.flush()
            self.states.clear()
            if len(records) == 1 and len(records[0].events) <= 1:
                return self._give_up(records[0], error, position)
        parts = records if len(records) > 1 else list(halves(records[0]))
        self._settle(parts[: len(parts) // 2], None)
        return self._settle(parts[len(parts) // 2 :], position)

    def _commit(self, records: list[Record], position: str | None) -> None:
        commit = self._builder.build(records, meanwhile=self.committer.flushing())
        self.committer.hold(commit, position)
        self._counts.usd += commit.live_usd
        self._counts.events += sum(len(record.events) for record in records)

    def _unpacked(self, payloads: list[bytes]) -> list[Record]:
        records = []
        for payload in payloads:
            try:
                records.append(unpack(payload))
            except BadRecord as error:
                logger.warning("set aside a record of partition %d: %s", self.number, error)
                self.committer.apply(self._dead_letter(str(error), payload))
        return records

    def _give_up(self, record: Record, error: Exception, position: str | None) -> None:
        commit = self._failed(record.session_id, error)
        if not record.events:
            self.timers.set(commit, record.session_id, None)
        self.committer.apply(commit, position)

    def _failed(self, session_id: str, error: Exception) -> Commit:
        logger.error("set aside an event of session %r, which is a bug to report", session_id, exc_info=error)
        return self._dead_letter(f"the fold failed with {type(error).__name__}; the worker's log has the rest")

    def _dead_letter(self, reason: str, payload: bytes = b"") -> Commit:
        self._counts.set_aside += 1
        commit = Commit(self.number, time.time())
        origin = f"partition {self.number} of the log, after {self.committer.position or 'its start'}"
        set_aside(commit, self._keys, note(origin, reason, payload))
        return commit


def bound_caches(partitions: Collection[Partition]) -> None:
    """Trims the state caches once they are too large, and empties them if that frees too little."""
    caches = [partition.states for partition in partitions]
    if (size := sum(cache.size for cache in caches)) > _CACHE_BYTES:
        for cache in caches:
            cache.trim(cache.size * _TRIMMED_BYTES // size)
        if sum(cache.size for cache in caches) > _TRIMMED_BYTES:
            for cache in caches:
                cache.clear()
