"""Replays recorded events as if they were live, to show what the rules would have sent."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from followspot.events import Event
from followspot.fold.alerting.lifecycle import AlertChange
from followspot.fold.alerting.monitor import PassedOver
from followspot.fold.replay import Replay
from followspot.fold.session import Changes
from followspot.fold.settings import FoldSettings
from followspot.rows import ActionRow


@dataclass(slots=True)
class Rehearsal:
    """What the rules made of one session."""

    session_id: str
    changes: list[AlertChange] = field(default_factory=list)
    red_exits: dict[str, ActionRow] = field(default_factory=dict)
    passed_over: list[PassedOver] = field(default_factory=list)


def rehearse(events: Iterable[Event], settings: FoldSettings) -> list[Rehearsal]:
    rehearsals: dict[str, Rehearsal] = {}
    for changes in _as_if_live(events, Replay(settings)):
        rehearsal = rehearsals.setdefault(changes.session.id, Rehearsal(changes.session.id))
        rehearsal.changes += changes.alerts
        rehearsal.passed_over += changes.passed_over
        actions = (row for row in changes.feed if isinstance(row, ActionRow))
        rehearsal.red_exits |= {row.id: row for row in actions if row.status == "failed"}
    return [*rehearsals.values()]


def _as_if_live(events: Iterable[Event], replay: Replay) -> Iterator[Changes]:
    clocks: dict[str, float] = {}
    for event in events:
        now = clocks[event.session_id] = max(clocks.get(event.session_id, 0), event.time or 0)
        yield from replay.take([replace(event, backfill=False)], now)
    yield from replay.pass_time(math.inf)
