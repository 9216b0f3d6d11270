"""Dead letters: notes of records that could not be used, which the status route shows."""

import time
from collections.abc import Sequence

import msgspec

from followspot.masking import mask
from followspot.store.commit import Commit
from followspot.store.keys import Keys
from followspot.store.redis.connection import Connection

_KEPT = 1000
_SAMPLE_BYTES = 1024


class DeadLetter(msgspec.Struct):
    """Where an unusable record came from, and why it was refused."""

    time: float
    origin: str
    reason: str
    sample: str = ""
    """The beginning of a record that belongs to no session. A session's own stays out: it must go with the session."""


def note(origin: str, reason: str, payload: bytes = b"") -> DeadLetter:
    return DeadLetter(time.time(), origin, mask(reason[:500]), mask(payload[:_SAMPLE_BYTES].decode(errors="replace")))


def set_aside(commit: Commit, keys: Keys, record: DeadLetter) -> None:
    commit.add("LPUSH", keys.set_aside, msgspec.json.encode(record))
    commit.add("LTRIM", keys.set_aside, 0, _KEPT - 1)


async def set_aside_now(connection: Connection, records: Sequence[DeadLetter]) -> None:
    """Stores dead letters outside any commit, for those that the log itself finds."""
    key, newest = connection.keys.set_aside, map(msgspec.json.encode, records[-_KEPT:])
    async with connection.redis.pipeline(transaction=True) as together:
        await together.lpush(key, *newest).ltrim(key, 0, _KEPT - 1).execute()


async def newest_set_aside(connection: Connection, limit: int) -> list[DeadLetter]:
    stored = await connection.redis.lrange(connection.keys.set_aside, 0, limit - 1)
    return [msgspec.json.decode(one, type=DeadLetter) for one in stored]
