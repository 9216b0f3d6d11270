"""The errors that are the user's to act on, as opposed to bugs."""


class FollowspotError(Exception):
    """Ends a command with its message as one line, and no traceback. The message names the cause."""


class BadRecord(ValueError):
    """One record of the input cannot be used. Its neighbours are unaffected."""
