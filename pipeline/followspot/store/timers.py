"""The deadlines of a partition's sessions, such as when a call counts as stuck."""

import math

from followspot.store.commit import Commit
from followspot.store.redis.connection import Connection

_DUE_AT_ONCE = 500


class Timers:
    """One deadline a session, in a sorted set. Its methods block."""

    def __init__(self, connection: Connection, partition: int) -> None:
        self._redis, self._key = connection.blocking, connection.keys.timers(partition)
        self.earliest = math.inf
        """None is due before this."""
        self.find_earliest()

    def set(self, commit: Commit, session_id: str, deadline: float | None) -> None:
        if deadline is None:
            commit.gather("ZREM", self._key, session_id)
        else:
            commit.gather("ZADD", self._key, deadline, session_id)
            self.earliest = min(self.earliest, deadline)

    def due(self, now: float) -> list[str]:
        """The first sessions whose time has come."""
        return [one.decode() for one in self._redis.zrangebyscore(self._key, "-inf", now, start=0, num=_DUE_AT_ONCE)]

    def find_earliest(self) -> None:
        first = self._redis.zrange(self._key, 0, 0, withscores=True)
        self.earliest = float(first[0][1]) if first else math.inf
