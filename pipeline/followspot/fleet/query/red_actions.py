"""The red actions of a selection's sessions, newest first."""

from operator import attrgetter
from typing import NamedTuple

import msgspec

from followspot.archive.listing import Listing
from followspot.fleet.query.merging import merged_page
from followspot.fleet.query.selection import Selection
from followspot.fold.entries import Action
from followspot.fold.state import action_key
from followspot.rows import ActionRow
from followspot.store import codec
from followspot.store.keys import feed_field
from followspot.store.redis.connection import Connection
from followspot.store.summary import Summary
from followspot.store.terms import last_position, red_words

_STEP = 500

_action_row = msgspec.json.Decoder(ActionRow).decode


class RedAction(NamedTuple):
    """A red action, with its session."""

    time: float
    session: Summary
    row: ActionRow


async def read(connection: Connection, selection: Selection, phrase: str, start: int, limit: int) -> list[RedAction]:
    """The phrase, which is `plain`, must be in the action or in its session's names."""
    live = await _in_redis(connection, {one.id: one for one in selection.live()}, phrase, start + limit)

    def with_archived(listing: Listing) -> list[RedAction]:
        def fetch(start: int, limit: int) -> list[RedAction]:
            found = listing.red_actions(phrase, start, limit)
            sessions = {one.id: one for one in listing.summaries({session_id for _, session_id, _ in found})}
            return [RedAction(time, sessions[session_id], _action_row(row)) for time, session_id, row in found]

        return merged_page(live, fetch, start, limit, key=attrgetter("time"))

    merged = await selection.archived.read(with_archived)
    return live[start:] if merged is None else merged


async def _in_redis(connection: Connection, sessions: dict[str, Summary], phrase: str, most: int) -> list[RedAction]:
    redis, keys = connection.redis, connection.keys
    found: list[RedAction] = []
    at, step, search = 0, min(most, _STEP), _Search(connection, phrase)
    while len(found) < most and (members := await redis.zrevrange(keys.reds, at, at + step - 1, withscores=True)):
        allowed, pipeline = [], redis.pipeline(transaction=False)
        for member, time in members:
            position, session_id = member.decode().split(" ", 1)
            if session := sessions.get(session_id):
                allowed.append((time, session))
                pipeline.hget(keys.rows(session_id), feed_field(int(position)))
        stored = zip(allowed, await pipeline.execute(), strict=True)
        reds = [RedAction(time, session, _action_row(json)) for (time, session), json in stored if json]
        found += [red for red in reds if await search.finds(red)]
        at, step = at + step, _STEP
    return found[:most]


class _Search:
    """Looks for a phrase in red actions. An action is loaded whole only if its session's terms hold the phrase."""

    def __init__(self, connection: Connection, phrase: str) -> None:
        self._redis, self._keys, self._phrase = connection.redis, connection.keys, phrase
        self._in_terms: dict[str, bool] = {}

    async def finds(self, red: RedAction) -> bool:
        _, session, row = red
        if self._phrase in session.words or self._phrase in red_words(row):
            return True
        if session.id not in self._in_terms:
            lines = await self._redis.get(self._keys.terms(session.id)) or b""
            self._in_terms[session.id] = last_position(lines, self._phrase) is not None
        if row.kind != "terminal" or not self._in_terms[session.id]:
            return False
        stored = await self._redis.hget(self._keys.memory(session.id), action_key(row.id))
        action = codec.decode(stored) if stored else None
        return isinstance(action, Action) and self._phrase in red_words(row, action)
