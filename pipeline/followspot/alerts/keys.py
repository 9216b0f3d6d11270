"""The Redis keys of alerts and their delivery. Part of the stored format."""

from followspot.store.keys import Keys


class AlertKeys:
    """The key names, under the store's prefix."""

    def __init__(self, keys: Keys) -> None:
        self._prefix = prefix = keys.prefix + "alerts:"
        self.rows = prefix + "rows"
        """Hash: alert id to its row, as JSON."""
        self.all = prefix + "all"
        """Sorted set: alert ids by when they fired."""
        self.firing = prefix + "firing"
        """Sorted set: those of `all` that are firing."""
        self.notices = prefix + "notices"
        """Hash: a notice's id to the notice, which the outboxes share."""
        self.acknowledged = prefix + "acknowledged"
        """Set of alert ids."""
        self.muted = prefix + "muted"
        """Set of session ids."""
        self.destinations = prefix + "destinations"
        """Hash: a destination's name to how its delivery stands."""
        self.version = prefix + "version"
        """A counter, which goes up with every change."""

    def of_session(self, session_id: str) -> str:
        """Sorted set: those of `all` that are this session's."""
        return f"{self._prefix}session:{session_id}"

    def failures(self, alert_id: str) -> str:
        """Hash: a destination's name to why it has not taken the alert."""
        return f"{self._prefix}failures:{alert_id}"

    def outbox(self, destination: str) -> str:
        """List of tickets, oldest first."""
        return f"{self._prefix}outbox:{destination}"

    def closings(self, destination: str) -> str:
        """Hash: for each alert that it may hold open, the id of the notice that resolves it to a bare row."""
        return f"{self._prefix}closings:{destination}"

    def lease(self, destination: str) -> str:
        return f"{self._prefix}lease:{destination}"
