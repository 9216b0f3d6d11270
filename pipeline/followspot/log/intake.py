"""The intake, through which every event enters the log."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from followspot import limits, metrics
from followspot.errors import Unavailable
from followspot.events import Event
from followspot.log.base import Backlog, Log
from followspot.log.records import Batch, Record, batch_of, pack, renewed
from followspot.masking import Masker
from followspot.store.redis.connection import as_unavailable

_BACKLOG_MEMORY = 256 * limits.MIB
_BACKLOG_GOOD_FOR = 0.25
_HISTORY_BACKLOG = 4
_HISTORY_PAUSE = 0.015
_HISTORY_TIMEOUT = 1.0
_PACKED_IN_PLACE = 1000
_BATCH_GOOD_FOR = 5


class Intake:
    """Masks events and appends them to the log. It refuses them while the workers are too far behind."""

    def __init__(self, log: Log, max_backlog: int, masker: Masker | None = None) -> None:
        self._log, self._max_backlog, self._masks = log, max_backlog, masker is not None
        self.pack = partial(batch_of, masker=masker)
        self._backlog, self._measured = Backlog(0), -_BACKLOG_GOOD_FOR
        self._trouble: Unavailable | None = None

    async def submit(self, events: Sequence[Event]) -> None:
        """Appends the events, and returns once they are durable, or raises Unavailable. It may change them."""
        if not events:
            return
        await self.check_room()
        is_quick = not self._masks and len(events) <= _PACKED_IN_PLACE
        await self._append(self.pack(events) if is_quick else await asyncio.to_thread(self.pack, events))

    async def submit_packed(self, batch: Batch) -> None:
        """Appends a packed batch. Timers run from its arrival, so one that waited out an outage is stamped anew."""
        await self.check_room()
        is_fresh = time.time() < batch.arrived + _BATCH_GOOD_FOR
        await self._append(batch if is_fresh else await asyncio.to_thread(renewed, batch))

    async def forget(self, session_ids: Sequence[str]) -> None:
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
        deadline = time.monotonic() + _HISTORY_TIMEOUT
        while time.monotonic() < deadline:
            try:
                if (await self.backlog()).records <= _HISTORY_BACKLOG:
                    return
            except Unavailable:
                return  # `submit` will say why
            await asyncio.sleep(_HISTORY_PAUSE)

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

    async def _append(self, batch: Batch) -> None:
        with as_unavailable():
            await self._log.append(batch.records)
        metrics.EVENTS_ACCEPTED.inc(batch.events)
