"""The `Log` protocol, which the Redis stream and Kafka both implement."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from followspot.log.records import Packed

START = ""
"""The position before a partition's first record."""


class Segment(NamedTuple):
    """Consecutive records of one partition."""

    partition: int
    payloads: list[bytes]
    end: str
    """The position from which to read on. It may have moved although there are no payloads."""
    caught_up: bool
    """The log had nothing after these, so the clock may fire timers."""


class Backlog(NamedTuple):
    """The records that have been appended and not yet committed."""

    records: int
    memory: int = 0
    """Bytes that they take, where the log lives in memory."""


class Log(Protocol):
    """An ordered, partitioned log of records. Any method may raise Unavailable or a Redis error."""

    async def append(self, records: Sequence[Packed]) -> None:
        """Appends the records, and returns once they are durable. A session's go to one partition, in order."""

    async def backlog(self) -> Backlog:
        """What has been appended and not yet committed, over all partitions."""

    def assigned(self) -> Collection[int]:
        """The partitions that this process should fold now. Being wrong is safe: commits are fenced."""

    async def read(self, positions: Mapping[int, str], wait: float) -> list[Segment]:
        """Reads what follows each position. The log keeps no position of its own.

        Waits at most `wait` seconds for a record, which may be 0. A partition that is known to have nothing more
        gives an empty segment that is caught up; one of which nothing is known gives none.
        """

    async def release(self, segment: Segment) -> None:
        """Tells the log that the segment, and all before it, is committed."""
