"""The fold: a session's state and a batch of its events give the rows that changed."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from followspot.events import (
    Dismissal,
    Event,
    Message,
    SessionEnd,
    SessionInfo,
    ToolCall,
    ToolProgress,
    ToolResult,
    TurnEnd,
)
from followspot.fold.actions import Actions, Restated
from followspot.fold.alerting.lifecycle import AlertChange
from followspot.fold.alerting.monitor import Monitor, PassedOver
from followspot.fold.changed_actions import ChangedActions
from followspot.fold.costs import Costs
from followspot.fold.entries import Action, Head, Note
from followspot.fold.facts import SubagentReport
from followspot.fold.settings import DEFAULT_SETTINGS, FoldSettings
from followspot.fold.state import HEAD, SessionState, note_key
from followspot.fold.turns import SILENT_AFTER, Turns, earlier, next_deadline, state_of
from followspot.fold.verdict.judge import Judge
from followspot.fold.views.objection import is_objection
from followspot.rows import BlindSpot, FeedRow, FileRow, MessageRow, SessionRow, TurnRow
from followspot.util.text import clip

_NAME_LENGTH = 256
_FOLDER_LENGTH = 4096
_LABELS = 32
_MESSAGE_LENGTH = 600
_HOUSEKEEPING_LENGTH = 120


@dataclass(slots=True)
class Changes:
    session: SessionRow
    feed: list[FeedRow]
    turns: list[TurnRow]
    files: dict[str, FileRow | None]
    """By path, with None for a row that is gone."""
    deadline: float | None
    """When to call `pass_time`, if no event comes first."""
    alerts: list[AlertChange] = field(default_factory=list)
    """In the order in which they happened."""
    passed_over: list[PassedOver] = field(default_factory=list)
    restated: list[Restated] = field(default_factory=list)
    """The actions that were called or answered."""
    report: SubagentReport | None = None
    """For the parent of a subagent."""
    live_usd: float = 0
    """What its replies cost, leaving out history."""
    has_ruled: bool = False
    """The verdict has taken new facts, so its evidence may have changed."""


class Fold:
    """Takes one batch of one session's events, and updates its state. `finish` ends the batch."""

    def __init__(self, session_id: str, state: SessionState, settings: FoldSettings = DEFAULT_SETTINGS) -> None:
        self._state = state
        self._head = state.get(HEAD, Head) or Head(SessionRow(session_id))
        self._turns, changed = Turns(state, self._head), ChangedActions(state, self._head)
        self._actions = Actions(state, self._head, changed, self._turns)
        self._judge = Judge(state, self._head, changed, self._turns, settings.checks)
        self._monitor = Monitor(state, self._head, self._judge, settings.rules, settings.notify_on)
        self._costs = Costs(self._head, settings.prices)
        self._messages: list[MessageRow] = []
        self._judge.start()

    def take(self, events: Iterable[Event], arrived: float) -> None:
        """Folds events that reached the log together, at the given time."""
        head, session = self._head, self._head.row
        if session.started is not None:
            self.pass_time(arrived)
        for event in events:
            time = arrived if event.time is None else event.time
            cost_before, is_new = session.cost, self._apply(event, time, arrived)
            if session.cost is not cost_before and not event.backfill:
                self._monitor.spent((cost_before and cost_before.usd) or 0, arrived)
            if not is_new or isinstance(event, Dismissal):  # that is no work of the agent
                continue
            if (heard := time if event.backfill else arrived) > head.heard:
                head.heard = heard
            head.silent, head.live = False, not event.backfill
            if head.alerts_due is not None:
                self._monitor.review_waits(arrived)
            if session.started is None or time < session.started:
                session.started = time
            if session.updated is None or time > session.updated:
                session.updated = time
        self._settle(arrived, live=False)

    def take_reports(self, reports: Sequence[SubagentReport]) -> None:
        """Folds the checks and changes of subagents."""
        for report in reports:
            self._judge.take_report(report)
        now = max(self._head.heard, *(report.heard for report in reports))
        self._settle(now, live=any(report.live for report in reports))

    def pass_time(self, now: float) -> None:
        head = self._head
        if (quiet_end := head.quiet_end) is not None and now >= quiet_end:
            self._monitor.pass_time(quiet_end)
            self._turns.end(head.row.updated or now)
            self._monitor.ended(quiet_end, head.live)
            self._monitor.review_waits(quiet_end)
        head.silent = head.silent or now >= head.heard + SILENT_AFTER
        self._monitor.pass_time(now)

    def keys_to_finish(self) -> list[str]:
        """Entries that `finish` will look for. Once they are at hand, it may name more."""
        return (
            self._actions.ledger.keys_to_settle() + self._judge.keys_to_finish() + self._monitor.alerts.keys_to_finish()
        )

    def finish(self) -> Changes:
        head, monitor = self._head, self._monitor
        self._judge.finish()
        monitor.alerts.finish()
        files = self._actions.ledger.settle()
        feed: list[FeedRow] = [*self._messages, *self._actions.finish()]
        feed.sort(key=lambda row: row.position)
        head.row.state, head.row.blind_spot = state_of(head), _blind_spot_of(head)
        head.last_words = monitor.last_words()
        self._state.put(HEAD, head)
        return Changes(
            head.row,
            feed,
            self._turns.changed(),
            files,
            earlier(next_deadline(head), monitor.deadline()),
            monitor.alerts.changes,
            monitor.passed_over,
            [*self._actions.restated.values()],
            report=self._judge.report_for_parent(),
            live_usd=self._costs.live_usd,
            has_ruled=self._judge.has_ruled,
        )

    def _apply(self, event: Event, time: float, arrived: float) -> bool:
        """Applies one event. False for a repeat, which changes nothing."""
        if live := not event.backfill:
            self._settle(arrived, live=False)  # what history has left waiting
        if isinstance(event, ToolCall):
            if action := self._actions.call(event, time, arrived if live else None):
                self._judge.called(action)
                self._settle_if_due(arrived, live, action)
                self._monitor.called(action, arrived, live)
            return action is not None
        if isinstance(event, ToolResult):
            if action := self._actions.result(event):
                self._judge.answered(action)
                self._settle_if_due(arrived, live, action)
                self._monitor.answered(action, arrived, live)
            return action is not None
        if (note := self._note(event, time)) is None:
            return False
        if event.model and not (isinstance(event, Message) and event.housekeeping and event.usage):  # a side model's
            self._head.row.model = clip(event.model, _NAME_LENGTH)
        match event:
            case Message():
                self._message(event, time, arrived if live else time)
                self._settle_if_due(arrived, live)
                self._costs.charge(note, time)
                if event.failed:
                    self._settle(arrived, live)
                    self._turns.fail(event.text, time)
                    self._monitor.ended(arrived, live)
            case ToolProgress():
                return self._actions.progress(event, arrived if live else None)
            case Dismissal():
                self._judge.dismiss(event)
                self._settle(arrived, live=False)
            case SessionInfo():
                self._describe_session(event)
            case TurnEnd() | SessionEnd():
                self._settle(arrived, live)
                self._turns.end(time)
                if isinstance(event, SessionEnd):
                    self._head.ended = time
                self._monitor.ended(arrived, live)
        return True

    def _settle_if_due(self, now: float, live: bool, action: Action | None = None) -> None:
        """The facts of history wait to be settled together, until a rule has to look at the verdict."""
        if live or self._monitor.awaits_rulings or (action and action.row and action.row.is_red):
            self._settle(now, live)

    def _settle(self, now: float, live: bool) -> None:
        if ruling := self._judge.settle():
            self._monitor.ruled(ruling, now, live)

    def _note(
        self, event: SessionInfo | Message | ToolProgress | TurnEnd | SessionEnd | Dismissal, time: float
    ) -> Note | None:
        """Remembers the event by its id. Returns None if it was known, and then counts any tokens that it adds."""
        head = self._head
        kept = ToolProgress(session_id=event.session_id) if isinstance(event, ToolProgress) else event
        note = Note(kept, head.row.counts.feed, head.notes)
        if event.id is None:
            return note
        key = note_key(type(event), event.id)
        if (known := self._state.get(key, Note)) is None:
            self._state.put(key, note)
            head.notes += 1
            return note
        if isinstance(event, Message) and self._costs.recharge(known, event, time):
            self._state.put(key, known)
        return None

    def _message(self, message: Message, time: float, heard: float) -> None:
        head, counts = self._head, self._head.row.counts
        housekeeping = (
            message.housekeeping or message.reasoning or (message.role == "user" and is_objection(message.text))
        )
        if message.role == "user" and not housekeeping:
            self._turns.prompt(message.text, time)
            self._judge.prompted(time)
            self._monitor.said("", heard)
        elif message.role == "assistant" and message.text and not (housekeeping or message.failed):
            self._turns.work(time)
            self._judge.replied(message.text, time)
            self._monitor.said(message.text, heard)
            if message.ends_turn_after is not None and not head.open_calls:
                head.quiet_end = heard + message.ends_turn_after
        if not message.text:
            return
        length = _HOUSEKEEPING_LENGTH if housekeeping else _MESSAGE_LENGTH
        row = MessageRow(
            id=message.id or f"#{counts.feed}",
            position=counts.feed,
            role=message.role,
            text=message.text[:length],
            turn=max(counts.turns, 1),
            time=time,
            housekeeping=housekeeping,
            reasoning=message.reasoning,
            failed=message.failed,
            clipped=len(message.text) > length,
        )
        self._messages.append(row)
        counts.feed += 1

    def _describe_session(self, info: SessionInfo) -> None:
        """Takes facts about the session. What the event does not know never overwrites what is known."""
        session = self._head.row
        if info.cwd and len(info.cwd) <= _FOLDER_LENGTH:
            if session.cwd is None:
                self._actions.ledger.rehome(info.cwd)
            session.cwd = info.cwd
        if info.agent:
            session.agent = clip(info.agent, _NAME_LENGTH)
        if info.title:
            session.title = clip(info.title, _NAME_LENGTH)
        if info.branch:
            session.branch = clip(info.branch, _NAME_LENGTH)
        if info.repository and len(info.repository) <= _FOLDER_LENGTH:
            session.repository = info.repository
        if info.resume:
            session.resume = _shell_command(info.resume, session.cwd)
        self._head.unread_calls |= info.unread_calls
        self._head.unrecorded_commands |= info.unrecorded_commands
        if info.parent_id and info.parent_id != session.id:
            session.parent_id = session.parent_id or info.parent_id
        session.parent_call_id = session.parent_call_id or info.parent_call_id
        if info.exit_codes is not None:
            session.exit_codes = info.exit_codes or self._head.saw_exit_code
        for name, value in info.labels.items():
            if (name := clip(name, _NAME_LENGTH)) in session.labels or len(session.labels) < _LABELS:
                session.labels[name] = clip(value, _NAME_LENGTH)


def _blind_spot_of(head: Head) -> BlindSpot | None:
    row = head.row
    if head.unread_calls and not row.counts.actions:
        return "unread_calls"
    if not row.exit_codes or (row.counts.no_exit_code and not head.saw_exit_code):
        return "no_exit_codes"
    return "unrecorded_commands" if head.unrecorded_commands else None


def _shell_command(arguments: list[str], folder: str | None) -> str | None:
    """Returns a line for a POSIX shell, or None if it is not safe to paste. Windows quotes a folder in other ways."""
    line = shlex.join(arguments)
    if folder and folder.startswith("/") and "\\" not in folder:  # fish takes a backslash in quotes for an escape
        line = f"cd {shlex.quote(folder)} && {line}"
    return line if line.isprintable() and "\\" not in line and len(line) <= _FOLDER_LENGTH else None
