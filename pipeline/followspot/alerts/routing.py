"""Routing: which destinations are told of a change to an alert."""

from collections.abc import Sequence

from followspot.alerts.destinations import NAME, Destination, destinations_of
from followspot.alerts.settings import AlertSettings
from followspot.errors import FollowspotError
from followspot.fold.alerting.lifecycle import AlertChange
from followspot.fold.alerting.rules import Rules


class Routing:
    """The destinations, and the choice among them. Making one raises FollowspotError for a bad setting."""

    def __init__(self, settings: AlertSettings, notify: Sequence[str], rules: Rules) -> None:
        self._send_resolved = settings.send_resolved
        self.destinations = destinations_of(settings, notify)
        _check_names(rules, self.destinations)
        settings.signing_key()

    def is_news(self, change: AlertChange) -> bool:
        return change.notify and (self._send_resolved or change.alert.state == "firing")

    def of(self, change: AlertChange) -> list[Destination]:
        return [
            destination
            for destination in self.destinations
            if (change.to is None or destination.name in change.to)
            and (self.is_news(change) or (destination.keeps_state and change.alert.state == "resolved"))
        ]


def _check_names(rules: Rules, destinations: Sequence[Destination]) -> None:
    known = [destination.name for destination in destinations]
    for rule_name, rule in rules.items():
        if unknown := [name for name in rule.to or () if name not in known]:
            what = repr(unknown[0]) if NAME.fullmatch(unknown[0]) else "by that name (it takes names, not addresses)"
            there = ", ".join(known) or "none"
            raise FollowspotError(f"rules.{rule_name}.to: there is no destination {what}; there are: {there}")
