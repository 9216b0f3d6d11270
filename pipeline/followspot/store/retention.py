"""Removes whole idle sessions that are too old, or past the budget.

Every worker works out the same list, and removes the sessions of its own partitions under the fence.
It does not go through the log, so it can make room in a Redis that is too full to take a record.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec
from redis.exceptions import OutOfMemoryError

from followspot import limits
from followspot.store.keys import RELOAD
from followspot.store.redis.connection import Connection, script

logger = logging.getLogger(__name__)

Reason = Literal["age", "budget"]
Forgetters = Mapping[int, Callable[[str], None]]
"""For each partition of this worker, what removes a session from it."""

QUIET_FOR = 60
"""Seconds since its last event arrived before a session may go for the budget."""

_INTERVAL = 10
_DAY = 24 * 60 * 60
_MEASURED_AT_ONCE = 50
_LIVE = ("running", "waiting")


class Keep(msgspec.Struct, frozen=True):
    days: float
    mb: float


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
    """Blocks."""

    def __init__(self, connection: Connection, keep: Keep) -> None:
        self._redis, self._keys = connection.blocking, connection.keys
        self._age, self._budget = keep.days * _DAY, keep.mb * limits.MIB
        self._sizes: dict[str, int] = {}
        self._measured_up_to = 0.0
        self._sizes_of = self._redis.register_script(script("sizes"))
        self._round: Iterator[None] | None = None
        self._forgetters: Forgetters = {}
        self._unreported: Counter[Reason] = Counter()
        self._unlogged: Counter[Reason] = Counter()
        self._warned = False
        self.due = 0.0
        """When to call `sweep`. It stays in the past until the round is finished."""

    def sweep(self, now: float, forgetters: Forgetters, seconds: float = math.inf) -> SweepResult:
        """Goes on with the round in hand, or begins one. It stops after so many seconds, as it holds up the fold."""
        until, self._forgetters = time.monotonic() + seconds, forgetters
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
        aged = [one.decode() for one in self._redis.zrangebyscore(self._keys.arrivals, "-inf", now - self._age)]
        for session_id in aged:
            self._remove(session_id, "age", now, quiet_for=self._age)
            yield
        for session_id in self._past_budget(now, leaving=set(aged)):
            self._remove(session_id, "budget", now, quiet_for=QUIET_FOR)
            yield

    def _remove(self, session_id: str, reason: Reason, now: float, quiet_for: float) -> None:
        """The fold goes on between the steps of a round, so the session may have come back to life."""
        partition = self._redis.hget(self._keys.partitions, session_id)
        forget = None if partition is None else self._forgetters.get(int(partition))
        if forget is None or (self._redis.zscore(self._keys.arrivals, session_id) or 0) > now - quiet_for:
            return
        try:
            forget(session_id)
        except msgspec.DecodeError:  # one damaged session must not stop the worker
            logger.exception("cannot remove session %r, which is a bug to report", session_id)
            return
        self._sizes.pop(session_id, None)
        self._tally(reason, now)

    def _past_budget(self, now: float, leaving: set[str]) -> Iterator[str]:
        """The oldest idle sessions, until the rest fit. What has gone since it was measured has made room too."""
        if sum(self._sizes.values()) <= self._budget:
            self._warned = False
            return
        present = (one.decode() for one in self._redis.zrange(self._keys.activity, 0, -1))
        oldest_first = {one: self._sizes.get(one, 0) for one in present if one not in leaving}
        quiet = {one.decode() for one in self._redis.zrangebyscore(self._keys.arrivals, "-inf", now - QUIET_FOR)}
        excess = sum(oldest_first.values()) - self._budget
        for session_id, size in oldest_first.items():
            if excess > 0 and session_id in quiet and not self._is_live(session_id):
                excess -= size
                yield session_id
        if excess > 0 and not self._warned:
            logger.warning("live sessions alone take more than --keep-mb; none of them will be removed")
        self._warned = excess > 0

    def _is_live(self, session_id: str) -> bool:
        row = self._redis.hget(self._keys.sessions, session_id)
        return row is not None and msgspec.json.decode(row)["state"] in _LIVE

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
        with suppress(OutOfMemoryError):  # making room matters more than the tally
            self._redis.hincrby(self._keys.swept, f"by_{reason}")
            self._redis.hset(self._keys.swept, "last", now)


async def swept_so_far(connection: Connection) -> Swept:
    stored = await connection.redis.hgetall(connection.keys.swept)
    return msgspec.convert({name.decode(): value.decode() for name, value in stored.items()}, Swept, strict=False)
