"""What the log holds. Part of the stored format."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from followspot.errors import BadRecord
from followspot.events import Event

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
    session_id: str
    payload: bytes


_DECODER = msgspec.msgpack.Decoder(Record)


def pack(record: Record) -> Iterator[Packed]:
    """A large record comes out as several. Only one with a single event can be larger than 512 KiB."""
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
