"""Claude Code's tokens, as a running total for each turn.

Nearly every call has a reply of its own, so an event for each would be a third of all events. The
fold keeps the highest total under an id, so of those in one reading only the highest need be sent.
"""

from followspot.events import Usage

_NONE = Usage()


class TurnUsage:
    def __init__(self) -> None:
        self.id: str | None = None
        """That of the turn's first reply, which every channel and every reading agrees on."""
        self.total = _NONE
        self._replies: dict[str | None, Usage] = {}

    def begin_turn(self) -> None:
        self.id, self.total = None, _NONE

    def count(self, reply_id: str | None, stated: Usage) -> bool:
        """Whether the total rose. Each block of a reply repeats its counts so far, and so does a replay."""
        known = self._replies.get(reply_id, _NONE)
        highest = self._replies[reply_id] = stated if known is _NONE else known.highest(stated)
        if highest == known:
            return False
        self.id, total = self.id or reply_id, self.total
        self.total = Usage(
            total.input + highest.input - known.input,
            total.cached + highest.cached - known.cached,
            total.output + highest.output - known.output,
        )
        return True
