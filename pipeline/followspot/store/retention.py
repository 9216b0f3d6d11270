"""Takes whole idle sessions out of Redis: deletes those that are too old, and evicts those that need not be there.

With an archive, a session is evicted only once it is archived, and nothing is lost. Without one, eviction
happens only for the budget, and is deletion.

Every worker works out the same list, and removes the sessions of its own partitions under the fence.
It does not go through the log, so it can make room in a Redis that is too full to take a record.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, Protocol

import msgspec
from redis.exceptions import OutOfMemoryError

from followspot import limits
from followspot.errors import Unavailable
from followspot.fold.entries import Head
from followspot.fold.state import HEAD
from followspot.store import codec
from followspot.store.keys import RELOAD
from followspot.store.redis.connection import Connection, script
from followspot.store.summary import NEEDS_A_PERSON_FOR

logger = logging.getLogger(__name__)

Reason = Literal["age", "budget"]

QUIET_FOR = 60
"""Seconds since its last event arrived before a session may go for the budget, if there is no archive."""
EVICTED_AFTER = 30 * 60
"""Seconds since its last event before an archived session leaves Redis, whatever the budget."""

_QUIET_IF_ARCHIVED = 5
_INTERVAL = 10
_DAY = 24 * 60 * 60
_ALERTS_KEPT = 30 * _DAY
_MEASURED_AT_ONCE = 50


class Owner(Protocol):
    """The partition that a session belongs to."""

    def forget(self, session_id: str) -> None:
        """Deletes the session, from the archive too."""

    def evict(self, session_id: str) -> None:
        """Takes the session out of Redis only."""


class Keep(msgspec.Struct, frozen=True):
    """The limits on what is kept. None is no limit."""

    days: float | None
    mb: float
    archive_mb: float | None = None

    @property
    def seconds(self) -> float | None:
        return None if self.days is None else self.days * _DAY


class Swept(msgspec.Struct):
    """What retention has removed from this store so far."""

    by_age: int = 0
    by_budget: int = 0
    last: float | None = None


class SweepResult(NamedTuple):
    removed: Counter[Reason]
    """Since the last time."""
    stored_bytes: int | None
    """None until the round is finished."""


class Retention:
    """One worker's rounds over Redis. It blocks."""

    def __init__(self, connection: Connection, keep: Keep, is_archived: Callable[[str], bool] | None = None) -> None:
        """`is_archived` says whether the archive has all of a session, and may raise Unavailable."""
        self._connection, self._redis, self._keys = connection, connection.blocking, connection.keys
        self._age, self._budget = keep.seconds or math.inf, keep.mb * limits.MIB
        self._is_archived = is_archived
        self._with_alerts: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._measured_up_to = 0.0
        self._sizes_of = self._redis.register_script(script("sizes"))
        self._round: Iterator[None] | None = None
        self._owners: Mapping[int, Owner] = {}
        self._unreported: Counter[Reason] = Counter()
        self._unlogged: Counter[Reason] = Counter()
        self._warned = False
        self.due = 0.0
        """When to call `sweep`. It stays in the past until the round is finished."""

    def sweep(self, now: float, owners: Mapping[int, Owner], seconds: float = math.inf) -> SweepResult:
        """Goes on with the round in hand, or begins one. It stops after so many seconds, as it holds up the fold."""
        until, self._owners = time.monotonic() + seconds, owners
        steps, self._round = self._round or self._steps(now), None  # a round that raises is begun again
        for _ in steps:
            if time.monotonic() >= until:
                self._round = steps
                break
        else:
            self.end_round()
            self.due = now + _INTERVAL
        removed, self._unreported = self._unreported, Counter()
        return SweepResult(removed, None if self._round else sum(self._sizes.values()))

    def end_round(self) -> None:
        """Finished or not. The log gets one line for all that it removed."""
        self._round = None
        limits_of = {"age": f"--keep-days {self._age / _DAY:g}", "budget": f"--keep-mb {self._budget / limits.MIB:g}"}
        while self._unlogged:
            reason, count = self._unlogged.popitem()
            logger.info("removed %d idle session%s past %s", count, "" if count == 1 else "s", limits_of[reason])

    def _steps(self, now: float) -> Iterator[None]:
        yield from self._measure()
        aged = self._members(self._keys.arrivals, up_to=now - self._age)
        for session_id in aged:
            self._remove(session_id, "age", now, quiet_for=self._age)
            yield
        quiet_for = _QUIET_IF_ARCHIVED if self._is_archived else QUIET_FOR
        with suppress(Unavailable):  # the archiver reports that, and nothing may go meanwhile
            for session_id in self._past_budget(now, leaving=set(aged)):
                self._remove(session_id, "budget", now, quiet_for)
                yield
            if self._is_archived:
                yield from self._evict_idle(now)

    def _remove(self, session_id: str, reason: Reason, now: float, quiet_for: float) -> None:
        """The fold goes on between the steps of a round, so the session may have come back to life."""
        partition = self._redis.hget(self._keys.partitions, session_id)
        owner = None if partition is None else self._owners.get(int(partition))
        if owner is None or (self._redis.zscore(self._keys.arrivals, session_id) or 0) > now - quiet_for:
            return
        try:
            if reason == "age" or self._is_archived is None:
                owner.forget(session_id)
                self._tally(reason, now)
            elif self._is_archived(session_id):
                owner.evict(session_id)
            else:
                return
        except msgspec.DecodeError:  # one damaged session must not stop the worker
            logger.exception("cannot remove session %r, which is a bug to report", session_id)
            return
        self._sizes.pop(session_id, None)

    def _past_budget(self, now: float, leaving: set[str]) -> Iterator[str]:
        """Yields the idle sessions that were active longest ago, until the rest fit.

        One that cannot go yet, such as history that has only just arrived, counts all the same: a later round
        takes it, and no newer session goes in its place.
        """
        if sum(self._sizes.values()) <= self._budget:
            self._warned = False
            return
        present = self._members(self._keys.activity)
        oldest_first = {one: self._sizes.get(one, 0) for one in present if one not in leaving}
        excess = sum(oldest_first.values()) - self._budget
        for session_id, size in oldest_first.items():
            if excess > 0 and not self._is_live(session_id, now):
                excess -= size
                yield session_id
        if excess > 0 and not self._warned:
            logger.warning("live sessions alone take more than --keep-mb; none of them will be removed")
        self._warned = excess > 0

    def _evict_idle(self, now: float) -> Iterator[None]:
        """Evicts the sessions that have been idle for a while, and sooner those of which the archive has more.

        Alerts are not archived, so a session that has any stays for longer, as does one that waits for a timer.
        """
        idle = self._members(self._keys.activity, up_to=now - EVICTED_AFTER)
        incomplete = {one.decode() for one in self._redis.smembers(self._keys.incomplete)}
        may_lose_alerts = {
            *self._members(self._keys.arrivals, up_to=now - _ALERTS_KEPT),
            *incomplete.intersection(idle),
        }
        self._with_alerts = self._with_alerts.intersection(idle) - may_lose_alerts
        for session_id in (*incomplete.difference(idle), *idle):
            if session_id in self._with_alerts or (head := self._head(session_id)) is None:
                continue
            if head.alerts_fired and session_id not in may_lose_alerts:
                self._with_alerts.add(session_id)
            elif head.alerts_due is None and not self._is_live(session_id, now):
                self._remove(session_id, "budget", now, _QUIET_IF_ARCHIVED)
            yield

    def _is_live(self, session_id: str, now: float) -> bool:
        """A session that has waited for a person for a day is taken to be abandoned."""
        reads = self._redis.pipeline(transaction=False).hget(self._keys.sessions, session_id)
        row, active = reads.zscore(self._keys.activity, session_id).execute()
        state = row and msgspec.json.decode(row)["state"]
        return bool(state == "running" or (state == "waiting" and active > now - NEEDS_A_PERSON_FOR))

    def _head(self, session_id: str) -> Head | None:
        with suppress(msgspec.DecodeError):
            stored = self._redis.hget(self._keys.memory(session_id), HEAD)
            if stored and isinstance(head := codec.decode(stored), Head):
                return head
        return None

    def _members(self, key: str, up_to: float = math.inf) -> list[str]:
        return [member.decode() for member in self._redis.zrangebyscore(key, -math.inf, up_to)]

    def _measure(self) -> Iterator[None]:
        """Asks Redis for the size of each session that has changed since the last time."""
        changed = self._redis.zrangebyscore(self._keys.changed, f"({self._measured_up_to:.0f}", "+inf", withscores=True)
        session_ids = [member.decode() for member, _ in changed]
        if RELOAD in session_ids:
            session_ids.remove(RELOAD)
            present = {member.decode() for member in self._redis.hkeys(self._keys.sessions)}
            self._sizes = {session_id: size for session_id, size in self._sizes.items() if session_id in present}
        for start in range(0, len(session_ids), _MEASURED_AT_ONCE):
            some = session_ids[start : start + _MEASURED_AT_ONCE]
            self._sizes.update(zip(some, self._sizes_of(self._keys.of_session(""), some), strict=True))
            yield
        if changed:
            self._measured_up_to = changed[-1][1]

    def _tally(self, reason: Reason, now: float) -> None:
        self._unreported[reason] += 1
        self._unlogged[reason] += 1
        count_removals(self._connection, reason, 1, now)


def count_removals(connection: Connection, reason: Reason, sessions: int, now: float) -> None:
    with suppress(OutOfMemoryError):  # making room matters more than the tally
        connection.blocking.hincrby(connection.keys.swept, f"by_{reason}", sessions)
        connection.blocking.hset(connection.keys.swept, "last", now)


async def swept_so_far(connection: Connection) -> Swept:
    stored = await connection.redis.hgetall(connection.keys.swept)
    return msgspec.convert({name.decode(): value.decode() for name, value in stored.items()}, Swept, strict=False)
