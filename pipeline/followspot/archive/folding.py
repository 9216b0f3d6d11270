"""Folds events onto a snapshot, and joins two copies of a session, with no log and no Redis."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from followspot.events import Event, ToolCall, ToolProgress, ToolResult
from followspot.fold.entries import Entry, Subagent
from followspot.fold.facts import Acted, Place, SubagentReport
from followspot.fold.session import Changes, Fold
from followspot.fold.settings import FoldSettings
from followspot.fold.state import subagent_key
from followspot.fold.verdict.journal import all_facts
from followspot.fold.views.export import events_of
from followspot.store import codec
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


def goes_on_from(live: Snapshot, archived: Snapshot) -> bool:
    """Whether Redis's copy has all that the archive's has. One that Redis took from an older backup may not."""
    if live.origin != archived.origin:
        return False
    differing = [key for key, entry in archived.entries.items() if live.entries.get(key) != entry]
    return _event_names(archived, differing) <= _event_names(live, differing)


def joined(live: Snapshot, archived: Snapshot, now: float, settings: FoldSettings) -> Folded:
    """Folds what happened in Redis's copy onto the archive's."""
    session_id = live.session.id
    events = events_of(session_id, live.decoded_entries())
    folded = fold_onto(archived, session_id, events, now, settings, [*_reports_in(live)])
    folded.snapshot.arrived, folded.snapshot.revision = max(live.arrived, archived.arrived), live.revision
    return folded


def _event_names(snapshot: Snapshot, keys: Iterable[str]) -> set[tuple[type[Event], str | None]]:
    """Returns the type and the id of each event that these entries keep."""
    entries = (codec.decode(snapshot.entries[key]) for key in keys if key in snapshot.entries)
    return {
        (type(event), event.call_id if isinstance(event, ToolCall | ToolResult) else event.id)
        for event in events_of(snapshot.session.id, entries)
        if not isinstance(event, ToolProgress)
    }


def _reports_in(snapshot: Snapshot) -> Iterator[SubagentReport]:
    """Yields all that each of the session's subagents has reported to it."""
    state, prefix = snapshot.state(), subagent_key("")
    facts: dict[str, list[Acted]] = {}
    for fact in all_facts(state):
        if isinstance(fact, Acted) and (child_id := fact.place.subagent):
            facts.setdefault(child_id, []).append(replace(fact, place=Place(fact.place.time, fact.place.steps[1:])))
    for key in snapshot.entries:
        if key.startswith(prefix) and (subagent := state.get(key, Subagent)) and subagent.has_reported:
            child_id, call_id = key.removeprefix(prefix), next(iter(subagent.call_ids), None)
            yield SubagentReport(child_id, snapshot.session.id, call_id, facts.get(child_id, []), heard=0)
