"""Muting. A muted session sends no new notices, and neither do its subagents.

A receiver still gets `resolved` for just the alerts that it got `firing` for.
"""

from collections.abc import Collection
from typing import Any

import msgspec

from followspot.alerts.keys import AlertKeys

_DEEPEST = 16


class _Session(msgspec.Struct):
    parent_id: str | None = None


async def muted_by(redis: Any, keys: AlertKeys, session_ids: Collection[str]) -> dict[str, list[str]]:
    """For each of these sessions that is muted, the sessions that mute it: itself, or those above it."""
    found: dict[str, list[str]] = {}
    reached = {one: one for one in session_ids} if await redis.exists(keys.muted) else {}
    for _ in range(_DEEPEST):  # senders name the parents, so there may be a cycle
        if not reached:
            break
        async with redis.pipeline(transaction=False) as reads:
            ancestors = [*reached.values()]
            muted, rows = await reads.smismember(keys.muted, ancestors).hmget(keys.sessions, ancestors).execute()
        parents = {}
        for (session_id, ancestor), is_muted, row in zip(reached.items(), muted, rows, strict=True):
            if is_muted:
                found.setdefault(session_id, []).append(ancestor)
            if row and (parent := msgspec.json.decode(row, type=_Session).parent_id):
                parents[session_id] = parent
        reached = parents
    return found
