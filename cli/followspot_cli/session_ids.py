"""Finds the session that a person means by the beginning of its id."""

from collections.abc import Iterable

from followspot.errors import FollowspotError
from followspot.rows import SessionRow

_NAMED = 5


def by_prefix(prefix: str, sessions: Iterable[SessionRow]) -> SessionRow | None:
    """Finds the session. A whole id wins, and so does a parent over subagents whose ids begin with its own."""
    found = {session.id: session for session in sessions if session.id.startswith(prefix)}
    if prefix in found:
        return found[prefix]
    meant = [session for session in found.values() if session.parent_id not in found]
    if len(meant) > 1:
        ids = ", ".join([*(session.id for session in meant[:_NAMED]), *["…"] * (len(meant) > _NAMED)])
        raise FollowspotError(f"{len(meant)} sessions begin with {prefix}: {ids}")
    return next(iter(meant), None)
