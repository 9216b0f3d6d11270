"""The file ledger, and the diffs that depend on it.

A file's row and baseline follow from its actions in the order of their calls, but results come in
any order. So each file keeps its history, and a change to any step replays the history from an
anchor that trails just behind the oldest recent step that is still pending. An event thus costs a
few steps however long the history is; only a result that is very late replays it all.
"""

from followspot.fold.changed_actions import ChangedActions
from followspot.fold.entries import Action, File, FileView, Head, Touch
from followspot.fold.files.baselines import after_read, effect_of
from followspot.fold.files.changes import Delete, MoveAway, Operation, Read
from followspot.fold.files.history import FileStep, Histories, operations_in
from followspot.fold.files.paths import identity, resolve
from followspot.fold.files.reads import excerpt_of, is_listing
from followspot.fold.state import SessionState, action_key, file_key, page_key
from followspot.rows import ActionRow, FileRow, FileState

_ANCHOR_REACH = 16
_FILES_PER_ACTION = 4096
_HOMELESS = "homeless"
_REMOVALS = (Delete, MoveAway)


class Ledger:
    """Collects the file actions that change in one batch of events, and updates the files' rows at its end."""

    def __init__(self, state: SessionState, head: Head, changed: ChangedActions) -> None:
        self._state = state
        self._head = head
        self._changed = changed
        self._new: list[tuple[Action, list[Operation]]] = []
        self._stale_from: dict[str, int] = {}
        self._histories = Histories(state)
        self._rows: dict[str, FileRow | None] = {}

    def enter(self, action: Action, operations: list[Operation]) -> None:
        """Adds a new call as the next step in the history of each file that it touches."""
        assert action.row is not None
        self._new.append((action, operations))
        self._histories.remember(action.row.id, operations)
        if self._head.row.cwd is None:
            self._state.append(_HOMELESS, self._head.homeless_actions, action.row.id)
            self._head.homeless_actions += 1

    def revisit(self, action: Action) -> None:
        for touch in action.touches:
            self._mark_stale(touch)

    def rehome(self, folder: str) -> None:
        """Resolves every path so far again, once the session's folder is known."""
        keys = [action_key(call_id) for call_id in self._state.slice(_HOMELESS, 0, self._head.homeless_actions)]
        self._state.fetch(keys)
        self._head.homeless_actions = 0
        self._new.clear()
        self._stale_from.clear()
        for action in filter(None, (self._state.get(key, Action) for key in keys)):
            for touch in action.touches:
                key = file_key(identity(touch.path))
                if file := self._state.get(key, File):
                    self._set_row(file, None)
                    self._state.put(key, None)
            action.touches = []
            action.cwd = resolve(action.cwd, folder) if action.cwd else folder
            self._new.append((action, operations_in(action)))
            self._changed.save(action)

    def keys_to_settle(self) -> list[str]:
        """The keys that `settle` will read: the changed files and, for those loaded, their last pages of history."""
        if not (self._new or self._stale_from):
            return []
        keys = [file_key(name) for name in (*self._stale_from, *(identity(path) for _, path in self._new_steps()))]
        files = ((key, self._state.loaded.get(key)) for key in keys)
        return keys + [page_key(key, file.steps - 1) for key, file in files if isinstance(file, File)]

    def settle(self) -> dict[str, FileRow | None]:
        """Replays the changed files. Returns the rows that changed, by path, with None for one that is gone."""
        if self._new:
            self._record_new_steps()
        while self._stale_from:
            self._replay(*self._stale_from.popitem())
        return self._rows

    def _new_steps(self) -> list[tuple[Action, str]]:
        return [(action, resolve(one.path, action.cwd)) for action, operations in self._new for one in operations]

    def _record_new_steps(self) -> None:
        steps = self._new_steps()
        self._state.fetch(file_key(identity(path)) for _, path in steps)
        for action, path in steps:
            assert action.row is not None
            key = file_key(identity(path))
            file = self._state.get(key, File) or File()
            touch = Touch(path, file.steps)
            action.touches.append(touch)
            self._state.append(key, file.steps, action.row.id)
            file.steps += 1
            self._state.put(key, file)
            self._mark_stale(touch)

    def _mark_stale(self, touch: Touch) -> None:
        file = identity(touch.path)
        self._stale_from[file] = min(touch.step, self._stale_from.get(file, touch.step))

    def _replay(self, name: str, stale_from: int) -> None:
        file = self._state.get(file_key(name), File)
        assert file is not None
        start, view = (file.anchor, file.at_anchor) if stale_from >= file.anchor else (0, FileView())
        anchor = None
        for at, step in enumerate(self._histories.steps(name, start, file.steps), start):
            action = step.action
            assert action.row is not None
            if anchor is None and action.row.status == "pending" and file.steps - at <= _ANCHOR_REACH:
                anchor = at, view
            try:
                view = view if action.plain else self._step(view, step)
            except Exception:
                self._changed.give_up(action)
                self.revisit(action)
        file.anchor, file.at_anchor = anchor or (file.steps, view)
        self._set_row(file, view.row)
        self._state.put(file_key(name), file)

    def _step(self, view: FileView, step: FileStep) -> FileView:
        action, number, report = step.action, step.number, step.report
        row, call, result, touch = action.row, action.call, action.result, action.touches[number]
        assert row is not None
        assert call is not None
        operation = self._histories.operation(step)
        if isinstance(operation, Read):
            if result is None or row.status != "ok" or is_listing(result):
                return view
            file_row = _counted(view.row, touch, row, number, view.row.state if view.row else "read", reads=1)
            return FileView(after_read(view.baseline, excerpt_of(call, result)), file_row, view.created)

        if isinstance(operation, MoveAway) and (arrival := action.touches[number + 1]).inherited != view.baseline:
            arrival.inherited = view.baseline
            self._mark_stale(arrival)
            self._changed.save(action)
        moved_here = getattr(operation, "moved_from", None) is not None
        effect = effect_of(operation, touch.inherited if moved_here else view.baseline, report)
        if touch.comparison != effect.comparison:
            touch.comparison = effect.comparison
            self._changed.save(action)
        if row.status != "ok":
            return view
        creates = effect.creates and view.row is None
        created = view.created or creates
        state: FileState = "deleted" if isinstance(operation, _REMOVALS) else "created" if created else "modified"
        return FileView(effect.baseline, _counted(view.row, touch, row, number, state, edits=int(not creates)), created)

    def _set_row(self, file: File, row: FileRow | None) -> None:
        if row == file.row:
            return
        counts = self._head.row.counts
        for sign, counted in ((-1, file.row), (1, row)):
            if counted is not None:
                counts.files += sign
                counts.added += sign * counted.added
                counts.removed += sign * counted.removed
                self._rows[counted.path] = counted if sign > 0 else None
        file.row = row


def _counted(
    before: FileRow | None,
    touch: Touch,
    action: ActionRow,
    number: int,
    state: FileState,
    *,
    edits: int = 0,
    reads: int = 0,
) -> FileRow:
    added, removed = (touch.comparison.added, touch.comparison.removed) if touch.comparison else (0, 0)
    if before is None:
        order = action.position * _FILES_PER_ACTION + min(number, _FILES_PER_ACTION - 1)
        return FileRow(touch.path, state, edits, reads, added, removed, action.id, order)
    return FileRow(
        before.path,
        state,
        before.edits + edits,
        before.reads + reads,
        before.added + added,
        before.removed + removed,
        action.id,
        before.order,
    )
