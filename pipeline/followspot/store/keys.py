"""The names of things in Redis. Part of the stored format.

A session's id comes last in a key, after a fixed word, so no id can spell another session's key.
"""

RELOAD = ""
"""In a set of revisions: something was removed, so a viewer from before this must start again."""
VERDICT = "v"
"""In a set of revisions: the verdict's evidence, which is in no row, may have changed."""
SESSION_FIELD = "s"
ORIGIN_FIELD = "o"
"""In a session's hash of rows: see `Snapshot.origin`."""


def feed_field(position: int) -> str:
    return f"p{position}"


def turn_field(number: int) -> str:
    return f"t{number}"


def file_field(path: str) -> str:
    return "f" + path


def child_field(session_id: str) -> str:
    return "c" + session_id


class Keys:
    """The key names, each with the type and content of its value."""

    def __init__(self) -> None:
        prefix = self.prefix = "followspot:"
        self.format = prefix + "format"
        """Hash: the format's version, and the log that the cursors point into."""
        self.log = prefix + "log"
        self.cursors = prefix + "cursors"
        """Hash: partition to "TOKEN POSITION"."""
        self.revision = prefix + "revision"
        """The number of the last commit."""
        self.sessions = prefix + "sessions"
        """Hash: session id to its row, as JSON."""
        self.activity = prefix + "activity"
        """Sorted set: session ids by the time of their last event."""
        self.arrivals = prefix + "arrivals"
        """Sorted set: session ids by when their last event reached us."""
        self.changed = prefix + "changed"
        """Sorted set: session ids, and RELOAD, by the revision of their last change."""
        self.partitions = prefix + "partitions"
        """Hash: session id to its partition."""
        self.reds = prefix + "reds"
        """Sorted set: every red action as "POSITION SESSION", by its time."""
        self.deleted = prefix + "deleted"
        """Hash: the id of each session that a person deleted, to when, as JSON."""
        self.unread = prefix + "unread"
        """Hash: the sessions whose inbox holds something, each with its partition."""
        self.awaited = prefix + "awaited"
        """Set: the sessions that are not in Redis, but have something in their inbox or need a timer."""
        self.imported_running = prefix + "imported-running"
        """Sorted set: the sessions that were imported while they ran and are not awaited yet, by when."""
        self.removing = prefix + "removing"
        """Sorted set: the deleted sessions that the archive may still have, by when they were deleted."""
        self.incomplete = prefix + "incomplete"
        """Set: the sessions in Redis of which the archive has more."""
        self.archive_trouble = prefix + "archive-trouble"
        """String: why an archiver cannot write. It expires."""
        self.bookmarks = prefix + "bookmarks"
        self.set_aside = prefix + "set-aside"
        self.swept = prefix + "swept"
        self.questions = prefix + "questions"
        """List: the questions that were put to a model, with their answers, as JSON. The newest is first."""
        self.wake = prefix + "wake"
        """Channel: a JSON list of the sessions that a commit changed."""

    def timers(self, partition: int) -> str:
        """Sorted set: session ids by their next deadline."""
        return f"{self.prefix}timers:{partition}"

    def time_series(self, day: int) -> str:
        """String: for each minute of a day, 32-bit counts of all sessions' actions and red ones. It expires."""
        return f"{self.prefix}pulse:{day}"

    def ask_spend(self, day: int) -> str:
        """Hash: the dollars and the tokens that a day's questions have used. It expires."""
        return f"{self.prefix}ask-spend:{day}"

    def memory(self, session_id: str) -> str:
        """Hash: the fold's entries."""
        return f"{self.prefix}memory:{session_id}"

    def rows(self, session_id: str) -> str:
        """Hash: the feed, turn and file rows, as JSON."""
        return f"{self.prefix}rows:{session_id}"

    def revisions(self, session_id: str) -> str:
        """Sorted set: the fields that changed last, by revision."""
        return f"{self.prefix}revisions:{session_id}"

    def files(self, session_id: str) -> str:
        """Sorted set: the fields of the file rows, by first access."""
        return f"{self.prefix}files:{session_id}"

    def outline(self, session_id: str) -> str:
        """String: a mark for each position in the feed."""
        return f"{self.prefix}outline:{session_id}"

    def children(self, session_id: str) -> str:
        """Sorted set: the ids of its subagents' sessions, by their start."""
        return f"{self.prefix}children:{session_id}"

    def inbox(self, session_id: str) -> str:
        """List: its subagents' reports that it has yet to fold."""
        return f"{self.prefix}inbox:{session_id}"

    def terms(self, session_id: str) -> str:
        """String: the commands and paths that a search looks through."""
        return f"{self.prefix}terms:{session_id}"

    def of_session(self, session_id: str) -> list[str]:
        """The keys that leave Redis with the session. Its inbox and its subagents may outstay it."""
        keys = (self.memory, self.rows, self.revisions, self.files, self.outline, self.terms)
        return [key(session_id) for key in keys]
