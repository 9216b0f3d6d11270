"""What a check of `doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """One line of the report, with what to do about it."""

    level: Literal["ok", "note", "problem"]
    fact: str
    advice: str = ""


NO_DESTINATIONS = Finding("note", "none, so alerts show only on the page", "--notify URL adds one.")
