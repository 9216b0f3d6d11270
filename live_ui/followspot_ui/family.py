"""A session and its subagents at any depth, in the order in which a reader meets their actions."""

from typing import NamedTuple

import msgspec

from followspot.fold.views.marks import ACTION_MARKS
from followspot.rows import RED, ActionRef, ActionRow, SessionRow
from followspot.store.reader import Store
from followspot.util.text import clip, first_line

_RED_MARKS = frozenset(mark for (_, status), mark in ACTION_MARKS.items() if status in RED)
_SUBTASK_MARKS = frozenset(mark for (kind, _), mark in ACTION_MARKS.items() if kind == "subtask")

_action_row = msgspec.json.Decoder(ActionRow).decode


class Member(NamedTuple):
    """A session of the family."""

    session: SessionRow
    start: ActionRow | None
    """The action of its parent that started it, if that is known."""
    place: tuple[int, ...]
    """For each generation, the position of the starting action and a number among siblings."""


async def descendants(store: Store, session: SessionRow) -> list[Member]:
    """The session, and then all below it. A subagent whose start is unknown comes at the end of its parent."""
    members, seen = [Member(session, None, ())], {session.id}
    for parent, _, place in members:
        ids = [child_id for child_id in await store.children(parent.id) if child_id not in seen]
        seen.update(ids)
        children = [child for child_id in ids if (child := await store.session(child_id))]
        for number, (child, start) in enumerate(zip(children, await starts_of(store, children), strict=True)):
            members.append(Member(child, start, (*place, start.position if start else parent.counts.feed, number)))
    return members


async def starts_of(store: Store, siblings: list[SessionRow]) -> list[ActionRow | None]:
    """The action that started each. Either of the two may be the one that names the other."""
    if not siblings or (parent_id := siblings[0].parent_id) is None:
        return [None] * len(siblings)
    positions = _positions(await store.outline(parent_id), _SUBTASK_MARKS)
    subtasks = [_action_row(row) for row in await store.feed(parent_id, positions)]
    by_child = {row.child_id: row for row in subtasks}

    async def start_of(child: SessionRow) -> ActionRow | None:
        if child.id in by_child or child.parent_call_id is None:
            return by_child.get(child.id) or _only_one_asking(child.prompt, subtasks)
        action = await store.action(parent_id, child.parent_call_id)
        return action.row if action else None

    return [await start_of(child) for child in siblings]


def _only_one_asking(prompt: str | None, subtasks: list[ActionRow]) -> ActionRow | None:
    """Where neither names the other, as with Cline, a subagent is known by the task that it was given."""
    if not prompt:
        return None
    unlinked = (row for row in subtasks if row.child_id is None)
    asking = [row for row in unlinked if clip(first_line(row.object or ""), len(prompt)) == prompt]
    return asking[0] if len(asking) == 1 else None


async def next_red(store: Store, session: SessionRow, position: int, *, backwards: bool) -> ActionRef | None:
    """The red action after a position, or before it, in the session's whole family. It goes round at the ends."""
    members = await descendants(store, await _eldest(store, session))
    here = next((*place, position) for member, _, place in members if member.id == session.id)
    reds = [
        ((*place, at), member.id)
        for member, _, place in members
        if member.counts.red
        for at in _positions(await store.outline(member.id), _RED_MARKS)
    ]
    reds.sort(reverse=backwards)
    ahead = [red for red in reds if (red[0] < here if backwards else red[0] > here)]
    for place, session_id in (ahead or reds)[:1]:
        for row in await store.feed(session_id, place[-1:]):
            return ActionRef(session_id, _action_row(row).id)
    return None


async def _eldest(store: Store, session: SessionRow) -> SessionRow:
    """The topmost ancestor that lists its way down to the session."""
    seen = {session.id}
    while session.parent_id is not None and session.parent_id not in seen:
        parent = await store.session(session.parent_id)
        if parent is None or session.id not in await store.children(parent.id):
            break
        session = parent
        seen.add(session.id)
    return session


def _positions(outline: str, marks: frozenset[str]) -> list[int]:
    return [position for position, mark in enumerate(outline) if mark in marks]
