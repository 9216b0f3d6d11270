"""What the rules would have made of recorded events, had each arrived as it happened."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from followspot.events import Event
from followspot.fold.alerts import AlertChange
from followspot.fold.memory import Memory
from followspot.fold.monitor import PassedOver
from followspot.fold.rules import Rules
from followspot.fold.session import Fold
from followspot.rows import ActionRow


@dataclass(slots=True)
class Rehearsal:
    """Of one session."""

    session_id: str
    changes: list[AlertChange]
    red_exits: dict[str, ActionRow]
    passed_over: list[PassedOver]


def rehearse(events: Iterable[Event], rules: Rules) -> list[Rehearsal]:
    folds: dict[str, Fold] = {}
    clocks: dict[str, float] = {}
    for event in events:
        session_id = event.session_id
        if session_id not in folds:
            folds[session_id] = Fold(session_id, Memory(), rules)
        clocks[session_id] = max(clocks.get(session_id, 0), event.time or 0)
        folds[session_id].take([replace(event, backfill=False)], clocks[session_id])
    return [_finished(fold) for fold in folds.values()]


def _finished(fold: Fold) -> Rehearsal:
    fold.pass_time(math.inf)
    changes = fold.finish()
    red_exits = {row.id: row for row in changes.feed if isinstance(row, ActionRow) and row.status == "failed"}
    return Rehearsal(changes.session.id, changes.alerts, red_exits, changes.passed_over)
