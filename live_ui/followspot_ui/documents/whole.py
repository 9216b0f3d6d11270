"""A session in full, as the documents need it. `report` and the server both make theirs here."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from msgspec.structs import replace

from followspot.events import Message
from followspot.fold.entries import Action, Note
from followspot.fold.state import SessionState, action_key, note_key
from followspot.fold.verdict.report import verdict_of
from followspot.masking import Masker
from followspot.rows import ActionRow, FeedRow, FileRow, MessageRow, SessionRow, VerdictReport


@dataclass(slots=True)
class WholeSession:
    row: SessionRow
    feed: list[Action | MessageRow]
    """Its messages are not clipped."""
    files: list[FileRow]
    verdict: VerdictReport
    subagents: list["WholeSession"] = field(default_factory=list)
    """At any depth, a generation at a time. Their own lists are empty."""

    @classmethod
    def of(cls, row: SessionRow, feed: list[FeedRow], files: list[FileRow], state: SessionState) -> Self:
        state.fetch(action_key(one.id) for one in feed if isinstance(one, ActionRow))
        entries = (
            state.get(action_key(one.id), Action) if isinstance(one, ActionRow) else _unclipped(one, state)
            for one in feed
        )
        return cls(row, [entry for entry in entries if entry], files, verdict_of(state))

    @property
    def actions(self) -> list[Action]:
        return [entry for entry in self.feed if isinstance(entry, Action)]

    def family(self) -> list["WholeSession"]:
        return [self, *self.subagents]

    def masked(self, masker: Masker) -> "WholeSession":
        feed = [_masked(entry, masker) if isinstance(entry, Action) else masker.value(entry) for entry in self.feed]
        row, files, verdict = masker.for_rows.value([self.row, self.files, self.verdict])
        return WholeSession(row, feed, files, verdict, [subagent.masked(masker) for subagent in self.subagents])


def actions_of(sessions: Iterable[WholeSession]) -> list[Action]:
    """The actions of these sessions and their subagents, oldest first."""
    feeds = (member.actions for session in sessions for member in session.family())
    return list(heapq.merge(*feeds, key=lambda action: action.row.time if action.row else 0))


def _masked(action: Action, masker: Masker) -> Action:
    rest: Action = masker.value(replace(action, row=None, call=None, result=None))
    call, result = (event and masker.event(event) for event in (action.call, action.result))
    return replace(rest, row=masker.for_rows.value(action.row), call=call, result=result)


def _unclipped(row: MessageRow, state: SessionState) -> MessageRow:
    note = state.get(note_key(Message, row.id), Note) if row.clipped else None
    return replace(row, text=note.event.text, clipped=False) if note and isinstance(note.event, Message) else row
