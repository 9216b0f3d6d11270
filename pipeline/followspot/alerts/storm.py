"""The storm cap, which turns a burst of notices into one summary.

Notices are counted by when they arose, not by when they are sent, so that a receiver which was down
for a day still gets each of that day's notices.
"""

from typing import NamedTuple

from msgspec import Struct


class StormWindow(Struct, frozen=True):
    """When the current window ends, and how many notices it has had."""

    end: float = 0
    used: int = 0


class StormCap(NamedTuple):
    """The limit of so many notices in so many seconds."""

    notices: int
    seconds: float

    def window_at(self, window: StormWindow, time: float) -> StormWindow:
        return window if time < window.end else StormWindow(time + self.seconds)

    def is_full(self, window: StormWindow) -> bool:
        """Whether the window's further notices must wait for its end, and go as one."""
        return window.used >= self.notices

    def after_sending(self, window: StormWindow, count: int) -> StormWindow:
        """The window after a send. After a summary of more than the cap, the next window starts full."""
        if count > self.notices:
            return StormWindow(window.end + self.seconds, self.notices)
        return StormWindow(window.end, window.used + count)
