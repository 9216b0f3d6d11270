"""The log's records, and how events are packed into them. Part of the stored format."""

import secrets
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from followspot.errors import BadRecord
from followspot.events import OF_A_CALL, Event
from followspot.masking import Masker

OLD_AFTER = 10 * 60
"""An event that is this many seconds old when it arrives is history."""

# Records are small enough that a live session never waits long behind one of an import.
_EVENTS_PER_RECORD = 250
_RECORD_BYTES = 512 * 1024


class Record(msgspec.Struct, omit_defaults=True):
    """Events of one session that arrived together. With none, it only says that this time has come."""

    session_id: str
    arrived: float
    events: Sequence[Event] = ()
    forget: bool = False
    """Deletes the session. It goes through the log so that no event accepted before it can revive the session."""


class Packed(NamedTuple):
    """An encoded record, with the session id that chooses its partition."""

    session_id: str
    payload: bytes


_DECODER = msgspec.msgpack.Decoder(Record)


def pack(record: Record) -> Iterator[Packed]:
    """Encodes a record, split if it is large. Only one with a single event can be larger than 512 KiB."""
    if len(record.events) <= _EVENTS_PER_RECORD:
        payload = msgspec.msgpack.encode(record)
        if len(payload) <= _RECORD_BYTES or len(record.events) <= 1:
            yield Packed(record.session_id, payload)
            return
    for half in halves(record):
        yield from pack(half)


def unpack(payload: bytes) -> Record:
    try:
        return _DECODER.decode(payload)
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"not a record of followspot's log: {error}") from None


def halves(record: Record) -> tuple[Record, Record]:
    middle = len(record.events) // 2
    return (
        Record(record.session_id, record.arrived, record.events[:middle]),
        Record(record.session_id, record.arrived, record.events[middle:]),
    )


class Batch(NamedTuple):
    """The packed records of events that arrived together."""

    records: list[Packed]
    events: int
    arrived: float


def batch_of(events: Sequence[Event], masker: Masker | None) -> Batch:
    """Packs events by session."""
    arrived = time.time()
    sessions = by_session(events, arrived, masker)
    records = [packed for session_id, own in sessions.items() for packed in pack(Record(session_id, arrived, own))]
    return Batch(records, len(events), arrived)


def by_session(events: Sequence[Event], arrived: float, masker: Masker | None) -> dict[str, list[Event]]:
    """Readies events for the fold. It fills in their missing times and ids, marks old ones as backfill, and masks."""
    sessions: dict[str, list[Event]] = {}
    for event in events:
        if event.time is None:
            event.time = round(arrived, 3)
        elif event.time < arrived - OLD_AFTER:
            event.backfill = True
        if event.id is None and not isinstance(event, OF_A_CALL):
            event.id = secrets.token_hex(8)
        sessions.setdefault(event.session_id, []).append(masker.event(event) if masker else event)
    return sessions


def renewed(batch: Batch) -> Batch:
    """The same events, as if they arrived now."""
    return batch_of([event for packed in batch.records for event in unpack(packed.payload).events], masker=None)
