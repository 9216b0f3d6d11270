"""A file over the whole session: its first and last versions where those are known, and its edits' hunks."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from followspot.events import FileReport
from followspot.fold.entries import Action, File
from followspot.fold.files.changes import Delete, Edit, MoveAway, Operation, Read, Write
from followspot.fold.files.history import Histories, operations_in, reports_of
from followspot.fold.files.known import EditHunk, KnownText, Part, hunk_between
from followspot.fold.files.patch import parse_hunks
from followspot.fold.files.paths import identity
from followspot.fold.files.reads import excerpt_of, is_listing
from followspot.fold.state import SessionState, file_key
from followspot.rows import ActionRow

_MOST_HUNKS = 2000


@dataclass(slots=True)
class Versions:
    """One file's history. Texts have their exact line ends, as far as the recording does."""

    path: str
    origin: str
    """Its path at first, which differs if it was moved."""
    actions: list[ActionRow] = field(default_factory=list)
    """Every action on the file, pending and failed ones too, oldest first."""
    first: str | None = None
    """The text before the session first changed it: empty for a file that it created, None if unknown."""
    hunks: list[EditHunk] = field(default_factory=list)
    """What each successful change did, in order."""
    changed: bool = False
    created: bool = False
    deleted: bool = False
    unbroken: bool = True
    """As far as can be seen, the hunks tell all that happened to it."""
    known: KnownText = field(default_factory=KnownText)
    was_read: bool = False

    @property
    def last(self) -> str | None:
        """The text as the session last knew it: empty for a deleted file, None if unknown."""
        return self.known.whole

    @property
    def is_known_whole(self) -> bool:
        return self.first is not None and self.last is not None

    def take(self, action: Action, operation: Operation, report: FileReport | None) -> None:
        """Adds the next step of the history."""
        assert action.row is not None
        self.actions.append(action.row)
        if action.row.status != "ok":
            return
        if isinstance(operation, Read):
            self._read(action)
            return
        if (before := _stated_before(operation, report)) is not None:
            self.known.see(Part(before))
        if not self.changed:
            self.changed = True
            self.created = self.last is None and not self.was_read and _creates(operation, report)
            if self.created:
                self.known.see(Part(""))
            self.first = self.last
        self.deleted = isinstance(operation, Delete | MoveAway)
        if isinstance(operation, Edit):
            self._edit(operation, report.hunks if report else None)
        else:
            self._replace(operation.text if isinstance(operation, Write) else "")

    def _read(self, action: Action) -> None:
        if action.call is None or action.result is None or is_listing(action.result):
            return
        self.was_read, self.deleted = True, False
        if excerpt := excerpt_of(action.call, action.result):
            text = excerpt.exact + "\n" if excerpt.partial and excerpt.exact[-1:] not in ("", "\n") else excerpt.exact
            self.known.see(Part(text, excerpt.start_line, not excerpt.partial))

    def _edit(self, edit: Edit, reported: str | None) -> None:
        """Applies an edit.

        The hunks that the agent reports have context, so they win over those that were asked for.
        """
        if edit.replaces_all:  # its hunks serve to count, and some agents change their indentation
            reported = None
        exact = parse_hunks(reported) if reported and "\n\\" not in reported and "\r" not in reported else []
        edit = Edit(edit.path, [*exact]) if exact else edit
        was_whole = self.last is not None
        pieces = edit.pieces[:_MOST_HUNKS]
        if len(pieces) < len(edit.pieces) or not edit.can_search(self.last or ""):
            self.known, self.unbroken = KnownText(), False
        self.hunks += (self.known.apply(piece, is_exact=bool(exact)) for piece in pieces)
        if was_whole and self.last is None:
            self.unbroken = False  # its old text was not there, so something else has changed the file

    def _replace(self, text: str) -> None:
        before = self.last
        self.unbroken &= before is not None
        self.hunks.append(hunk_between(Part(before or ""), text))
        self.known.see(Part(text))


def versions_of(state: SessionState, path: str) -> Versions | None:
    """The history of a resolved path in one session. None if no action has touched it."""
    file = state.get(file_key(identity(path)), File)
    if file is None:
        return None
    versions, histories = Versions(path, path), Histories(state)
    for step in histories.steps(identity(path), 0, file.steps):
        if step.action.plain and step.action.row:
            versions.actions.append(step.action.row)
            continue
        inherited = step.action.touches[step.number].inherited
        if inherited is not None and not inherited.partial:
            versions.known.see(Part(inherited.text))
        versions.take(step.action, histories.operation(step), step.report)
    return versions


def changed_files(actions: Iterable[Action]) -> list[Versions]:
    """The files that these actions changed, in order of first access. A file is followed through its moves."""
    files: list[Versions] = []
    by_path: dict[str, Versions] = {}

    def file_at(path: str) -> Versions:
        if identity(path) not in by_path:
            files.append(by_path.setdefault(identity(path), Versions(path, path)))
        return by_path[identity(path)]

    for action in actions:
        if action.row is None or action.row.status != "ok":
            continue
        reports = reports_of(action)
        for number, (operation, touch) in enumerate(zip(operations_in(action), action.touches, strict=False)):
            file, report = file_at(touch.path), reports.get(identity(touch.path))
            if not isinstance(operation, MoveAway):
                file.take(action, operation, report)
                continue
            if report and report.before is not None:
                file.known.see(Part(report.before))
            del by_path[identity(file.path)]
            file.path = action.touches[number + 1].path
            if (replaced := by_path.get(identity(file.path))) and not replaced.deleted:
                replaced.take(action, Delete(replaced.path), None)
            by_path[identity(file.path)] = file
    return [file for file in files if file.changed]


def _stated_before(change: Operation, report: FileReport | None) -> str | None:
    if report and report.before is not None and report.existed is not False:
        return report.before
    return change.text if isinstance(change, Delete) else None


def _creates(change: Operation, report: FileReport | None) -> bool:
    if report is not None and report.existed is True:
        return False
    return not change.existed if isinstance(change, Write) else isinstance(change, Edit) and change.fills_from_nothing
