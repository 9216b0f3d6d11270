"""The worker's loop, one poll at a time: read, fold, commit, release. It is the same for both logs.

Redis's cursor is the only truth. Whenever something goes wrong, the loop drops all that it holds
of its partitions and reads the cursors again, which is right whether or not the last commit happened.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from redis.exceptions import RedisError

from followspot.archive.restoring import Restorer
from followspot.errors import Unavailable
from followspot.fold.settings import FoldSettings
from followspot.log.base import Log, Segment
from followspot.store.commit import Cursor, Fenced, Writer
from followspot.store.inboxes import Inboxes
from followspot.store.redis.connection import Connection, explain
from followspot.store.retention import Retention, SweepResult
from followspot.util.retry import backoff
from followspot.worker.partition import FoldCounts, Partition, bound_caches

_TICK = 1.0
_LONGEST_PAUSE = 0.5
_SWEEP_SECONDS = 0.015
_SPACING_PER_RECORD = 0.004
_LONGEST_SPACING = 0.03


@dataclass(slots=True)
class Poll:
    """The outcome of one poll. The caller counts it in the metrics, since it may have run in a child process."""

    partitions: int | None = None
    tallies: Sequence[FoldCounts] = ()
    folding_seconds: float = 0
    committed_at: float = 0
    retention: SweepResult | None = None
    is_sweeping: bool = False
    """A round of retention is due, or under way."""
    was_fenced: bool = False
    trouble: str | None = None


class WorkerLoop:
    """Folds the partitions that the log assigns to this process, and runs retention between polls."""

    def __init__(
        self,
        log: Log,
        connection: Connection,
        settings: FoldSettings,
        writers: Sequence[Writer],
        retention: Retention,
        restorer: Restorer | None = None,
    ) -> None:
        self._log, self._connection, self._inboxes = log, connection, Inboxes(connection)
        self._retention = retention
        self._new_partition = partial(
            Partition, connection=connection, settings=settings, writers=writers, restorer=restorer
        )
        self._partitions: dict[int, Partition] = {}
        self._checked, self._failures = 0.0, 0

    async def poll(self, wait: float = _TICK) -> Poll:
        """Folds what comes within `wait` seconds. It may be cancelled, or killed, at any point."""
        if self._failures:
            await asyncio.sleep(backoff(self._failures, longest=_LONGEST_PAUSE))
        poll = Poll()
        try:
            await self._take_up_partitions()
            poll.partitions = len(self._partitions)
            if time.time() >= self._retention.due:
                poll.retention = await self._sweep()
            await self._advance(poll, 0 if await self._read_inboxes() else wait)
        except (RedisError, Unavailable) as error:
            self._partitions.clear()
            poll.trouble = explain(error)
        except Fenced:
            self._partitions.clear()
            poll.was_fenced = True
        self._failures = self._failures + 1 if poll.trouble else 0
        poll.is_sweeping = time.time() >= self._retention.due
        return poll

    def hand_over(self) -> None:
        """Drops all cached state, because another process takes over the loop."""
        self._partitions.clear()
        self._retention.end_round()

    async def _advance(self, poll: Poll, wait: float) -> None:
        timers = {number: partition.timers.earliest for number, partition in self._partitions.items()}
        deadline = min([self._retention.due, *timers.values()])
        positions = {number: partition.cursor.position for number, partition in self._partitions.items()}
        # Taken before the read: if this process is frozen after it, what came meanwhile is not taken for silence.
        now = time.time()
        segments = await self._log.read(positions, wait=max(0.005, min(wait, deadline - now)))
        moved = [one for one in segments if one.end != positions[one.partition]]
        due = [one for one in segments if one not in moved and timers[one.partition] <= now]
        began = time.monotonic()
        if moved or due:
            poll.tallies = await asyncio.to_thread(self._fold, moved + due, now)
            poll.folding_seconds, poll.committed_at = time.monotonic() - began, time.time()
        for segment in moved:
            await self._log.release(segment)
        if moved and all(segment.caught_up for segment in segments):
            await asyncio.sleep(began + _spacing(sum(len(segment.payloads) for segment in moved)) - time.monotonic())

    async def _read_inboxes(self) -> bool:
        """Folds what subagents have reported. True if there was any: it may have to be passed further up."""
        unread = {one: number for one, number in (await self._inboxes.unread()).items() if number in self._partitions}
        if unread:
            await asyncio.to_thread(self._fold_reports, unread)
        return bool(unread)

    def _fold_reports(self, partitions: dict[str, int]) -> None:
        for session_id, number in partitions.items():
            self._partitions[number].fold_reports(session_id)

    async def _sweep(self) -> SweepResult:
        return await asyncio.to_thread(self._retention.sweep, time.time(), dict(self._partitions), _SWEEP_SECONDS)

    def _fold(self, segments: list[Segment], now: float) -> list[FoldCounts]:
        tallies = [self._partitions[one.partition].fold(one, now) for one in segments]
        bound_caches(self._partitions.values())
        return tallies

    async def _take_up_partitions(self) -> None:
        assigned = set(self._log.assigned())
        stale = self._partitions.keys() - assigned
        if time.monotonic() >= self._checked + _TICK:
            stale |= await self._moved_partitions()
        for number in stale:
            del self._partitions[number]
        for number in assigned - self._partitions.keys():
            partition = await asyncio.to_thread(self._new_partition, number)
            self._partitions[number] = partition
            if partition.cursor.position:  # the last worker may have ended between its commit and its release
                await self._log.release(Segment(number, [], partition.cursor.position, caught_up=False))

    async def _moved_partitions(self) -> set[int]:
        """Returns the partitions whose stored cursor has changed. So an idle worker notices that Redis went back."""
        stored = await self._connection.redis.hgetall(self._connection.keys.cursors)
        self._checked = time.monotonic()
        return {
            number
            for number, partition in self._partitions.items()
            if Cursor.parse(stored.get(str(number).encode())) != partition.cursor
        }


def _spacing(records: int) -> float:
    """Returns the seconds to wait between commits, so that a burst of records shares one."""
    return min(_LONGEST_SPACING, max(0, records - 2) * _SPACING_PER_RECORD)
