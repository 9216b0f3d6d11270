"""A session as lists see it: its row, and the little of it by which they choose, order and count."""

from collections import Counter
from enum import IntEnum
from sys import intern
from typing import Literal, Self, get_args

import msgspec

from followspot.fleet.terms import plain
from followspot.rows import RunState, SessionRow

Redness = Literal["still", "fixed", "none"]

NEEDS_A_PERSON_FOR = 24 * 60 * 60
"""Seconds after its last event. Without an end, old history would bury today's runs."""
TOTALS = ("sessions", "attention", *get_args(RunState), "still_red", "actions", "red")

_session_row = msgspec.json.Decoder(SessionRow).decode


class Urgency(IntEnum):
    WAITING = 0
    STOPPED_BADLY = 1
    RUNNING_RED = 2
    RUNNING = 3
    AT_REST = 4

    @property
    def needs_a_person(self) -> bool:
        return self <= Urgency.STOPPED_BADLY


class Entry(msgspec.Struct, frozen=True):
    id: str
    json: bytes
    parent_id: str | None
    state: RunState
    redness: Redness
    agent: str | None
    project: str | None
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
        folder = row.repository or row.cwd
        return cls(
            id=row.id,
            json=json,
            parent_id=row.parent_id,
            state=row.state,
            redness="still" if row.counts.still_red else "fixed" if row.counts.failures else "none",
            agent=row.agent and intern(row.agent),
            project=folder and intern(folder.replace("\\", "/").rstrip("/").rpartition("/")[2] or folder),
            labels=labels,
            words=plain("\0".join(filter(None, names))),
            started=row.started or committed,
            active=active,
            urgency=_urgency_of(row, is_recent=now - active < NEEDS_A_PERSON_FOR),
            actions=row.counts.actions,
            red=row.counts.red,
        )

    def add_to(self, totals: Counter[str], times: int) -> None:
        totals["sessions"] += times
        totals["attention"] += times * self.urgency.needs_a_person
        totals[self.state] += times
        totals["still_red"] += times * (self.redness == "still")
        totals["actions"] += times * self.actions
        totals["red"] += times * self.red


def _urgency_of(row: SessionRow, is_recent: bool) -> Urgency:
    counts = row.counts
    if row.state == "running":
        return Urgency.RUNNING_RED if counts.still_red else Urgency.RUNNING
    if is_recent and row.state == "waiting":
        return Urgency.WAITING
    # What a subagent leaves red is its parent's to deal with.
    is_left_red = (counts.still_red or row.error) and row.parent_id is None
    if is_recent and (is_left_red or (row.state == "silent" and counts.pending)):
        return Urgency.STOPPED_BADLY
    return Urgency.AT_REST
