"""The inboxes through which a subagent's checks reach its parent, which another worker may be folding.

A report is added by the subagent's commit and removed by the parent's, so it is folded exactly once.
It waits for a parent that does not exist yet.
"""

from collections.abc import Collection, Sequence

import msgspec

from followspot.fold.facts import SubagentReport
from followspot.store.commit import Commit
from followspot.store.redis.connection import Connection, script

_READ_AT_ONCE = 64

_decode = msgspec.msgpack.Decoder(SubagentReport).decode


class Inboxes:
    """One list of reports for each session that has any."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._keys = connection, connection.keys

    async def unread(self) -> dict[str, int]:
        """The sessions that have reports to fold, each with its partition."""
        found = await self._connection.redis.hgetall(self._keys.unread)
        return {session_id.decode(): int(partition) for session_id, partition in found.items()}

    def read(self, session_id: str) -> list[SubagentReport]:
        """The oldest reports. It blocks."""
        return [*map(_decode, self._connection.blocking.lrange(self._keys.inbox(session_id), 0, _READ_AT_ONCE - 1))]

    def read_many(self, session_ids: Collection[str]) -> dict[str, list[SubagentReport]]:
        """All the reports of those sessions that have any. It blocks."""
        reads = self._connection.blocking.pipeline(transaction=False)
        for session_id in session_ids:
            reads.lrange(self._keys.inbox(session_id), 0, -1)
        found = zip(session_ids, reads.execute(), strict=True)
        return {session_id: [*map(_decode, reports)] for session_id, reports in found if reports}

    def add(self, commit: Commit, session_id: str, report: SubagentReport) -> None:
        commit.add("RPUSH", self._keys.inbox(session_id), msgspec.msgpack.encode(report))
        self.flag(commit, session_id)

    def add_now(self, session_id: str, report: SubagentReport) -> None:
        """Adds the report of a subagent that is not in Redis, and so has no commit. It blocks."""
        writes = self._connection.blocking.pipeline().rpush(
            self._keys.inbox(session_id), msgspec.msgpack.encode(report)
        )
        writes.sadd(self._keys.awaited, session_id).execute()

    def remove(self, commit: Commit, session_id: str, count: int) -> None:
        commit.add("LTRIM", self._keys.inbox(session_id), count, -1)
        self.flag(commit, session_id)

    def remove_now(self, session_id: str, reports: Sequence[SubagentReport]) -> None:
        """Removes reports that were folded into the archive. It blocks."""
        keys, encoded = self._keys, map(msgspec.msgpack.encode, reports)
        take = self._connection.blocking.register_script(script("take_reports"))
        take([keys.inbox(session_id), keys.partitions, keys.awaited], [session_id, *encoded])

    def flag(self, commit: Commit, session_id: str) -> None:
        """Brings `unread` and `awaited` up to date for the session. Call it when one enters or leaves Redis, too."""
        keys = self._keys
        commit.add("FLAG", keys.unread, keys.awaited, keys.partitions, keys.inbox(session_id), session_id)
