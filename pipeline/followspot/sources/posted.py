"""The body of a request, or a record of an outside topic: events in the product's own format."""

from followspot.adapters.native import event_of
from followspot.errors import BadRecord
from followspot.events import Event
from followspot.limits import EVENT_BYTES
from followspot.sources.records import Rejected
from followspot.sources.splitter import Splitter
from followspot.sources.vetting import vet

__all__ = ["Rejected", "read_posted"]

_GROWTH = 3  # an invalid byte becomes the three bytes of U+FFFD


def read_posted(body: bytes) -> tuple[list[Event], list[Rejected]]:
    """A missing `time` or `id` stays None."""
    splitter = Splitter()
    events: list[Event] = []
    rejected: list[Rejected] = []
    for piece in (*splitter.feed(body), *splitter.finish()):
        if isinstance(piece, Rejected):
            rejected.append(piece)
            continue
        try:
            event = event_of(piece.value)
            if len(body) * _GROWTH > EVENT_BYTES:
                vet(event)
        except BadRecord as error:
            rejected.append(Rejected(piece.line, str(error)))
        else:
            events.append(event)
    return events, rejected
