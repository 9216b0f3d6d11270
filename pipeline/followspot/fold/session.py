"""The fold: a session's memory and a batch of its events give the rows that changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from followspot.events import (
    Event,
    Message,
    SessionEnd,
    SessionInfo,
    ToolCall,
    ToolProgress,
    ToolResult,
    TurnEnd,
    Usage,
)
from followspot.fold.actions import Actions, Restated
from followspot.fold.alerting.lifecycle import AlertChange
from followspot.fold.alerting.monitor import Monitor, PassedOver
from followspot.fold.alerting.rules import DEFAULT_RULES, Rules
from followspot.fold.entries import Head, Note
from followspot.fold.state import HEAD, SessionState, note_key
from followspot.fold.turns import SILENT_AFTER, Turns, earlier, next_deadline, state_of
from followspot.limits import LARGEST_COUNT
from followspot.rows import FeedRow, FileRow, MessageRow, SessionRow, TurnRow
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


class Fold:
    """Takes one batch of one session's events; `finish` ends it. The new state is then in the memory."""

    def __init__(self, session_id: str, state: SessionState, rules: Rules = DEFAULT_RULES) -> None:
        self._state = state
        self._head = state.get(HEAD, Head) or Head(SessionRow(session_id))
        self._turns = Turns(self._head)
        self._actions = Actions(state, self._head, self._turns)
        self._monitor = Monitor(state, self._head, rules)
        self._messages: list[MessageRow] = []

    def take(self, events: Iterable[Event], arrived: float) -> None:
        """Folds events that reached the log together, at the given time."""
        head, session = self._head, self._head.row
        if session.started is not None:
            self.pass_time(arrived)
        for event in events:
            time = arrived if event.time is None else event.time
            if not self._apply(event, time, arrived):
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
        return self._actions.ledger.keys_to_settle()

    def finish(self) -> Changes:
        head, monitor = self._head, self._monitor
        files = self._actions.ledger.settle()
        feed: list[FeedRow] = [*self._messages, *self._actions.finish()]
        feed.sort(key=lambda row: row.position)
        head.row.state = state_of(head)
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
        )

    def _apply(self, event: Event, time: float, arrived: float) -> bool:
        """False for a repeat, which changes nothing."""
        live = not event.backfill
        if isinstance(event, ToolCall):
            if action := self._actions.call(event, time, arrived if live else None):
                self._monitor.called(action, arrived, live)
            return action is not None
        if isinstance(event, ToolResult):
            if action := self._actions.result(event):
                self._monitor.answered(action, arrived, live)
            return action is not None
        if not self._note(event):
            return False
        if event.model:
            self._head.row.model = clip(event.model, _NAME_LENGTH)
        match event:
            case Message():
                self._message(event, time, arrived if live else time)
            case ToolProgress():
                return self._actions.progress(event, arrived if live else None)
            case SessionInfo():
                self._describe_session(event)
            case TurnEnd() | SessionEnd():
                self._turns.end(time)
                if isinstance(event, SessionEnd):
                    self._head.ended = time
                self._monitor.ended(arrived, live)
        return True

    def _note(self, event: SessionInfo | Message | ToolProgress | TurnEnd | SessionEnd) -> bool:
        """Remembers the event by its id and counts its tokens. False if it was known."""
        head = self._head
        usage = event.usage if isinstance(event, Message) else None
        if event.id is not None:
            key = note_key(type(event), event.id)
            if known := self._state.get(key, Note):
                if usage and isinstance(known.event, Message) and self._raise_usage(known.event, usage):
                    self._state.put(key, known)
                return False
            kept = ToolProgress(session_id=event.session_id) if isinstance(event, ToolProgress) else event
            self._state.put(key, Note(kept, head.row.counts.feed, head.notes))
            head.notes += 1
        if usage:
            self._add_usage(usage.input, usage.cached, usage.output)
        return True

    def _raise_usage(self, message: Message, usage: Usage) -> bool:
        """Each reply counts once, at its highest."""
        old = message.usage or Usage()
        new = old.highest(usage)
        self._add_usage(new.input - old.input, new.cached - old.cached, new.output - old.output)
        message.usage = new
        return new != old

    def _add_usage(self, fresh: int, cached: int, output: int) -> None:
        total = self._head.row.usage or Usage()
        sums = total.input + fresh, total.cached + cached, total.output + output
        self._head.row.usage = Usage(*(min(one, LARGEST_COUNT) for one in sums))  # more could not be read back

    def _message(self, message: Message, time: float, heard: float) -> None:
        head, counts = self._head, self._head.row.counts
        if message.role == "user" and not message.housekeeping:
            self._turns.prompt(message.text, time)
            self._monitor.said("")
        elif message.role == "assistant" and message.text and not message.housekeeping:
            self._turns.work(time)
            self._monitor.said(message.text)
            if message.ends_turn_after is not None and not head.open_calls:
                head.quiet_end = heard + message.ends_turn_after
        if not message.text:
            return
        length = _HOUSEKEEPING_LENGTH if message.housekeeping else _MESSAGE_LENGTH
        row = MessageRow(
            id=message.id or f"#{counts.feed}",
            position=counts.feed,
            role=message.role,
            text=message.text[:length],
            turn=max(counts.turns, 1),
            time=time,
            housekeeping=message.housekeeping,
            clipped=len(message.text) > length,
        )
        self._messages.append(row)
        counts.feed += 1

    def _describe_session(self, info: SessionInfo) -> None:
        """What the event does not know never overwrites what is known."""
        session = self._head.row
        if info.cwd and len(info.cwd) <= _FOLDER_LENGTH:
            if session.cwd is None:
                self._actions.ledger.rehome(info.cwd)
            session.cwd = info.cwd
        if info.agent:
            session.agent = clip(info.agent, _NAME_LENGTH)
        if info.title:
            session.title = clip(info.title, _NAME_LENGTH)
        if info.parent_id and info.parent_id != session.id:
            session.parent_id = session.parent_id or info.parent_id
        session.parent_call_id = session.parent_call_id or info.parent_call_id
        if info.exit_codes is not None:
            session.exit_codes = info.exit_codes or self._head.saw_exit_code
        for name, value in info.labels.items():
            if (name := clip(name, _NAME_LENGTH)) in session.labels or len(session.labels) < _LABELS:
                session.labels[name] = clip(value, _NAME_LENGTH)
