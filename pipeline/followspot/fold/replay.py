"""Folds events in memory, with no server and no store, to the same rows that a server would hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from followspot.events import Event
from followspot.fold.entries import Action
from followspot.fold.facts import SubagentReport
from followspot.fold.session import Changes, Fold
from followspot.fold.settings import DEFAULT_SETTINGS, FoldSettings
from followspot.fold.state import SessionState, action_key
from followspot.rows import ActionRow, FeedRow, FileRow, SessionRow, TurnRow


@dataclass(slots=True)
class ReplayedSession:
    row: SessionRow
    state: SessionState = field(default_factory=SessionState)
    feed: dict[int, FeedRow] = field(default_factory=dict)
    """By position."""
    turns: dict[int, TurnRow] = field(default_factory=dict)
    """By number."""
    ledger: dict[str, FileRow] = field(default_factory=dict)

    def actions(self) -> list[Action]:
        rows = (row for row in self.feed.values() if isinstance(row, ActionRow))
        return [action for row in rows if (action := self.state.get(action_key(row.id), Action))]

    def files(self) -> list[FileRow]:
        return sorted(self.ledger.values(), key=lambda file: file.order)

    def keep(self, changes: Changes) -> Changes:
        self.state.take_changed()
        self.row = changes.session
        self.feed.update((row.position, row) for row in changes.feed)
        self.turns.update((turn.id, turn) for turn in changes.turns)
        for path, file in changes.files.items():
            if file is None:
                self.ledger.pop(path, None)
            else:
                self.ledger[path] = file
        return changes


class Replay:
    def __init__(self, settings: FoldSettings = DEFAULT_SETTINGS) -> None:
        self._settings = settings
        self.sessions: dict[str, ReplayedSession] = {}
        """In the order of their first events."""
        self._inboxes: dict[str, list[SubagentReport]] = {}

    def take(self, events: Iterable[Event], arrived: float) -> list[Changes]:
        batches: dict[str, list[Event]] = {}
        for event in events:
            batches.setdefault(event.session_id, []).append(event)
        changes = []
        for session_id, batch in batches.items():
            session = self.sessions.setdefault(session_id, ReplayedSession(SessionRow(session_id)))
            fold = Fold(session_id, session.state, self._settings)
            fold.take(batch, arrived)
            changes.append(self._finish(session, fold))
        return changes + self._deliver_reports()

    def pass_time(self, now: float) -> list[Changes]:
        changes = []
        for session_id, session in self.sessions.items():
            fold = Fold(session_id, session.state, self._settings)
            fold.pass_time(now)
            changes.append(session.keep(fold.finish()))
        return changes

    def _finish(self, session: ReplayedSession, fold: Fold) -> Changes:
        changes = session.keep(fold.finish())
        if changes.report:
            self._inboxes.setdefault(changes.report.parent_id, []).append(changes.report)
        return changes

    def _deliver_reports(self) -> list[Changes]:
        """Passes subagents' checks up to every ancestor. Those for a parent that has not been seen wait for it."""
        changes = []
        while session_id := next((one for one in self._inboxes if one in self.sessions), None):
            session = self.sessions[session_id]
            fold = Fold(session_id, session.state, self._settings)
            fold.take_reports(self._inboxes.pop(session_id))
            changes.append(self._finish(session, fold))
        return changes
