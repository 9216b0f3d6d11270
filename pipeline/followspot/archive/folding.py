"""Folds events onto a snapshot, with no log and no Redis."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from followspot.events import Event
from followspot.fold.entries import Entry
from followspot.fold.facts import SubagentReport
from followspot.fold.session import Changes, Fold
from followspot.fold.settings import FoldSettings
from followspot.store.keys import file_field
from followspot.store.snapshot import Snapshot, rows_of


class Folded(NamedTuple):
    """A snapshot with more events in it."""

    snapshot: Snapshot
    changes: Changes
    entries: list[Entry] | None
    """All its entries, if they are at hand without decoding."""


def fold_onto(
    base: Snapshot,
    session_id: str,
    events: Iterable[Event],
    now: float,
    settings: FoldSettings,
    reports: Sequence[SubagentReport] = (),
) -> Folded:
    """Returns a new snapshot, with the base's stamps. Events and reports that the base already has change nothing."""
    state = base.state()
    fold = Fold(session_id, state, settings)
    fold.take(events, now)
    if reports:
        fold.take_reports(reports)
    fold.pass_time(now)
    changes = fold.finish()
    rows, entries, changed = base.rows | rows_of(changes), dict(base.entries), state.take_changed()
    for path, file in changes.files.items():
        if file is None:
            rows.pop(file_field(path), None)
    for key, entry in changed.items():
        if entry is None:
            entries.pop(key, None)
        else:
            entries[key] = msgspec.msgpack.encode(entry)
    snapshot = Snapshot(msgspec.json.encode(changes.session), base.arrived, base.revision, rows, entries)
    return Folded(snapshot, changes, None if base.entries else [*filter(None, changed.values())])
