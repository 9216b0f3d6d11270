"""Resume cursors of the fleet's feed, by which a viewer that reconnects gets only what it missed."""

from collections import OrderedDict, deque
from typing import NamedTuple

_VIEWERS_REMEMBERED = 256
_FRAMES_REMEMBERED = 4


class Sent(NamedTuple):
    """What a viewer holds after one frame."""

    cursor: str
    """The viewer's name, a dash, and the frame's number."""
    hashes: dict[str, dict[str, int]]
    """Of all that the viewer holds after this frame: by list and id, and under "parts" by name."""


class Cursors:
    """The last few frames of the last few viewers."""

    def __init__(self) -> None:
        self._viewers: OrderedDict[str, deque[Sent]] = OrderedDict()

    def remember(self, sent: Sent) -> None:
        viewer = sent.cursor.partition("-")[0]
        self._viewers.setdefault(viewer, deque(maxlen=_FRAMES_REMEMBERED)).append(sent)
        self._viewers.move_to_end(viewer)
        if len(self._viewers) > _VIEWERS_REMEMBERED:
            self._viewers.popitem(last=False)

    def load(self, cursor: str) -> Sent | None:
        return next((sent for sent in self._viewers.get(cursor.partition("-")[0], ()) if sent.cursor == cursor), None)
