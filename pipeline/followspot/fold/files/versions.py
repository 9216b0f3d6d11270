"""A file over the whole session: its actions, and its first and last versions where those are known."""

from dataclasses import dataclass, field

from followspot.events import FileReport
from followspot.fold.entries import Action, File, Touch
from followspot.fold.files.changes import Delete, Edit, MoveAway, Read, Write
from followspot.fold.files.history import Histories
from followspot.fold.files.paths import identity
from followspot.fold.files.reads import excerpt_of
from followspot.fold.state import SessionState, file_key
from followspot.rows import ActionRow
from followspot.util.text import with_lf


@dataclass(slots=True)
class Versions:
    actions: list[ActionRow] = field(default_factory=list)
    """Every action on the file, pending and failed ones too, oldest first."""
    first: str | None = None
    """The text before the session first changed it: empty for a file that it created, None if unknown."""
    last: str | None = None
    """The text as the session last knew it: empty for a deleted file, None if unknown."""


def versions_of(state: SessionState, path: str) -> Versions | None:
    """None if no action has touched this resolved path."""
    file = state.get(file_key(identity(path)), File)
    if file is None:
        return None
    versions, changed = Versions(), False
    histories = Histories(state)
    for step in histories.steps(identity(path), 0, file.steps):
        action = step.action
        assert action.row is not None
        versions.actions.append(action.row)
        if action.row.status != "ok" or action.plain:
            continue
        operation, touch = histories.operation(step), action.touches[step.number]
        if isinstance(operation, Read):
            versions.last = _read_whole(action, otherwise=versions.last)
            continue
        before = _text_before(step.report, touch, versions.last)
        if not changed:
            created = file.at_anchor.created or (file.row is not None and file.row.state == "created")
            versions.first, changed = "" if created else before, True
        versions.last = _text_after(operation, before)
    if not changed:
        versions.first = versions.last
    return versions


def _read_whole(action: Action, otherwise: str | None) -> str | None:
    excerpt = excerpt_of(action.call, action.result) if action.call and action.result else None
    return excerpt.text if excerpt and excerpt.start_line == 1 and not excerpt.partial else otherwise


def _text_before(report: FileReport | None, touch: Touch, known: str | None) -> str | None:
    if report and report.before is not None:
        return with_lf(report.before)
    if touch.inherited is not None and not touch.inherited.partial:
        return touch.inherited.text
    if known is None and touch.comparison is not None and not touch.comparison.partial:
        return touch.comparison.before
    return known


def _text_after(change: Write | Edit | Delete | MoveAway, before: str | None) -> str | None:
    match change:
        case Write():
            return with_lf(change.text)
        case Edit() if before is not None:
            text, found = change.applied(before)
            return text if found == len(change.pieces) else None  # something else has changed the file
        case Edit():
            return None
    return ""
