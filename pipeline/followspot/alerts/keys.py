"""The Redis keys of alerts and their delivery. Part of the stored format."""

from followspot.store.keys import Keys


class AlertKeys:
    """The key names, under the store's prefix."""

    def __init__(self, keys: Keys) -> None:
        self._prefix = prefix = keys.prefix + "alerts:"
        self.sessions = keys.sessions
        self.rows = prefix + "rows"
        """Hash: alert id to its row, as JSON."""
        self.all = prefix + "all"
        """Sorted set: alert ids by when they fired."""
        self.firing = prefix + "firing"
        """Sorted set: those of `all` that are firing."""
        self.notices = prefix + "notices"
        """Hash: a notice's id to the notice, which the outboxes share. It goes once no destination needs it."""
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

    def needed_by(self, notice_id: str) -> str:
        """Set: the names of the destinations that still need the notice."""
        return f"{self._prefix}needed-by:{notice_id}"

    def outbox(self, destination: str) -> str:
        """List of tickets, oldest first."""
        return f"{self._prefix}outbox:{destination}"

    def closings(self, destination: str) -> str:
        """Hash: for each alert that it may hold open, the id of the notice that resolves it to a bare row."""
        return f"{self._prefix}closings:{destination}"

    def held_open(self, destination: str) -> str:
        """Set: the ids of the alerts that it has taken as firing, and that are sent again until they resolve."""
        return f"{self._prefix}held-open:{destination}"

    def withheld(self, destination: str) -> str:
        """Set: the ids of the alerts that fired while muted, so that it must not be told of their end either."""
        return f"{self._prefix}withheld:{destination}"

    def lease(self, destination: str) -> str:
        return f"{self._prefix}lease:{destination}"
