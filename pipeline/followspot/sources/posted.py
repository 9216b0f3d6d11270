"""Parses a request's body, or a record of an outside topic, as events in the product's own format."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from followspot.adapters.native import event_of
from followspot.adapters.validation import validate
from followspot.errors import BadRecord
from followspot.events import Event
from followspot.limits import EVENT_BYTES, REQUEST_LINES, TOO_MANY_LINES, TOO_MANY_VALUES
from followspot.sources.parsing.records import JsonRecord, Piece, Rejected, records_in
from followspot.sources.parsing.splitter import Splitter
from followspot.util.jsontext import has_too_many_values

_CHUNK_BYTES = 256 * 1024
_GROWTH = 3  # an invalid byte becomes the three bytes of U+FFFD
_LISTED = 1000
_TOLERATED = 20_000
_GAVE_UP = f"{_TOLERATED} lines were rejected, so nothing after this one was read"


def read_posted(body: bytes) -> tuple[list[Event], list[Rejected]]:
    """Parses a body. A missing `time` or `id` stays None. The first rejects are listed, and the last entry sums up."""
    if len(body) > REQUEST_LINES and body.count(b"\n") > REQUEST_LINES:
        return [], [Rejected(REQUEST_LINES + 1, TOO_MANY_LINES)]
    if has_too_many_values(body):  # the values of all its events are held at once
        return [], [Rejected(1, TOO_MANY_VALUES)]
    events: list[Event] = []
    rejected: list[Rejected] = []
    may_outgrow_limit = len(body) * _GROWTH > EVENT_BYTES
    for piece in _pieces(body):
        outcome = piece if isinstance(piece, Rejected) else _event_in(piece, may_outgrow_limit)
        if not isinstance(outcome, Rejected):
            events.append(outcome)
            continue
        rejected.append(outcome)
        if len(rejected) == _TOLERATED:
            return events, [*rejected[: _LISTED - 1], Rejected(outcome.line, _GAVE_UP)]
    if len(rejected) > _LISTED:
        unlisted = rejected[_LISTED - 1 :]
        rejected[_LISTED - 1 :] = [Rejected(unlisted[0].line, f"this and {len(unlisted) - 1} more lines were rejected")]
    return events, rejected


def _pieces(body: bytes) -> Iterable[Piece]:
    """Splits a body into records. One short line, which most senders post, needs no splitting."""
    if len(body) <= _CHUNK_BYTES and body.find(b"\n") in (-1, len(body) - 1):
        with suppress(BadRecord):
            return records_in(body, 1)
    return _split(body)


def _split(body: bytes) -> Iterator[Piece]:
    splitter = Splitter()
    for start in range(0, len(body), _CHUNK_BYTES):
        yield from splitter.feed(body[start : start + _CHUNK_BYTES])
    yield from splitter.finish()


def _event_in(record: JsonRecord, may_outgrow_limit: bool) -> Event | Rejected:
    try:
        event = event_of(record.value)
        if may_outgrow_limit:
            validate(event)
    except BadRecord as error:
        return Rejected(record.line, str(error))
    return event
