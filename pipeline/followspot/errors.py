"""The errors that are the user's to act on, as opposed to bugs."""


class FollowspotError(Exception):
    """Ends a command with its message as one line, and no traceback. The message names the cause."""


class BadRecord(ValueError):
    """One record of the input cannot be used. Its neighbours are unaffected."""


class Unavailable(FollowspotError):
    """Events cannot be stored just now. Nothing was acknowledged, and the same events can be offered again."""

    def __init__(self, message: str, retry_after: float = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after
