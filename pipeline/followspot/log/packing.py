"""Events get what they lack, and become records. From here on nothing depends on the clock."""

import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from followspot.events import OF_A_CALL, Event
from followspot.log.records import Packed, Record, pack, unpack
from followspot.masking import Masker

OLD_AFTER = 10 * 60
"""An event that is this many seconds old when it arrives is history."""


class Batch(NamedTuple):
    records: list[Packed]
    events: int
    arrived: float


def batch_of(events: Sequence[Event], masker: Masker | None) -> Batch:
    """It may change the events."""
    arrived = time.time()
    by_session: dict[str, list[Event]] = {}
    for event in events:
        if event.time is None:
            event.time = round(arrived, 3)
        elif event.time < arrived - OLD_AFTER:
            event.backfill = True
        if event.id is None and not isinstance(event, OF_A_CALL):
            event.id = secrets.token_hex(8)
        by_session.setdefault(event.session_id, []).append(masker.event(event) if masker else event)
    records = [packed for session_id, own in by_session.items() for packed in pack(Record(session_id, arrived, own))]
    return Batch(records, len(events), arrived)


def renewed(batch: Batch) -> Batch:
    """The same events, as if they arrived now."""
    return batch_of([event for packed in batch.records for event in unpack(packed.payload).events], masker=None)
