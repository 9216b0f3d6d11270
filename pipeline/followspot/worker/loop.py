"""The worker's loop, one poll at a time: read, fold, commit, release. It is the same for both logs.

Redis's cursor is the only truth. Whenever something goes wrong, the loop drops all that it holds
of its partitions and reads the cursors again, which is right whether or not the last commit happened.

Under load a partition holds each commit until the next poll, and folds the next batch while Redis applies it.
"""

import asyncio
import time
from collections.abc import Iterable, Sequence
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
_SHORTEST_WAIT = 0.005
_HELD_FROM_RECORDS = 48
_CHORES_EVERY = 1.0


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
        self._checked = self._chores_due = 0.0
        self._failures = 0

    async def poll(self, wait: float = _TICK) -> Poll:
        """Folds what comes within `wait` seconds. It may be cancelled, or killed, at any point."""
        if self._failures:
            await asyncio.sleep(backoff(self._failures, longest=_LONGEST_PAUSE))
        poll = Poll()
        try:
            if self._holding():
                await self._advance(poll, wait=0)
            else:
                await self._do_chores(poll)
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

    async def _do_chores(self, poll: Poll) -> None:
        """Takes up partitions and runs retention. Both need Redis to be up to date."""
        self._chores_due = time.monotonic() + _CHORES_EVERY
        await self._take_up_partitions()
        poll.partitions = len(self._partitions)
        if time.time() >= self._retention.due:
            poll.retention = await self._sweep()

    async def _advance(self, poll: Poll, wait: float) -> None:
        partitions = self._partitions
        deadline = min([self._retention.due, *(partition.timers.earliest for partition in partitions.values())])
        cursors = {number: partition.committer.cursor.position for number, partition in partitions.items()}
        positions = {number: partition.committer.position for number, partition in partitions.items()}
        # Taken before the read: if this process is frozen after it, what came meanwhile is not taken for silence.
        now = time.time()
        segments = await self._log.read(positions, wait=wait and max(_SHORTEST_WAIT, min(wait, deadline - now)))
        work = {number: Segment(number, [], positions[number], caught_up=False) for number in self._holding()}
        for one in segments:
            if one.end != positions[one.partition] or partitions[one.partition].timers.earliest <= now:
                work[one.partition] = one
        if not work:
            return
        began, records = time.monotonic(), sum(len(one.payloads) for one in work.values())
        may_hold = len(partitions) == 1 and records >= _HELD_FROM_RECORDS and began < self._chores_due
        poll.tallies = await asyncio.to_thread(self._fold, work.values(), now, may_hold)
        poll.folding_seconds, poll.committed_at = time.monotonic() - began, time.time()
        for number in work:
            if partitions[number].committer.cursor.position != cursors[number]:
                await self._release(partitions[number])
        if not may_hold and all(segment.caught_up for segment in segments):
            await asyncio.sleep(began + _spacing(records) - time.monotonic())

    def _holding(self) -> list[int]:
        return [number for number, partition in self._partitions.items() if partition.committer.is_holding]

    async def _release(self, partition: Partition) -> None:
        await self._log.release(Segment(partition.number, [], partition.committer.cursor.position, caught_up=False))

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

    def _fold(self, segments: Iterable[Segment], now: float, may_hold: bool) -> list[FoldCounts]:
        tallies = []
        for one in segments:
            tallies += self._partitions[one.partition].fold(one, now, may_hold=may_hold)
        if not self._holding():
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
            if partition.committer.position:  # the last worker may have ended between its commit and its release
                await self._release(partition)

    async def _moved_partitions(self) -> set[int]:
        """Returns the partitions whose stored cursor has changed. So an idle worker notices that Redis went back."""
        stored = await self._connection.redis.hgetall(self._connection.keys.cursors)
        self._checked = time.monotonic()
        return {
            number
            for number, partition in self._partitions.items()
            if Cursor.parse(stored.get(str(number).encode())) != partition.committer.cursor
        }


def _spacing(records: int) -> float:
    """Returns the seconds to wait between commits, so that a burst of records shares one."""
    return min(_LONGEST_SPACING, max(0, records - 2) * _SPACING_PER_RECORD)
