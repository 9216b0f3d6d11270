"""A recording as the rows that it folds to."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import msgspec

from followspot.fold.entries import Action
from followspot.fold.session import Fold
from followspot.fold.state import SessionState, action_key
from followspot.fold.views.detail import detail_of
from followspot.rows import ActionRow, MessageRow, SessionRow
from followspot.sources.parsing.recording import Recording
from followspot.tools.status import printed_by

NOW = 1_800_000_000.0
PATH = Path("/recordings/run.jsonl")


@dataclass
class Session:
    row: SessionRow
    messages: list[MessageRow]
    actions: dict[str, dict]
    """By id, each as the API gives it, and with what it `printed`."""
    files: dict[str, tuple]
    """The state and the lines added and removed, by path."""

    @property
    def outcomes(self):
        return [(action["status"], action["exit_code"]) for action in self.actions.values()]

    @property
    def said(self):
        return [(message.role, message.text) for message in self.messages if not message.housekeeping]

    @property
    def tokens(self):
        return msgspec.structs.astuple(self.row.usage)[:3]


def read(*pieces, path=PATH):
    """The events, and the reasons for what was skipped. The writer pauses after each piece."""
    recording = Recording(path)
    readings = [*(recording.feed(piece, NOW, paused=True) for piece in pieces), recording.finish(NOW)]
    events = [event for reading in readings for event in reading.events]
    return events, [skipped.reason for reading in readings for skipped in reading.skipped]


def fold(events):
    by_session = defaultdict(list)
    for event in events:
        by_session[event.session_id].append(event)
    return [_fold(session_id, own) for session_id, own in by_session.items()]


def sessions_of(*records, path=PATH):
    events, skipped = read("".join(json.dumps(record) + "\n" for record in records).encode(), path=path)
    assert not skipped
    return fold(events)


def session_of(*records, path=PATH):
    [session] = sessions_of(*records, path=path)
    return session


def _fold(session_id, events):
    state = SessionState()
    folding = Fold(session_id, state)
    folding.take(events, NOW)
    changes = folding.finish()
    actions = {row.id: state.get(action_key(row.id), Action) for row in changes.feed if isinstance(row, ActionRow)}
    return Session(
        changes.session,
        [row for row in changes.feed if isinstance(row, MessageRow)],
        {name: _shown(action) for name, action in actions.items()},
        {path: (file.state, file.added, file.removed) for path, file in changes.files.items() if file},
    )


def _shown(action):
    return msgspec.to_builtins(detail_of(action)) | {"printed": action.result and printed_by(action.result)}
