"""What the worker and the intake need of a log. Any method may raise Unavailable or a Redis error."""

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
    records: int
    memory: int = 0
    """Bytes that they take, where the log lives in memory."""


class Log(Protocol):
    async def append(self, records: Sequence[Packed]) -> None:
        """Returns once they are durable. All records of a session go to one partition, in order."""

    async def backlog(self) -> Backlog:
        """What has been appended and not yet committed, over all partitions."""

    def assigned(self) -> Collection[int]:
        """The partitions that this process should fold now. Being wrong is safe: commits are fenced."""

    async def read(self, positions: Mapping[int, str], wait: float) -> list[Segment]:
        """What follows each position, which may be anywhere: the log keeps no place of its own.

        Waits at most `wait` seconds for a record. A partition that is known to have nothing more
        gives an empty stretch that is caught up; one of which nothing is known gives none.
        """

    async def release(self, segment: Segment) -> None:
        """The stretch and all before it are committed."""
