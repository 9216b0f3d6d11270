"""Calls, results and progress become action rows, in whatever order and however often they come."""

from msgspec import Struct
from msgspec.structs import replace

from followspot.events import ToolCall, ToolProgress, ToolResult
from followspot.fold.changed_actions import ChangedActions
from followspot.fold.entries import Action, Head, OpenCall
from followspot.fold.files.history import operations_in
from followspot.fold.files.ledger import Ledger
from followspot.fold.files.paths import resolve
from followspot.fold.state import SessionState, action_key
from followspot.fold.turns import Turns
from followspot.fold.views.describe import depends_on_result, describe, gist_of
from followspot.fold.views.glance import update_glance
from followspot.rows import RED, ActionRow, Status
from followspot.tools.kinds import FILE_KINDS, kind_of, name_of
from followspot.tools.status import exit_code_of, flagged_outcome, outcome_of
from followspot.util.text import clip

_NAME_LENGTH = 256
_OBJECT_LENGTH = 1000
_ERROR_LENGTH = 2000
_PROGRESS_LENGTH = 64 * 1024
_OPEN_CALLS = 64


class Restated(Struct, frozen=True):
    action: Action
    before: Status | None
    """Its status before this batch, or None if it is new."""
    was_red: bool = False


class Actions:
    """Updates actions for one batch. Each method that takes an event gives its action, or None for a repeat.

    `since` is when the event reached the log, or None for history.
    """

    def __init__(self, state: SessionState, head: Head, changed: ChangedActions, turns: Turns) -> None:
        self._state = state
        self._head = head
        self._turns = turns
        self._changed = changed
        self._count_before = head.row.counts.actions
        self.restated: dict[str, Restated] = {}
        self.ledger = Ledger(state, head, self._changed)

    def call(self, call: ToolCall, time: float, since: float | None) -> Action | None:
        action = self._action(call.call_id)
        if action.call is not None:
            return None
        head, session, counts = self._head, self._head.row, self._head.row.counts
        if call.model:
            session.model = clip(call.model, _NAME_LENGTH)
        turn = self._turns.work(time)
        kind = kind_of(name_of(call))
        tool = clip(call.tool, _NAME_LENGTH)
        action.call, action.number, head.newest_call = call, counts.actions, call.call_id
        action.cwd = resolve(call.cwd, session.cwd) if call.cwd else session.cwd
        action.waiting, head.unrecorded_call = action.waiting or head.unrecorded_call is not None, None
        action.row = row = ActionRow(
            id=call.call_id,
            position=counts.feed,
            tool=tool,
            kind=kind,
            verb="called",
            object=tool,
            status="pending",
            exit_code=None,
            error=None,
            added=0,
            removed=0,
            turn=turn.id,
            time=time,
            model=session.model,
            waiting=action.waiting,
        )
        counts.feed += 1
        counts.actions += 1
        counts.pending += 1
        head.open_calls[call.call_id] = OpenCall(kind, since, action.waiting)
        if len(head.open_calls) > _OPEN_CALLS:
            del head.open_calls[next(iter(head.open_calls))]
        self.restated[call.call_id] = Restated(action, None)
        self._changed.save(action)
        self._describe(action, row, call)
        if action.result is not None:
            self._settle(action, row, action.result)
        if kind in FILE_KINDS or (action.result and action.result.files):
            self._enter_in_ledger(action)
        return action

    def result(self, result: ToolResult) -> Action | None:
        head, action = self._head, self._action(result.call_id)
        if (receipt := action.result) is not None:
            if not _supersedes(result, receipt, action.row):
                return None
            # Only the second is kept, so it must say all that the row takes from the first.
            background = result.background or (receipt.background and not result.is_error)
            files = receipt.files or result.files if action.row and action.row.kind == "terminal" else result.files
            result = replace(result, background=background, child_id=result.child_id or receipt.child_id, files=files)
        action.result, action.answered = result, (head.row.counts.feed, head.notes)
        head.unrecorded_call = None
        if action.row is None:
            self._state.put(action_key(result.call_id), action)
        else:
            if result.call_id not in self.restated:
                self.restated[result.call_id] = Restated(action, action.row.status, action.row.is_red)
            self._changed.save(action)
            self._settle(action, action.row, result)
            if action.touches:
                self.ledger.revisit(action)
            elif action.row.kind == "terminal" and result.files and not (receipt and receipt.files):
                self._enter_in_ledger(action)
        return action

    def progress(self, progress: ToolProgress, since: float | None) -> bool:
        """Takes a running call's progress. False if it came too late to matter."""
        head = self._head
        call_id = progress.call_id or next(reversed(head.open_calls), None)
        if call_id is None:
            head.unrecorded_call = (head.unrecorded_call or OpenCall("tool", since, True)) if progress.waiting else None
            return True
        action = self._action(call_id)
        if action.result is not None:
            return False
        if progress.output is not None:
            action.progress = _last_lines(progress.output)
        action.waiting = progress.waiting
        if (open_call := head.open_calls.get(call_id)) and open_call.waiting != progress.waiting:
            open_call.waiting, open_call.since = progress.waiting, since
        if open_call and progress.background:
            open_call.since = None
        if action.row is None:
            self._state.put(action_key(call_id), action)
        else:
            action.row.waiting = progress.waiting
            self._changed.save(action)
        return True

    def finish(self) -> list[ActionRow]:
        """The rows that changed. Call it once the ledger has settled, since +N −N come from there."""
        update_glance(self._state, self._head, self._changed.by_id, self._count_before)
        rows = []
        for action in self._changed.by_id.values():
            assert action.row is not None
            action.row.added = action.row.removed = 0
            for touch in action.touches:
                if touch.comparison and not action.plain:
                    action.row.added += touch.comparison.added
                    action.row.removed += touch.comparison.removed
            rows.append(action.row)
        return rows

    def _action(self, call_id: str) -> Action:
        return self._state.get(action_key(call_id), Action) or Action()

    def _describe(self, action: Action, row: ActionRow, call: ToolCall) -> None:
        try:
            row.verb, subject = describe(row.kind, call, action.result, row.status)
            row.object = subject and clip(subject, _OBJECT_LENGTH)
            gist = gist_of(call) if row.kind == "terminal" else None
            row.gist = clip(gist, _OBJECT_LENGTH) if gist and gist != subject else None
        except Exception:
            self._changed.give_up(action)

    def _enter_in_ledger(self, action: Action) -> None:
        try:
            operations = operations_in(action)
        except Exception:
            self._changed.give_up(action)
        else:
            if operations:
                self.ledger.enter(action, operations)

    def _settle(self, action: Action, row: ActionRow, result: ToolResult) -> None:
        head, counts = self._head, self._head.row.counts
        try:
            outcome = outcome_of(row.kind, result)
        except Exception:
            self._changed.give_up(action)
            outcome = flagged_outcome(result)
        counts.pending -= row.status == "pending"
        counts.red += (outcome.status in RED) - (row.status in RED)
        had_no_code = _has_no_code(row)
        row.status, row.exit_code = outcome.status, outcome.exit_code
        # A session that the first release stored has not counted its earlier ones.
        counts.no_exit_code = max(counts.no_exit_code + _has_no_code(row) - had_no_code, 0)
        if outcome.exit_code is not None:
            head.saw_exit_code = head.row.exit_codes = True
        row.error = clip(outcome.error, _ERROR_LENGTH) if outcome.error else None
        row.finished, row.refused, row.child_id = result.time, result.refused, result.child_id
        action.progress = None
        action.waiting = row.waiting = False
        head.open_calls.pop(row.id, None)
        if action.call is not None and depends_on_result(row.kind, result):
            self._describe(action, row, action.call)


def _has_no_code(row: ActionRow) -> bool:
    return row.kind == "terminal" and row.status == "ok" and row.exit_code is None


def _supersedes(result: ToolResult, receipt: ToolResult, row: ActionRow | None) -> bool:
    """Whether a second result wins. Work in the background gets one, which does if it has an exit code or an error."""
    kind = row.kind if row else "terminal"
    fails_later = receipt.background and result.is_error and not receipt.is_error
    return exit_code_of(kind, receipt) is None and (fails_later or exit_code_of(kind, result) is not None)


def _last_lines(output: str) -> str:
    """The end of a running command's output. Its sender may have cut it too, and half a line can hold half a secret."""
    end = output[-_PROGRESS_LENGTH:]
    return end if len(end) < _PROGRESS_LENGTH else end.partition("\n")[2] or end
