"""Building an event checks nothing, so each one that an adapter made is checked before it is let into the log."""

import msgspec

from followspot import limits
from followspot.errors import BadRecord
from followspot.events import Event
from followspot.util.text import clip

_ENCODER = msgspec.msgpack.Encoder()
_DECODER: msgspec.msgpack.Decoder[Event] = msgspec.msgpack.Decoder(Event)


def validate(event: Event) -> None:
    """Raises BadRecord for an event that could not be stored, or read back."""
    try:
        stored = _ENCODER.encode(event)
        _DECODER.decode(stored)
    except (msgspec.MsgspecError, OverflowError, UnicodeError) as error:
        raise BadRecord(f"not a valid event: {clip(str(error), 200)}") from None
    if len(stored) > limits.EVENT_BYTES:
        raise BadRecord(limits.EVENT_TOO_LARGE)
