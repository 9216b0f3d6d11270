"""Tells a run's failure from an error that the agent will try again after, where a recording shows both alike."""

import re

_PASSING = re.compile(r"(?i)\b(?:429|5\d\d)\b|overloaded|rate.?limit|connection|network|fetch failed|timed? ?out")
_LASTING = re.compile(r"(?i)usage.?limit|quota|billing|balance|budget")
_OPENING = 2000


class Retries:
    """Counts the errors of the model's API since its last good reply."""

    def __init__(self, attempts: int) -> None:
        """`attempts` is how often the agent sends a request, by default, before it gives up."""
        self._attempts, self._errors = attempts, 0

    def reset(self) -> None:
        self._errors = 0

    def gives_up(self, error: str) -> bool:
        self._errors += 1
        may_pass = _PASSING.search(error, 0, _OPENING) and not _LASTING.search(error, 0, _OPENING)
        return not may_pass or self._errors >= self._attempts
