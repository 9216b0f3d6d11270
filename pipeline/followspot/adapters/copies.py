"""A fork begins with a copy of its parent's history. That is shown, but it neither alerts nor costs tokens again."""

from collections.abc import Iterable, Iterator

from followspot.events import Event, Message


def as_copies(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        event.backfill = True
        if isinstance(event, Message):
            event.usage = event.cost = None
        yield event


def is_copied(written: float | None, session_began: float | None) -> bool:
    return written is not None and session_began is not None and written < session_began
