"""The `[alerts]` table of the settings. See docs/alerts.md."""

import base64
import os
from typing import Annotated

from msgspec import Meta, Struct

from followspot.errors import FollowspotError
from followspot.fold.alerting.rules import Duration, seconds


class AlertSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where and how notices are sent."""

    destinations: dict[str, str] = {}
    """Addresses by name."""
    signing_secret: str = ""
    include_output: bool = False
    send_resolved: bool = True
    storm_cap: Annotated[int, Meta(ge=1)] = 20
    """Notices to one destination in one `storm_window`. The rest become a summary."""
    storm_window: Duration = 30
    give_up_after: Duration = "24h"

    def __post_init__(self) -> None:
        seconds(self.storm_window)
        seconds(self.give_up_after)

    def signing_key(self) -> bytes:
        """The key that signs notices, or empty. After `whsec_` comes base64, as Standard Webhooks writes secrets."""
        secret = revealed(self.signing_secret, "alerts.signing_secret")
        if not secret.startswith("whsec_"):
            return secret.encode()
        try:
            return base64.b64decode(secret.removeprefix("whsec_") + "==")
        except ValueError:
            raise FollowspotError("alerts.signing_secret: what follows whsec_ must be base64") from None

    def signing_caveat(self) -> str | None:
        """A warning if a Standard Webhooks library would take the secret for another key than we do."""
        if not self.signing_secret or revealed(self.signing_secret, "alerts.signing_secret").startswith("whsec_"):
            return None
        return (
            "alerts.signing_secret does not begin with whsec_, so its text is the key. "
            "Give a Standard Webhooks library whsec_ and the base64 of that text"
        )


def revealed(value: str, setting: str) -> str:
    """The setting's value, read from the variable if it is given as `env:NAME`."""
    if not value.startswith("env:"):
        return value
    variable = value.removeprefix("env:")
    if not os.environ.get(variable):
        raise FollowspotError(f"{setting}: the variable {variable} is not set")
    return os.environ[variable].strip()
