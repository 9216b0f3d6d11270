"""Replayed sessions, grouped under their top-level sessions."""

from collections import defaultdict
from dataclasses import replace

from followspot.errors import FollowspotError
from followspot.fold.replay import Replay
from followspot_cli.session_ids import by_prefix
from followspot_ui.documents.whole import WholeSession


def families_in(replay: Replay, prefix: str | None) -> list[WholeSession]:
    """Each session whose parent is not in the replay, or only the one whose id begins so, with its subagents."""
    left = dict(replay.sessions)
    children: defaultdict[str | None, list[str]] = defaultdict(list)
    for row in (session.row for session in left.values()):
        children[row.parent_id if row.parent_id in left else None].append(row.id)

    def family(top: str) -> WholeSession:
        members = [left.pop(top)]
        for member in members:
            members += [left.pop(child) for child in children[member.row.id] if child in left]
        eldest, *subagents = (WholeSession.of(one.row, [*one.feed.values()], one.files(), one.state) for one in members)
        return replace(eldest, subagents=subagents)

    tops = [*children[None], *left]  # sessions that name each other as parents are under no top-level one
    if prefix:
        if (meant := by_prefix(prefix, (session.row for session in left.values()))) is None:
            raise FollowspotError(f"no session's id begins with {prefix}")
        tops = [meant.id]
    return [family(top) for top in tops if top in left]
