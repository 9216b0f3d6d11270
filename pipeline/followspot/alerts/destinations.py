"""Destinations of notices. An address is a secret: only the name appears in keys, logs and answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal
from urllib.parse import urlsplit

from followspot.alerts.senders.base import Sender
from followspot.alerts.settings import AlertSettings, revealed
from followspot.errors import FollowspotError

NAME = re.compile(r"[\w.-]{1,64}")
_SCHEME = re.compile(r"([A-Za-z0-9]{1,24})://")
_UNNAMED = re.compile(r"[a-z0-9]+-[0-9a-f]{6}")
_DISCORD_BETA = re.compile(r"(?<=^https://)(?:ptb|canary)\.(?=discord)")
# Apprise knows more web addresses, but some only by their path, which a plain webhook may have too.
_CHAT_WEBHOOK = re.compile(
    r"https://(?:discord(?:app)?\.com/api/webhooks|hooks\.slack(?:-gov)?\.com/services|chat\.googleapis\.com|ntfy\.sh)/",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Destination:
    """A named address, and the kind of receiver behind it."""

    name: str
    kind: Literal["webhook", "alertmanager", "apprise"]
    address: str = field(repr=False)

    @property
    def keeps_state(self) -> bool:
        """Whether the receiver holds an alert open until told otherwise, and does its own grouping."""
        return self.kind == "alertmanager"


def destinations_of(settings: AlertSettings, notify: Sequence[str]) -> list[Destination]:
    """Parses the configured destinations. Raises FollowspotError for a mistake."""
    for name in settings.destinations:
        if not NAME.fullmatch(name):
            raise FollowspotError("alerts.destinations: a name has up to 64 letters, digits, dots and hyphens")
    named = [
        _destination(name, address, f"alerts.destinations.{name}") for name, address in settings.destinations.items()
    ]
    unnamed = [_destination(None, address, f"--notify, address {at}") for at, address in enumerate(notify, 1)]
    by_address = {one.address: one for one in unnamed if all(one.address != other.address for other in named)}
    return [*named, *by_address.values()]


def is_unnamed(name: str) -> bool:
    """Whether this is the name that a --notify address gets, which changes with the address."""
    return _UNNAMED.fullmatch(name) is not None


def sender_for(destination: Destination, settings: AlertSettings) -> Sender:
    """Makes the destination's sender. Each kind's library is imported only if it is needed."""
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
        if not _is_known_to_apprise(address):
            raise FollowspotError(f"{setting}: Apprise cannot use this {scheme[0]} address")
        return Destination(name or f"{scheme[1].lower()}-{fingerprint}", "apprise", address)
    if chat := _as_chat_address(address):
        return Destination(name or f"webhook-{fingerprint}", "apprise", chat)
    from followspot.alerts.senders.http import is_usable

    if not is_usable(address):
        raise FollowspotError(f"{setting}: its host or port is not valid")
    if urlsplit(address).path.rstrip("/").endswith("/api/v2/alerts"):
        return Destination(name or f"alertmanager-{fingerprint}", "alertmanager", address)
    return Destination(name or f"webhook-{fingerprint}", "webhook", address)


def _as_chat_address(address: str) -> str | None:
    """An address that was pasted from a chat service, as Apprise spells it. None for any other."""
    address = _DISCORD_BETA.sub("", address).replace("?thread_id=", "?thread=")
    return address if _CHAT_WEBHOOK.match(address) and _is_known_to_apprise(address) else None


def _is_known_to_apprise(address: str) -> bool:
    from followspot.alerts.senders.apprise import is_known

    return is_known(address)
