"""The framing of followspot's own records in the topic. Part of the stored format.

A payload too large for a broker's default limit is written as parts, and then an index of their
offsets. Only the index has a place in the order. So parts may lie among other producers' records,
those of a producer that died are never asked for, and a cursor stays one offset.
"""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

import msgspec

from followspot.errors import BadRecord

PART_BYTES = 512 * 1024
HEADER = "followspot"


class Kind(Enum):
    """What a record of followspot's holds, as its header says."""

    WHOLE = b"whole"
    PART = b"part"
    INDEX = b"index"

    @property
    def headers(self) -> list[tuple[str, bytes]]:
        return [(HEADER, self.value)]


class TopicRecord(NamedTuple):
    """A record read from a topic."""

    topic: str
    partition: int
    offset: int
    time: float | None
    kind: Kind | None
    """None for another program's record."""
    value: bytes


_KINDS = {kind.value: kind for kind in Kind}


def kind_of(headers: Iterable[tuple[str, bytes]]) -> Kind | None:
    return _KINDS.get(dict(headers).get(HEADER, b""))


def parts_of(payload: bytes) -> Iterable[bytes]:
    return (payload[start : start + PART_BYTES] for start in range(0, len(payload), PART_BYTES))


def index_of(offsets: list[int]) -> bytes:
    return msgspec.json.encode(offsets)


def offsets_in(index: bytes) -> list[int]:
    try:
        return msgspec.json.decode(index, type=list[int])
    except ValueError:
        raise BadRecord("not an index of a large record's parts") from None
