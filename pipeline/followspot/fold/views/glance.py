"""What the fleet shows of a session's actions. It is in every live frame, so it is small and bounded."""

from collections.abc import Mapping

from followspot.fold.entries import Action, Head
from followspot.fold.state import SessionState, action_key
from followspot.fold.views.marks import mark_of
from followspot.rows import Doing
from followspot.tools.kinds import FILE_KINDS
from followspot.util.text import clip

_MARKS = 24
_OBJECT_LENGTH = 80


def update_glance(state: SessionState, head: Head, changed: Mapping[str, Action], actions_before: int) -> None:
    session = head.row
    if changed:
        total = session.counts.actions
        marks = [*session.marks, *" " * min(total - actions_before, _MARKS)][-_MARKS:]
        for action in changed.values():
            if action.row is not None and total - action.number <= _MARKS:
                marks[action.number - total] = mark_of(action.row)
        session.marks = "".join(marks)
    call_id = next(reversed(head.open_calls), head.newest_call)
    if call_id is None or (session.doing and session.doing.id == call_id and call_id not in changed):
        return
    if (newest := state.get(action_key(call_id), Action)) and (row := newest.row):
        subject = row.object and _shortened(row.gist or row.object, keep_end=row.kind in FILE_KINDS)
        session.doing = Doing(row.id, row.kind, row.verb, subject, row.status, row.time)


def _shortened(text: str, *, keep_end: bool) -> str:
    """Clips a text. Of a path the end is kept, since the file's name matters most."""
    return clip(text[::-1], _OBJECT_LENGTH)[::-1] if keep_end else clip(text, _OBJECT_LENGTH)
