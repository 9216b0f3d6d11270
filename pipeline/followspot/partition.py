"""One partition of the log, as the worker that folds it sees it. Every method blocks."""

import logging
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
from redis.exceptions import RedisError

from followspot import limits
from followspot.errors import BadRecord
from followspot.fold.memory import HEAD, Memory, keys_needed_by
from followspot.fold.rules import Rules
from followspot.fold.session import Fold
from followspot.fold.state import Head
from followspot.log.base import Stretch
from followspot.log.records import Record, halves, unpack
from followspot.store.commit import Commit, Committer, Cursor, Fenced, Writer
from followspot.store.connection import Connection
from followspot.store.keys import RELOAD
from followspot.store.memories import Memories
from followspot.store.set_aside import note, set_aside

logger = logging.getLogger(__name__)

_TIMERS_AT_ONCE = 500
_FETCH_ROUNDS = 2  # a file, and then its history
_CACHE_BYTES = 24 * limits.MIB


@dataclass(slots=True)
class Tally:
    """What folding one stretch came to."""

    events: int = 0
    set_aside: int = 0
    first_arrival: float | None = None


class _Folding(msgspec.Struct):
    """A session that has taken its events. All are finished together, so that they can share round trips."""

    session_id: str
    memory: Memory
    fold: Fold
    head_before: bytes
    has_events: bool


class Partition:
    """Once a method has raised, the object is out of step with Redis: make a new one."""

    def __init__(self, number: int, connection: Connection, rules: Rules, writers: Sequence[Writer]) -> None:
        self.number = number
        self.memories = Memories(connection)
        self._redis, self._keys = connection.blocking, connection.keys
        self._committer = Committer(connection)
        self._rules, self._writers = rules, writers
        self._tally = Tally()
        self.cursor = Cursor.parse(self._redis.hget(self._keys.cursors, number))
        self.deadline = self._first_deadline()
        """No timer is due before this."""

    def fold(self, stretch: Stretch, now: float) -> Tally:
        """Commits the stretch, and the timers that are due.

        Behind the log's end, the time is that of the records: a call whose result is waiting in
        the backlog is not stuck.
        """
        self._tally = Tally()
        records = self._unpacked(stretch.payloads)
        if stretch.payloads or stretch.end != self.cursor.position:
            self._settle(records, stretch.end)
        if records:
            self._tally.first_arrival = records[0].arrived
        log_time = now if stretch.caught_up else records[-1].arrived if records else -math.inf
        if log_time >= self.deadline:
            timers = self._keys.timers(self.number)
            due = self._redis.zrangebyscore(timers, "-inf", log_time, start=0, num=_TIMERS_AT_ONCE)
            self._settle([Record(session_id.decode(), log_time) for session_id in due], self.cursor.position)
            self.deadline = self._first_deadline()
        return self._tally

    def forget(self, session_id: str, position: str | None = None) -> None:
        commit = Commit(self.number, time.time())
        for writer in self._writers:
            writer.forget(commit, session_id, self.memories.of(session_id))
        self._apply(commit, position)
        self.memories.drop(session_id)

    def _settle(self, records: list[Record], position: str) -> None:
        """Commits the records at once if it can, and else in halves, down to the one event that is at fault.

        The cursor moves only with the last half. Folding the first again leads to the same state.
        """
        try:
            if len(records) == 1 and records[0].forget:
                return self.forget(records[0].session_id, position)
            if not any(record.forget for record in records):
                return self._commit(records, position)
        except (RedisError, Fenced):
            raise
        except Exception as error:
            self.memories.clear()
            if len(records) == 1 and len(records[0].events) <= 1:
                return self._give_up(records[0], error, position)
        parts = records if len(records) > 1 else list(halves(records[0]))
        self._settle(parts[: len(parts) // 2], self.cursor.position)
        return self._settle(parts[len(parts) // 2 :], position)

    def _commit(self, records: list[Record], position: str) -> None:
        by_session: dict[str, list[Record]] = {}
        for record in records:
            by_session.setdefault(record.session_id, []).append(record)
        self.memories.fetch(
            {
                session_id: keys_needed_by(event for record in own for event in record.events)
                for session_id, own in by_session.items()
            }
        )
        commit = Commit(self.number, max((record.arrived for record in records), default=0))
        folding = [one for session_id, own in by_session.items() if (one := self._begin(commit, session_id, own))]
        unfetched = [one for one in folding if one.memory.recall is not None]
        for _ in range(_FETCH_ROUNDS):
            fetched = self.memories.fetch({one.session_id: one.fold.keys_to_finish() for one in unfetched})
            unfetched = [one for one in unfetched if one.session_id in fetched]
        for one in folding:
            self._finish(commit, one)
        self._apply(commit, position)
        self._tally.events += sum(len(record.events) for record in records)

    def _begin(self, commit: Commit, session_id: str, records: list[Record]) -> _Folding | None:
        """None for a timer whose session has gone."""
        keys, memory = self._keys, self.memories.of(session_id)
        head, has_events = memory.get(HEAD, Head), any(record.events for record in records)
        if head is None:
            if not has_events:
                self._set_timer(commit, session_id, None)
                return None
            commit.add("HSET", keys.partitions, session_id, self.number)
            commit.add("TOUCH", keys.revisions(session_id), RELOAD)  # for viewers of a deleted namesake
        head_before = msgspec.msgpack.encode(head)
        fold = Fold(session_id, memory, self._rules)
        for record in records:
            if record.events:
                fold.take(record.events, record.arrived)
            else:
                fold.pass_time(record.arrived)
        return _Folding(session_id, memory, fold, head_before, has_events)

    def _finish(self, commit: Commit, folding: _Folding) -> None:
        session_id, memory = folding.session_id, folding.memory
        changes = folding.fold.finish()
        changed = memory.take_changed()
        if len(changed) > 1 or msgspec.msgpack.encode(changed[HEAD]) != folding.head_before:
            self.memories.save(commit, session_id, changed)
            for writer in self._writers:
                writer.write(commit, session_id, changes)
            if folding.has_events:
                commit.gather("ZADD", self._keys.arrivals, commit.time, session_id)
        self._set_timer(commit, session_id, changes.deadline)

    def _set_timer(self, commit: Commit, session_id: str, deadline: float | None) -> None:
        if deadline is None:
            commit.gather("ZREM", self._keys.timers(self.number), session_id)
        else:
            commit.gather("ZADD", self._keys.timers(self.number), deadline, session_id)
            self.deadline = min(self.deadline, deadline)

    def _first_deadline(self) -> float:
        first = self._redis.zrange(self._keys.timers(self.number), 0, 0, withscores=True)
        return float(first[0][1]) if first else math.inf

    def _unpacked(self, payloads: list[bytes]) -> list[Record]:
        records = []
        for payload in payloads:
            try:
                records.append(unpack(payload))
            except BadRecord as error:
                logger.warning("set aside a record of partition %d: %s", self.number, error)
                self._apply(self._setting_aside(str(error), payload), None)
        return records

    def _give_up(self, record: Record, error: Exception, position: str) -> None:
        logger.error("set aside an event of session %r, which is a bug to report", record.session_id, exc_info=error)
        commit = self._setting_aside(f"the fold failed with {type(error).__name__}; the worker's log has the rest")
        if not record.events:
            self._set_timer(commit, record.session_id, None)
        self._apply(commit, position)

    def _setting_aside(self, reason: str, payload: bytes = b"") -> Commit:
        self._tally.set_aside += 1
        commit = Commit(self.number, time.time())
        origin = f"partition {self.number} of the log, after {self.cursor.position or 'its start'}"
        set_aside(commit, self._keys, note(origin, reason, payload))
        return commit

    def _apply(self, commit: Commit, position: str | None) -> None:
        self.cursor = self._committer.apply(commit, self.cursor, self.cursor.position if position is None else position)


def bound_caches(partitions: Collection[Partition]) -> None:
    """Emptying them costs little: each batch has to ask Redis about its new calls anyway."""
    if sum(partition.memories.size for partition in partitions) > _CACHE_BYTES:
        for partition in partitions:
            partition.memories.clear()
