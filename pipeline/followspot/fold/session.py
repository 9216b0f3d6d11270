"""The fold: a session's memory and a batch of its events give the rows that changed."""

from collections.abc import Iterable
from dataclasses import dataclass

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
from followspot.fold.actions import Actions
from followspot.fold.memory import HEAD, Memory, note_key
from followspot.fold.state import Head, Note
from followspot.fold.turns import Turns, next_deadline, pass_time, state_of
from followspot.rows import FeedRow, FileRow, MessageRow, SessionRow, TurnRow
from followspot.text import clip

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


class Fold:
    """Takes one batch of one session's events; `finish` ends it. The new state is then in the memory."""

    def __init__(self, session_id: str, memory: Memory) -> None:
        self._memory = memory
        self._head = memory.get(HEAD, Head) or Head(SessionRow(session_id))
        self._turns = Turns(self._head)
        self._actions = Actions(memory, self._head, self._turns)
        self._messages: list[MessageRow] = []

    def take(self, events: Iterable[Event], arrived: float) -> None:
        """Folds events that reached the log together, at the given time."""
        head, session = self._head, self._head.row
        if session.started is not None:
            self.pass_time(arrived)
        for event in events:
            time = arrived if event.time is None else event.time
            heard = time if event.backfill else arrived
            if not self._apply(event, time, heard):
                continue
            head.heard, head.silent = max(head.heard, heard), False
            if session.started is None or time < session.started:
                session.started = time
            if session.updated is None or time > session.updated:
                session.updated = time

    def pass_time(self, now: float) -> None:
        pass_time(self._head, self._turns, now)

    def finish(self) -> Changes:
        head = self._head
        files = self._actions.ledger.settle()
        feed = sorted([*self._messages, *self._actions.changed_rows()], key=lambda row: row.position)
        head.row.state = state_of(head)
        self._memory.put(HEAD, head)
        return Changes(head.row, feed, self._turns.changed(), files, next_deadline(head))

    def _apply(self, event: Event, time: float, heard: float) -> bool:
        """False for a repeat, which changes nothing."""
        if isinstance(event, ToolCall):
            return self._actions.call(event, time)
        if isinstance(event, ToolResult):
            return self._actions.result(event)
        if not self._note(event):
            return False
        if event.model:
            self._head.row.model = clip(event.model, _NAME_LENGTH)
        match event:
            case Message():
                self._message(event, time, heard)
            case ToolProgress():
                return self._actions.progress(event, time)
            case SessionInfo():
                self._describe_session(event)
            case TurnEnd():
                self._turns.end(time)
            case SessionEnd():
                self._turns.end(time)
                self._head.ended = time
        return True

    def _note(self, event: SessionInfo | Message | ToolProgress | TurnEnd | SessionEnd) -> bool:
        """Remembers the event by its id and counts its tokens. False if it was known."""
        head = self._head
        usage = event.usage if isinstance(event, Message) else None
        if event.id is not None:
            key = note_key(type(event), event.id)
            if known := self._memory.get(key, Note):
                if usage and isinstance(known.event, Message) and self._raise_usage(known.event, usage):
                    self._memory.put(key, known)
                return False
            kept = ToolProgress(session_id=event.session_id) if isinstance(event, ToolProgress) else event
            self._memory.put(key, Note(kept, head.row.counts.feed, head.notes))
            head.notes += 1
        if usage:
            self._add_usage(usage.input, usage.cached, usage.output)
        return True

    def _raise_usage(self, message: Message, usage: Usage) -> bool:
        """A reply is reported again as it streams, with its counts so far. Each counts once, at its highest."""
        old = message.usage or Usage()
        new = Usage(max(old.input, usage.input), max(old.cached, usage.cached), max(old.output, usage.output))
        self._add_usage(new.input - old.input, new.cached - old.cached, new.output - old.output)
        message.usage = new
        return new != old

    def _add_usage(self, fresh: int, cached: int, output: int) -> None:
        total = self._head.row.usage or Usage()
        self._head.row.usage = Usage(total.input + fresh, total.cached + cached, total.output + output)

    def _message(self, message: Message, time: float, heard: float) -> None:
        head, counts = self._head, self._head.row.counts
        if message.role == "user" and not message.housekeeping:
            self._turns.prompt(message.text, time)
        elif message.role == "assistant" and message.text and not message.housekeeping:
            self._turns.work(time)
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
            session.exit_codes = info.exit_codes
        for name, value in info.labels.items():
            if name in session.labels or len(session.labels) < _LABELS:
                session.labels[clip(name, _NAME_LENGTH)] = clip(value, _NAME_LENGTH)
