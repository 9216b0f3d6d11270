"""What only other files tell of a Claude Code transcript: whose history it copied, and which call started it."""

import math
from pathlib import PurePath
from typing import NamedTuple

from followspot.adapters import fields
from followspot.adapters.base import Neighbours, Origin
from followspot.adapters.claude_code.results import detail_of
from followspot.util.jsontext import objects_in

RecordKey = tuple[str, float]
"""A record's uuid and time, both of which a copy keeps."""

_MOST_FORKS = 32


class _History(NamedTuple):
    session_id: str | None
    records: set[RecordKey]


def copied_records(origin: Origin) -> set[RecordKey]:
    """Returns the records that this transcript shares with an older one beside it.

    Nothing marks the copy. So that shared records count once, the original is taken to be the file
    that stopped at the fork or went on first, or else the one that was changed first.
    """
    path, neighbours = origin.path, origin.neighbours
    if path is None or neighbours is None or len(family := neighbours.opening_alike(path, "uuid")) < 2:
        return set()
    own, copied = _history(neighbours, path), set()
    for place, relative in enumerate(family[:_MOST_FORKS]):
        if relative != path and (other := _history(neighbours, relative)).session_id != own.session_id:
            theirs, ours = _went_on(other, own), _went_on(own, other)
            if (theirs, place) < (ours, family.index(path)):
                copied |= own.records & other.records
    return copied


def workflow_run(origin: Origin) -> PurePath | None:
    """Returns the folder SESSION/subagents/workflows/RUN, if the transcript is of a workflow's agent."""
    path = origin.path
    return path.parent if path and path.parts[-4:-2] == ("subagents", "workflows") and len(path.parts) > 5 else None


def workflow_call(origin: Origin, run: PurePath) -> str | None:
    """Returns the id of the call that launched a workflow's run, once the parent's transcript has its result."""
    session = run.parents[2]
    parent = session.with_name(f"{session.name}.jsonl")
    for record in origin.neighbours.records(parent, run.name) if origin.neighbours else ():
        if fields.mapping(detail_of(record)).get("runId") == run.name:
            for block in objects_in(fields.mapping(record.get("message")).get("content")):
                return fields.identifier(block.get("tool_use_id"))
    return None


def _history(neighbours: Neighbours, path: PurePath) -> _History:
    session_id, records = None, set()
    for its_session, uuid, stamp in neighbours.values(path, "sessionId", "uuid", "timestamp"):
        if fields.text(uuid) and (time := fields.seconds(stamp)):
            session_id = fields.text(its_session) or session_id
            records.add((uuid, time))
    return _History(session_id, records)


def _went_on(one: _History, other: _History) -> float:
    return min((time for _, time in one.records - other.records), default=-math.inf)
