"""What all the events of one record share, to be spread into each: `TurnEnd(**stamp)`."""

from typing import TypedDict


class Stamp(TypedDict):
    session_id: str
    time: float | None
