"""The log as one Redis stream, beside the state. It holds only what has not been committed."""

import math
from collections.abc import Collection, Mapping, Sequence

from followspot.log.base import Backlog, Segment
from followspot.log.records import Packed
from followspot.store.redis.connection import Connection, script
from followspot.util.batching import Batcher

_PARTITION = 0
_FIELD = b"r"
_SEGMENT_BYTES = 1536 * 1024
_MOST_RECORDS = 2048
"""Enough that a worker which falls behind meets several events of each session in one batch, which costs less."""
_MOST_APPENDS = 256
_PAUSE_BETWEEN_APPENDS = 0.02


class RedisStreamLog:
    """A `Log` with one partition."""

    def __init__(self, connection: Connection) -> None:
        self._redis = connection.redis
        self._key = connection.keys.log
        self._count = 1
        self._record_bytes = 0
        self._append = connection.redis.register_script(script("append"))
        self._appends = Batcher(self._append_all, _MOST_APPENDS, _PAUSE_BETWEEN_APPENDS)

    async def append(self, records: Sequence[Packed]) -> None:
        await self._appends.ask(records)

    async def _append_all(self, appends: Sequence[Sequence[Packed]]) -> list[None]:
        payloads = [record.payload for records in appends for record in records]
        await self._append([self._key], payloads)
        # Redis acknowledges the write that finds its disk full. It refuses the next command, even a PING.
        await self._redis.ping()
        self._record_bytes = sum(map(len, payloads)) // max(len(payloads), 1)
        return [None] * len(appends)

    async def backlog(self) -> Backlog:
        async with self._redis.pipeline(transaction=False) as both:
            both.xlen(self._key).memory_usage(self._key, samples=32)
            records, memory = await both.execute(raise_on_error=False)
        if isinstance(records, Exception):
            raise records
        if isinstance(memory, Exception):  # managed servers often refuse MEMORY
            memory = records * self._record_bytes
        return Backlog(records, memory if records else 0)

    def assigned(self) -> Collection[int]:
        return (_PARTITION,)

    async def read(self, positions: Mapping[int, str], wait: float) -> list[Segment]:
        position, count = positions[_PARTITION], self._count
        reply = await self._redis.xread({self._key: position or "0"}, count, block=math.ceil(wait * 1000) or None)
        entries = reply[0][1] if reply else []
        payloads = [fields.get(_FIELD, b"") for _, fields in entries]
        if payloads:
            position = entries[-1][0].decode()
            self._count = _fitting_count(payloads, asked=count)
        return [Segment(_PARTITION, payloads, position, caught_up=len(payloads) < count)]

    async def release(self, segment: Segment) -> None:
        milliseconds, sequence = segment.end.split("-")
        await self._redis.xtrim(self._key, minid=f"{milliseconds}-{int(sequence) + 1}", approximate=False)


def _fitting_count(payloads: list[bytes], asked: int) -> int:
    """How many records to ask for next, going by the sizes of these. XREAD cannot stop at a number of bytes."""
    fitting = _SEGMENT_BYTES * len(payloads) // (sum(map(len, payloads)) + 1)
    wanted = asked * 4 if len(payloads) == asked else max(len(payloads) * 4, 8)
    return max(2, min(fitting, wanted, _MOST_RECORDS))
