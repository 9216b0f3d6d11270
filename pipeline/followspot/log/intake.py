"""The intake, through which every event enters the log."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from functools import partial

from followspot import limits, metrics
from followspot.errors import Unavailable
from followspot.events import Event
from followspot.log.base import Backlog, Log
from followspot.log.deletions import Deletions
from followspot.log.records import Batch, Packed, Record, batch_of, pack, renewed
from followspot.masking import Masker
from followspot.store.redis.connection import as_unavailable

_BACKLOG_MEMORY = 256 * limits.MIB
_BACKLOG_GOOD_FOR = 0.25
_HISTORY_BACKLOG = 4
_HISTORY_PAUSE = 0.015
_HISTORY_TIMEOUT = 1.0
_PACKED_IN_PLACE = 1000
_BATCH_GOOD_FOR = 5
_PACED_FROM_EVENTS = 5000
_SLICE_BYTES = 96 * 1024
_SLICE_TIMEOUT = 5
_PACED_FOR = 45
"""Seconds. Proxies commonly wait 60 for an answer."""


class Intake:
    """Masks events and appends them to the log. It refuses them while the workers are too far behind."""

    def __init__(
        self, log: Log, max_backlog: int, masker: Masker | None = None, deletions: Deletions | None = None
    ) -> None:
        self._log, self._max_backlog, self._masks = log, max_backlog, masker is not None
        self._deletions = deletions
        self.pack = partial(batch_of, masker=masker)
        self._backlog, self._measured = Backlog(0), -_BACKLOG_GOOD_FOR
        self._trouble: Unavailable | None = None

    async def submit(self, events: Sequence[Event]) -> None:
        """Appends the events, and returns once they are durable, or raises Unavailable. It may change them."""
        if events:
            await self._append(await self._packed(events))

    async def submit_followed(self, events: Sequence[Event]) -> None:
        """As `submit`, for the events of followed files, which must not bring back a deleted session."""
        if events:
            await self._append(await self._without_deleted(await self._packed(events)))

    async def submit_packed(self, batch: Batch) -> None:
        """As `submit_followed`. Timers run from a batch's arrival, so one that waited out an outage is stamped anew."""
        await self.check_room()
        is_fresh = time.time() < batch.arrived + _BATCH_GOOD_FOR
        await self._append(await self._without_deleted(batch if is_fresh else await asyncio.to_thread(renewed, batch)))

    async def forget(self, session_ids: Sequence[str]) -> None:
        """Deletes sessions."""
        if self._deletions:
            await self._deletions.add(session_ids)
        records = (Record(session_id, time.time(), forget=True) for session_id in session_ids)
        with as_unavailable():
            await self._log.append([packed for record in records for packed in pack(record)])

    async def check_room(self) -> None:
        """Raises Unavailable if the workers are too far behind, or the log cannot be reached."""
        if time.monotonic() >= self._measured + _BACKLOG_GOOD_FOR:
            self._measured = time.monotonic()  # concurrent callers use the last measurement
            await self.backlog()
        if self._trouble:
            raise Unavailable(str(self._trouble), self._trouble.retry_after)
        if self._backlog.records >= self._max_backlog or self._backlog.memory >= _BACKLOG_MEMORY:
            raise Unavailable(f"the backlog is too long: {self._backlog.records} records wait for a worker", 2)

    async def wait_for_room(self) -> None:
        """Waits briefly for a short backlog. An import calls it, so that live events never queue far behind."""
        await self._drains_to(_HISTORY_BACKLOG, _HISTORY_TIMEOUT)

    async def backlog(self) -> Backlog:
        try:
            with as_unavailable():
                self._backlog = await self._log.backlog()
        except Unavailable as error:
            self._trouble = error
            raise
        self._measured, self._trouble = time.monotonic(), None
        metrics.BACKLOG.set(self._backlog.records)
        return self._backlog

    async def _packed(self, events: Sequence[Event]) -> Batch:
        await self.check_room()
        is_quick = not self._masks and len(events) <= _PACKED_IN_PLACE
        return self.pack(events) if is_quick else await asyncio.to_thread(self.pack, events)

    async def _without_deleted(self, batch: Batch) -> Batch:
        return await self._deletions.without_deleted(batch) if self._deletions else batch

    async def _append(self, batch: Batch) -> None:
        with as_unavailable():
            if batch.events >= _PACED_FROM_EVENTS:
                await self._append_paced(batch.records)
            elif batch.records:
                await self._log.append(batch.records)
        metrics.EVENTS_ACCEPTED.inc(batch.events)

    async def _append_paced(self, records: list[Packed]) -> None:
        """Appends a slice at a time, as fast as they are folded, so that other sessions' events fit in between."""
        usual, until = self._backlog.records + _HISTORY_BACKLOG, time.monotonic() + _PACED_FOR
        is_paced = True
        for some in _slices(records):
            is_paced = is_paced and time.monotonic() < until and await self._drains_to(usual, _SLICE_TIMEOUT)
            await self._log.append(some)

    async def _drains_to(self, records: int, seconds: float) -> bool:
        """Waits for the backlog to be this short, and returns whether it is."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                if (await self.backlog()).records <= records:
                    return True
            except Unavailable:
                return False  # the next append will say why
            await asyncio.sleep(_HISTORY_PAUSE)
        return False


def _slices(records: list[Packed]) -> Iterator[list[Packed]]:
    start = size = 0
    for end, record in enumerate(records, 1):
        size += len(record.payload)
        if size >= _SLICE_BYTES or end == len(records):
            yield records[start:end]
            start, size = end, 0
