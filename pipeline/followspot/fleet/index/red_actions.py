"""Every red action of every session, newest first."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from followspot.fleet.entries import Entry
from followspot.fleet.filters import Query
from followspot.fleet.terms import plain
from followspot.rows import ActionRow
from followspot.store.commit import Commit
from followspot.store.keys import Keys, feed_field
from followspot.store.redis.connection import Connection

_STEP = 500
_MOST_EXAMINED = 20_000

_action_row = msgspec.json.Decoder(ActionRow).decode


class RedAction(NamedTuple):
    session: Entry
    row: ActionRow


def index(commit: Commit, keys: Keys, session_id: str, row: ActionRow, *, is_red: bool) -> None:
    member = f"{row.position} {session_id}"
    if is_red:
        commit.gather("ZADD", keys.reds, min(row.time, commit.time), member)
    else:
        commit.gather("ZREM", keys.reds, member)


async def read(
    connection: Connection, sessions: Mapping[str, Entry], query: Query, start: int, limit: int
) -> tuple[list[RedAction], int | None]:
    """Also gives where in the index to go on, if there is more. A long search may stop short of `limit`."""
    redis, keys = connection.redis, connection.keys
    found: list[RedAction] = []
    at, step = start, min(limit + 1, _STEP)
    while at < start + _MOST_EXAMINED:
        members = await redis.zrevrange(keys.reds, at, at + step - 1)
        allowed, pipeline = [], redis.pipeline(transaction=False)
        for rank, member in enumerate(members, at):
            position, session_id = member.decode().split(" ", 1)
            session = sessions.get(session_id)
            if session and query.scope.allows(session) and query.standing.allows(session):
                allowed.append((rank, session))
                pipeline.hget(keys.rows(session_id), feed_field(int(position)))
        for (rank, session), row in zip(allowed, await pipeline.execute(), strict=True):
            if row and _mentions(action := RedAction(session, _action_row(row)), query.scope.phrase):
                if len(found) == limit:
                    return found, rank
                found.append(action)
        if len(members) < step:
            return found, None
        at, step = at + step, _STEP
    return found, at


def _mentions(action: RedAction, phrase: str) -> bool:
    session, row = action
    return phrase in session.words or any(phrase in plain(text) for text in (row.object, row.tool, row.error) if text)
