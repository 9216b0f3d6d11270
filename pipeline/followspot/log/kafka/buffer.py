"""A worker's buffer for one partition."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from followspot.log.base import START

_OVERHEAD = 2048  # what Faust keeps of each record until it is acked


class Held(NamedTuple):
    """A buffered record, with the function that acknowledges it to Faust."""

    offset: int
    payload: bytes | None
    """None if there is nothing in it to fold."""
    ack: Callable[[], object]

    @property
    def size(self) -> int:
        return len(self.payload or b"") + _OVERHEAD


class PartitionBuffer:
    """The records from the cursor on, with no gap. They stay until released, so a failed commit needs no new fetch."""

    def __init__(self, position: str) -> None:
        self.start = self.next = offset_of(position)
        """Every record from `start` to before `next` is held."""
        self.size = 0
        self.seeking = True
        """Faust may still hand over records from before the seek."""
        self.moved_at = time.monotonic()
        self._held: deque[Held] = deque()

    def covers(self, position: str) -> bool:
        return self.start <= offset_of(position) <= self.next

    def hold(self, record: Held) -> None:
        self._held.append(record)
        self.size += record.size
        self.next, self.seeking, self.moved_at = record.offset + 1, False, time.monotonic()

    def after(self, position: str, most_bytes: int) -> tuple[list[bytes], int]:
        """Returns the payloads from this position on, and the offset that follows them."""
        start, payloads = offset_of(position), list[bytes]()
        for record in self._held:
            if record.offset >= start and record.payload is not None:
                if most_bytes <= 0:
                    return payloads, record.offset
                payloads.append(record.payload)
                most_bytes -= record.size
        return payloads, self.next

    def release(self, position: str) -> None:
        if self.covers(position):
            self.start = offset_of(position)
            while self._held and self._held[0].offset < self.start:
                record = self._held.popleft()
                self.size -= record.size
                record.ack()


def offset_of(position: str) -> int:
    return 0 if position == START else int(position)
