"""The one loop over the log, the fold and the store. It is the same for both logs.

Redis's cursor is the only truth. Whenever something goes wrong, the worker drops all that it holds
of the partition and reads the cursor again, which is right whether or not the last commit happened.
"""

import asyncio
import logging
import time
from collections.abc import Sequence

from redis.exceptions import RedisError

from followspot import metrics
from followspot.errors import Unavailable
from followspot.fold.rules import Rules
from followspot.log.base import Log, Stretch
from followspot.partition import Partition, Tally, bound_caches
from followspot.relief import Relief
from followspot.store.commit import Cursor, Fenced, Writer
from followspot.store.connection import Connection, explain
from followspot.store.retention import Retention

logger = logging.getLogger(__name__)

_TICK = 1.0
_RETRY_PAUSE = 0.25
_SWEEP_SECONDS = 0.015
_SPACING_PER_RECORD = 0.004
_LONGEST_SPACING = 0.03


class Worker:
    def __init__(
        self,
        log: Log,
        connection: Connection,
        rules: Rules,
        writers: Sequence[Writer],
        retention: Retention,
        relief: Relief | None = None,
    ) -> None:
        self._log, self._connection = log, connection
        self._rules, self._writers, self._retention = rules, writers, retention
        self._relief = relief
        self._partitions: dict[int, Partition] = {}
        self._checked = 0.0
        self.trouble: str | None = None
        """Why it cannot commit just now."""

    async def run(self) -> None:
        """Until cancelled. It may be cancelled at any point, as it may be killed at any point."""
        while True:
            try:
                await self._turn()
            except (RedisError, Unavailable) as error:
                self._partitions.clear()
                if self.trouble is None:
                    logger.warning("folding has stopped, and will go on by itself: %s", explain(error))
                self.trouble = explain(error)
                await asyncio.sleep(_RETRY_PAUSE)
            except Fenced:
                self._partitions.clear()
                metrics.COMMITS_FENCED.inc()
                logger.info("a commit was fenced off; reading the cursors again")
            else:
                if self.trouble is not None:
                    logger.info("folding goes on")
                self.trouble = None

    async def _turn(self) -> None:
        await self._take_up_partitions()
        if time.time() >= self._retention.due:
            await self._sweep()
        timers = {number: partition.timers.earliest for number, partition in self._partitions.items()}
        deadline = min([self._retention.due, *timers.values()])
        positions = {number: partition.cursor.position for number, partition in self._partitions.items()}
        # Taken before the read: if this process is frozen after it, what came meanwhile is not taken for silence.
        now = time.time()
        stretches = await self._log.read(positions, wait=max(0.005, min(_TICK, deadline - now)))
        moved = [one for one in stretches if one.end != positions[one.partition]]
        due = [one for one in stretches if one not in moved and timers[one.partition] <= now]
        began = time.monotonic()
        if moved or due:
            _count(await self._fold(moved + due, now), time.monotonic() - began)
        if self._relief:
            await self._relief.review(time.monotonic() - began)
        for stretch in moved:
            await self._log.release(stretch)
        if moved and all(stretch.caught_up for stretch in stretches):
            await asyncio.sleep(began + _spacing(sum(len(stretch.payloads) for stretch in moved)) - time.monotonic())

    async def _sweep(self) -> None:
        forgetters = {number: partition.forget for number, partition in self._partitions.items()}
        await asyncio.to_thread(self._retention.sweep, time.time(), forgetters, _SWEEP_SECONDS)

    async def _fold(self, stretches: list[Stretch], now: float) -> list[Tally]:
        if self._relief and self._relief.is_ready:
            return [await self._relief.fold(self._partitions[one.partition], one, now) for one in stretches]
        return await asyncio.to_thread(self._fold_here, stretches, now)

    def _fold_here(self, stretches: list[Stretch], now: float) -> list[Tally]:
        tallies = [self._partitions[one.partition].fold(one, now) for one in stretches]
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
            partition = await asyncio.to_thread(Partition, number, self._connection, self._rules, self._writers)
            self._partitions[number] = partition
            if partition.cursor.position:  # the last worker may have ended between its commit and its release
                await self._log.release(Stretch(number, [], partition.cursor.position, caught_up=False))
        metrics.PARTITIONS.set(len(self._partitions))

    async def _moved_partitions(self) -> set[int]:
        """Without this an idle worker would not notice that Redis has gone back, since it commits nothing."""
        stored = await self._connection.redis.hgetall(self._connection.keys.cursors)
        self._checked = time.monotonic()
        return {
            number
            for number, partition in self._partitions.items()
            if Cursor.parse(stored.get(str(number).encode())) != partition.cursor
        }


def _count(tallies: list[Tally], seconds: float) -> None:
    metrics.COMMIT_TIME.observe(seconds)
    for tally in tallies:
        metrics.EVENTS_FOLDED.inc(tally.events)
        metrics.RECORDS_SET_ASIDE.inc(tally.set_aside)
        if tally.first_arrival is not None:
            metrics.LAG.observe(max(0, time.time() - tally.first_arrival))


def _spacing(records: int) -> float:
    """From one commit to the next. Each has a cost of its own, which records that come thick and fast should share."""
    return min(_LONGEST_SPACING, max(0, records - 2) * _SPACING_PER_RECORD)
