"""The `Sender` protocol, and the error that reports a failed delivery."""

from collections.abc import Callable
from typing import Protocol

from followspot.alerts.notices import Notice, Summary

HELD_OPEN = 30 * 86400
"""Alertmanager closes an alert that is not sent again, unless its end is stated. We say when it is really over."""


class Undelivered(Exception):
    """A failed delivery. Its message says why, and never holds the address."""

    def __init__(self, reason: str, *, for_good: bool = False, suspect: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.for_good, self.retry_after = for_good, retry_after
        self.suspect = suspect
        """The cause may lie in this notice, and others might get through."""


Check = Callable[[], None]


class Sender(Protocol):
    """Sends notices to one destination."""

    async def send(self, news: Notice | Summary, last_check: Check | None = None) -> None:
        """Raises Undelivered. `last_check` is called as late as can be, and what it raises stops the sending."""

    async def aclose(self) -> None: ...
