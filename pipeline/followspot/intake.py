"""The one way into the log. Here events get what they lack, and from here on nothing depends on the clock."""

import asyncio
import secrets
import time
from collections.abc import Sequence

from followspot import limits, metrics
from followspot.errors import Unavailable
from followspot.events import Event, ToolCall, ToolProgress, ToolResult
from followspot.log.base import Backlog, Log
from followspot.log.records import Packed, Record, pack
from followspot.masking import Masker
from followspot.store.connection import as_unavailable

OLD_AFTER = 10 * 60
"""An event that is this many seconds old when it arrives is history."""

_BACKLOG_MEMORY = 256 * limits.MIB
_BACKLOG_GOOD_FOR = 0.25
_HISTORY_BACKLOG = 4
_HISTORY_PAUSE = 0.015
_HISTORY_PATIENCE = 1.0
_PREPARED_IN_PLACE = 1000


class Intake:
    def __init__(self, log: Log, max_backlog: int, masker: Masker | None = None) -> None:
        self._log, self._max_backlog, self._masker = log, max_backlog, masker
        self._backlog, self._measured = Backlog(0), -_BACKLOG_GOOD_FOR

    async def submit(self, events: Sequence[Event]) -> None:
        """Returns once the events are durable, or raises Unavailable. It may change them."""
        if not events:
            return
        await self.check_room()
        if self._masker is None and len(events) <= _PREPARED_IN_PLACE:
            records = self._prepare(events, time.time())
        else:
            records = await asyncio.to_thread(self._prepare, events, time.time())
        with as_unavailable():
            await self._log.append(records)
        metrics.EVENTS_ACCEPTED.inc(len(events))

    async def forget(self, session_ids: Sequence[str]) -> None:
        records = (Record(session_id, time.time(), forget=True) for session_id in session_ids)
        with as_unavailable():
            await self._log.append([packed for record in records for packed in pack(record)])

    async def check_room(self) -> None:
        """Raises Unavailable if the workers are too far behind, or the log cannot be reached."""
        if time.monotonic() >= self._measured + _BACKLOG_GOOD_FOR:
            self._measured = time.monotonic()  # those who come meanwhile go by the last figure
            await self.backlog()
        if self._backlog.records >= self._max_backlog or self._backlog.memory >= _BACKLOG_MEMORY:
            raise Unavailable(f"the backlog is too long: {self._backlog.records} records wait for a worker", 2)

    async def wait_for_room(self) -> None:
        """History calls this before each batch, so that live events never queue behind much of it."""
        patient_until = time.monotonic() + _HISTORY_PATIENCE
        while time.monotonic() < patient_until:
            try:
                if (await self.backlog()).records <= _HISTORY_BACKLOG:
                    return
            except Unavailable:
                return  # `submit` will say why
            await asyncio.sleep(_HISTORY_PAUSE)

    async def backlog(self) -> Backlog:
        with as_unavailable():
            self._backlog = await self._log.backlog()
        self._measured = time.monotonic()
        metrics.BACKLOG.set(self._backlog.records)
        return self._backlog

    def _prepare(self, events: Sequence[Event], arrived: float) -> list[Packed]:
        by_session: dict[str, list[Event]] = {}
        for event in events:
            if event.time is None:
                event.time = round(arrived, 3)
            elif event.time < arrived - OLD_AFTER:
                event.backfill = True
            if event.id is None and not isinstance(event, ToolCall | ToolResult | ToolProgress):
                event.id = secrets.token_hex(8)
            by_session.setdefault(event.session_id, []).append(self._masker.event(event) if self._masker else event)
        return [packed for session_id, own in by_session.items() for packed in pack(Record(session_id, arrived, own))]
