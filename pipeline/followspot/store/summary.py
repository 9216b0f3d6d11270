"""A session's summary: its row, and the few values by which lists filter, order and count it."""

from collections import Counter
from enum import IntEnum
from functools import cache
from sys import intern
from typing import Literal, Self, get_args

import msgspec

from followspot.rows import RunState, SessionRow, Verdict
from followspot.store.terms import plain

Redness = Literal["still", "fixed", "none"]

NEEDS_A_PERSON_FOR = 24 * 60 * 60
"""Seconds after its last event. Without an end, old history would bury today's runs."""
COUNTED = {
    **{state: ("state", state) for state in get_args(RunState)},
    **{verdict: ("verdict", verdict) for verdict in get_args(Verdict) if verdict != "none"},
    "still_red": ("redness", "still"),
}
"""The totals that count sessions, each with the field and the value that it counts."""
SUMMED = ("actions", "red")
"""The totals that add up a field."""
TOTALS = ("sessions", "attention", *COUNTED, *SUMMED)
FACETS = ("agent", "project", "model", "branch")
"""The fields whose values a list offers as filters."""

_PROJECT_LENGTH = 256

_session_row = msgspec.json.Decoder(SessionRow).decode


class Urgency(IntEnum):
    """How soon a person should look at a session. The archive stores these numbers."""

    WAITING = 0
    STOPPED_BADLY = 1
    RUNNING_RED = 2
    RUNNING = 3
    AT_REST = 4

    @property
    def needs_a_person(self) -> bool:
        return self <= Urgency.STOPPED_BADLY


class Summary(msgspec.Struct, frozen=True):
    """What lists know of a session, whether it is in Redis or in the archive."""

    id: str
    json: bytes
    parent_id: str | None
    state: RunState
    verdict: Verdict
    redness: Redness
    agent: str | None
    project: str | None
    model: str | None
    branch: str | None
    labels: tuple[str, ...]
    """Each as NAME=VALUE."""
    words: str
    """Its own names, for a search."""
    started: float
    active: float
    urgency: Urgency
    actions: int
    red: int

    @classmethod
    def of(cls, json: bytes, committed: float, now: float) -> Self:
        row = _session_row(json)
        # A sender's clock may run ahead, which must not pin its session to the top.
        active = min(row.updated or committed, committed)
        labels = tuple(intern(f"{name}={value}") for name, value in row.labels.items())
        names = (row.id, row.title, row.prompt, row.agent, row.cwd, row.branch, *labels)
        return cls(
            id=row.id,
            json=json,
            parent_id=row.parent_id,
            state=row.state,
            verdict=row.verdict or "none",
            redness="still" if row.counts.still_red else "fixed" if row.counts.failures else "none",
            agent=row.agent and intern(row.agent),
            project=project_of(row.repository or row.cwd),
            model=row.model and intern(row.model),
            branch=row.branch,
            labels=labels,
            words=plain("\0".join(filter(None, names))),
            started=min(row.started or committed, active),
            active=active,
            urgency=_urgency_of(row, is_recent=now - active < NEEDS_A_PERSON_FOR),
            actions=row.counts.actions,
            red=row.counts.red,
        )

    @property
    def recency(self) -> tuple[float, str]:
        """The key by which the most recently active sorts last."""
        return self.active, self.id

    def add_to(self, totals: Counter[str], times: int) -> None:
        totals["sessions"] += times
        totals["attention"] += times * self.urgency.needs_a_person
        for name in _totals_counting(self.state, self.verdict, self.redness):
            totals[name] += times
        for name in SUMMED:
            totals[name] += times * getattr(self, name)


@cache
def _totals_counting(state: RunState, verdict: Verdict, redness: Redness) -> list[str]:
    its = {"state": state, "verdict": verdict, "redness": redness}
    return [name for name, (field, value) in COUNTED.items() if its[field] == value]


def project_of(folder: str | None) -> str | None:
    return folder and intern((folder.replace("\\", "/").rstrip("/").rpartition("/")[2] or folder)[:_PROJECT_LENGTH])


def _urgency_of(row: SessionRow, is_recent: bool) -> Urgency:
    is_failing = row.counts.still_red > 0 if row.verdict is None else row.verdict == "failing" or row.contradicted
    if row.state == "running":
        return Urgency.RUNNING_RED if is_failing else Urgency.RUNNING
    if is_recent and row.state == "waiting":
        return Urgency.WAITING
    # What a subagent leaves failing is its parent's to deal with.
    is_left_failing = (is_failing or row.error) and row.parent_id is None
    if is_recent and (is_left_failing or (row.state == "silent" and row.counts.pending)):
        return Urgency.STOPPED_BADLY
    return Urgency.AT_REST
