"""A session as events again, which fold to the same rows."""

from collections.abc import Iterable, Iterator

from followspot.events import Event, ToolProgress
from followspot.fold.state import Action, Entry, Note


def events_of(session_id: str, entries: Iterable[Entry]) -> Iterator[Event]:
    """`entries` is all of the session's memory, in any order."""
    kept = [entry for entry in entries if isinstance(entry, Action | Note)]
    for entry in sorted(kept, key=_arrival):
        if isinstance(entry, Note):
            if not isinstance(entry.event, ToolProgress):
                yield entry.event
            continue
        yield from (event for event in (entry.call, entry.result) if event is not None)
        if entry.row is not None and (entry.waiting or entry.progress is not None):
            yield ToolProgress(
                session_id=session_id,
                call_id=entry.row.id,
                output=entry.progress,
                waiting=entry.waiting,
                time=entry.row.time,
            )


def _arrival(entry: Action | Note) -> tuple[float, float]:
    """Notes at a position came before the action that took it. A result with no call goes last."""
    if isinstance(entry, Note):
        return entry.position, entry.number
    return entry.row.position if entry.row else float("inf"), float("inf")
