from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    fact: str
    advice: str = ""


NO_DESTINATIONS = Finding("note", "none, so alerts show only on the page", "--notify URL adds one.")
