"""The `Sender` protocol, and the error that reports a failed delivery."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from followspot.alerts.notices import Notice, Summary

RESEND_EVERY = 60
"""Seconds between repeats of a firing alert to a destination that keeps state."""


@dataclass(eq=False)
class Undelivered(Exception):
    """A failed delivery. Its reason never holds the address."""

    reason: str
    for_good: bool = False
    """Trying this notice again cannot help."""
    suspect: bool = False
    """The cause may lie in this notice, and others might get through."""
    partial: bool = False
    """Some of the address's recipients have the notice."""
    is_rate_limit: bool = False
    retry_after: float = 0

    def __str__(self) -> str:
        return self.reason


@dataclass
class Attempt:
    """One try at sending a notice."""

    last_check: Callable[[], None] = lambda: None
    """The sender calls it as late as it can. What it raises stops the sending."""
    reached: set[str] = field(default_factory=set)
    """Digests of the recipients that have the notice. A sender with several skips these, and adds to them."""


class Sender(Protocol):
    """Sends notices to one destination."""

    async def send(self, news: Notice | Summary, attempt: Attempt) -> None:
        """Sends the notice, or raises Undelivered."""

    async def aclose(self) -> None: ...
