"""A copy of the row of every session in Redis, kept up to date by reading only what has changed."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from itertools import takewhile
from operator import attrgetter
from typing import Generic, TypeVar

from followspot.store.keys import RELOAD
from followspot.store.redis.connection import Connection
from followspot.store.summary import FACETS, NEEDS_A_PERSON_FOR, Summary

Value = TypeVar("Value")


class SharedRead(Generic[Value]):
    """A read whose result serves all who ask at about the same time."""

    def __init__(self) -> None:
        self._reading = asyncio.Lock()
        self._began = -math.inf
        self._value: Value

    async def get(self, read: Callable[[], Awaitable[Value]], max_age: float) -> Value:
        """What a read gave that began at most `max_age` seconds ago. No two run at once."""
        asked = time.monotonic()
        async with self._reading:
            if self._began < asked - max_age:
                began = time.monotonic()
                self._value, self._began = await read(), began
            return self._value


_STEP = 250  # rows decoded between two turns of the event loop
_AGEING_INTERVAL = 60
_REVISIONS_A_SECOND = 1_000_000


class SessionCache:
    """The summaries of the sessions in Redis, by id."""

    def __init__(self, connection: Connection) -> None:
        self.entries: dict[str, Summary] = {}
        self.version = 0
        """Rises with every entry that is put or removed."""
        self.last_removal = 0
        self.membership = 0
        """Rises when a session comes or goes."""
        self._redis, self._keys = connection.redis, connection.keys
        self._versions: dict[str, int] = {}  # in the order of change
        self._epoch: str | None = None
        self._revision = 0
        self._aged = time.time()
        self._refreshing: SharedRead[None] = SharedRead()

    def changed_since(self, version: int) -> Iterator[Summary]:
        newer = takewhile(lambda pair: pair[1] > version, reversed(self._versions.items()))
        return (self.entries[session_id] for session_id, _ in newer)

    async def refresh(self, max_age: float) -> None:
        await self._refreshing.get(self._catch_up, max_age)

    def facets(self) -> dict[str, Counter[str]]:
        """Returns the values that filters can take, each with the number of sessions that have it."""
        entries = self.entries.values()
        counted = {name: Counter(filter(None, map(attrgetter(name), entries))) for name in FACETS}
        return counted | {"label": Counter(label for entry in entries for label in entry.labels)}

    async def _catch_up(self) -> None:
        """If it is cancelled, the next one reads the same changes again."""
        keys, reads = self._keys, self._redis.pipeline(transaction=False)
        reads.info("replication").get(keys.revision).hlen(keys.sessions)
        reads.zrangebyscore(keys.changed, f"({self._revision}", "+inf", withscores=True)
        replication, *answers = await reads.execute(raise_on_error=False)  # a hosted Redis may refuse INFO
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        stored_revision, count, changed = answers
        revision = int(stored_revision or 0)
        # The replication id changes whenever Redis starts, which is when it may have lost its last commits.
        epoch = replication.get("master_replid") if isinstance(replication, dict) else None
        if self._revision and (epoch != self._epoch or revision < self._revision):
            changed = await self._redis.zrange(keys.changed, 0, -1, withscores=True)
        await self._read_rows(changed)
        if count < len(self.entries) or any(session_id == RELOAD.encode() for session_id, _ in changed):
            self._keep_only({session_id.decode() for session_id in await self._redis.hkeys(keys.sessions)})
        self._epoch, self._revision = epoch, revision
        self._age()

    async def _read_rows(self, changed: list[tuple[bytes, float]]) -> None:
        for start in range(0, len(changed), _STEP):
            some = changed[start : start + _STEP]
            rows = await self._redis.hmget(self._keys.sessions, [session_id for session_id, _ in some])
            now = time.time()
            for row, (_, revision) in zip(rows, some, strict=True):
                if row:
                    self._put(Summary.of(row, revision / _REVISIONS_A_SECOND, now))

    def _put(self, entry: Summary) -> None:
        self.version += 1
        self.membership += entry.id not in self.entries
        self._versions.pop(entry.id, None)
        self.entries[entry.id], self._versions[entry.id] = entry, self.version

    def _keep_only(self, present: set[str]) -> None:
        for session_id in self.entries.keys() - present:
            del self.entries[session_id], self._versions[session_id]
            self.version = self.last_removal = self.version + 1
            self.membership += 1

    def _age(self) -> None:
        """A session stops needing a person with no event to say so."""
        now = time.time()
        if now - self._aged < _AGEING_INTERVAL:
            return
        self._aged = now
        for entry in [entry for entry in self.entries.values() if entry.urgency.needs_a_person]:
            if now - entry.active >= NEEDS_A_PERSON_FOR:
                self._put(Summary.of(entry.json, entry.active, now))
