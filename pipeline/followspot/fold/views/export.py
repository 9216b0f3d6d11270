"""A session as events again, which fold to the same rows. They are history, so they never alert."""

import math
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from followspot.events import Event, ToolProgress
from followspot.fold.entries import Action, Entry, Note

_Place = tuple[float, float, int]
"""The length of the feed when an event came, the notes before it, and its rank among those alike in both."""


def events_of(session_id: str, entries: Iterable[Entry]) -> Iterator[Event]:
    """The events of a session. `entries` is all of its state, in any order."""
    placed = [pair for entry in entries for pair in _placed(session_id, entry)]
    placed.sort(key=lambda pair: pair[0])
    return (replace(event, backfill=True) for _, event in placed)


def _placed(session_id: str, entry: Entry) -> Iterator[tuple[_Place, Event]]:
    if isinstance(entry, Note) and not isinstance(entry.event, ToolProgress):
        yield (entry.position, entry.number, 1), entry.event
    if not isinstance(entry, Action):
        return
    if entry.result is not None:
        yield (*entry.answered, 0), entry.result
    if entry.row is not None and entry.call is not None:
        row = entry.row
        yield (row.position, math.inf, 0), entry.call
        if entry.waiting or entry.progress is not None:
            progress = ToolProgress(
                session_id=session_id, call_id=row.id, output=entry.progress, waiting=entry.waiting, time=row.time
            )
            yield (row.position, math.inf, 1), progress
