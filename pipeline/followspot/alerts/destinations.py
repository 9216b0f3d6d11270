"""Where notices go. An address is a secret: only the name appears in keys, logs and answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, Protocol
from urllib.parse import urlsplit

from followspot.alerts.notices import Notice, Summary
from followspot.alerts.settings import AlertSettings, revealed
from followspot.errors import FollowspotError

NAME = re.compile(r"[\w.-]{1,64}")
HELD_OPEN = 30 * 86400
"""Alertmanager closes an alert that is not sent again, unless its end is stated. We say when it is really over."""
_SCHEME = re.compile(r"([A-Za-z0-9]{1,24})://")


@dataclass(frozen=True, slots=True)
class Destination:
    name: str
    kind: Literal["webhook", "alertmanager", "apprise"]
    address: str = field(repr=False)

    @property
    def keeps_state(self) -> bool:
        """It holds an alert open until told otherwise, and does its own grouping."""
        return self.kind == "alertmanager"


class Undelivered(Exception):
    """Its message says why, and never holds the address."""

    def __init__(self, reason: str, *, for_good: bool = False, suspect: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.for_good, self.retry_after = for_good, retry_after
        self.suspect = suspect
        """The cause may lie in this notice, and others might get through."""


Check = Callable[[], None]


class Sender(Protocol):
    async def send(self, news: Notice | Summary, last_check: Check | None = None) -> None:
        """Raises Undelivered. `last_check` is called as late as can be, and what it raises stops the sending."""

    async def aclose(self) -> None: ...


def destinations_of(settings: AlertSettings, notify: Sequence[str]) -> list[Destination]:
    """Raises FollowspotError for a mistake."""
    for name in settings.destinations:
        if not NAME.fullmatch(name):
            raise FollowspotError("alerts.destinations: a name has up to 64 letters, digits, dots and hyphens")
    named = [
        _destination(name, address, f"alerts.destinations.{name}") for name, address in settings.destinations.items()
    ]
    unnamed = [_destination(None, address, f"--notify, address {at}") for at, address in enumerate(notify, 1)]
    by_address = {one.address: one for one in unnamed if all(one.address != other.address for other in named)}
    return [*named, *by_address.values()]


def sender_for(destination: Destination, settings: AlertSettings) -> Sender:
    """Each kind's library is imported only if there is such a destination."""
    if destination.kind == "apprise":
        from followspot.alerts.senders.apprise import AppriseSender

        return AppriseSender(destination.address)
    if destination.kind == "alertmanager":
        from followspot.alerts.senders.alertmanager import Alertmanager

        return Alertmanager(destination.address)
    from followspot.alerts.senders.webhook import Webhook

    return Webhook(destination.address, settings.signing_key())


def _destination(name: str | None, given: str, setting: str) -> Destination:
    address = revealed(given.strip(), setting)
    scheme = _SCHEME.match(address)
    if scheme is None:
        raise FollowspotError(f"{setting}: it must begin with http://, https:// or an Apprise scheme such as slack://")
    fingerprint = sha256(address.encode(errors="replace")).hexdigest()[:6]
    if scheme[1].lower() not in ("http", "https"):
        from followspot.alerts.senders.apprise import is_known

        if not is_known(address):
            raise FollowspotError(f"{setting}: Apprise cannot use this {scheme[0]} address")
        return Destination(name or f"{scheme[1].lower()}-{fingerprint}", "apprise", address)
    from followspot.alerts.senders.http import is_usable

    if not is_usable(address):
        raise FollowspotError(f"{setting}: its host or port is not valid")
    if urlsplit(address).path.rstrip("/").endswith("/api/v2/alerts"):
        return Destination(name or f"alertmanager-{fingerprint}", "alertmanager", address)
    return Destination(name or f"webhook-{fingerprint}", "webhook", address)
