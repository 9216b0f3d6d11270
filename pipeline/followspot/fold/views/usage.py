"""What a session used and how its work went, in lines that can be added up over many sessions."""

from collections.abc import Iterable, Iterator
from typing import Self

from msgspec import Struct

from followspot import limits
from followspot.events import NO_USAGE, Message, Usage
from followspot.fold.costs import UNKNOWN_MODEL
from followspot.fold.entries import Action, Entry, Note
from followspot.fold.verdict.actions import command_of, has_run
from followspot.fold.verdict.commands import main_job
from followspot.rows import SessionRow, TurnRow

PERIOD = 15 * 60
"""Seconds. Every time zone's day begins with one of these."""

_MOST_COMMANDS = 200
_ROUNDING = 1e-6


class Use(Struct):
    """The replies and turns of one model."""

    usage: Usage = NO_USAGE
    usd: float | None = None
    unpriced: bool = False
    turns: int = 0
    failing: int = 0
    unchecked: int = 0

    def add(self, other: Self) -> None:
        self.usage = self.usage.plus(other.usage)
        self.usd = self.usd if other.usd is None else (self.usd or 0) + other.usd
        self.unpriced |= other.unpriced
        self.turns += other.turns
        self.failing += other.failing
        self.unchecked += other.unchecked


class CommandUse(Struct):
    """The runs of one check or program."""

    name: str
    runs: int = 0
    failures: int = 0
    seconds: float = 0
    longest: float = 0

    def add(self, other: Self) -> None:
        self.runs += other.runs
        self.failures += other.failures
        self.seconds += other.seconds
        self.longest = max(self.longest, other.longest)


def uses_of(session: SessionRow, entries: Iterable[Entry], turns: Iterable[TurnRow]) -> dict[tuple[float, str], Use]:
    """Returns the session's use by the start of a period and by model."""
    uses: dict[tuple[float, str], Use] = {}

    def add(time: float, model: str | None, use: Use) -> None:
        start = min(max(time, 0), limits.LAST_TIME) // PERIOD * PERIOD
        uses.setdefault((float(start), model or UNKNOWN_MODEL), Use()).add(use)

    for note in entries:
        if isinstance(note, Note) and (charge := note.charge) and isinstance(note.event, Message):
            add(
                charge.time,
                charge.model,
                Use(charge.usage or note.event.usage or NO_USAGE, charge.usd, charge.usd is None),
            )
    if rest := _rest_of(session, uses.values()):
        add(session.updated or 0, session.model, rest)
    for time, model, use in _turns(session, turns):
        add(time, model, use)
    return uses


def commands_of(actions: Iterable[Action]) -> list[CommandUse]:
    """Returns the checks and other programs that were run, leaving out those that only look around."""
    commands: dict[str, CommandUse] = {}
    for action in actions:
        if (row := action.row) is None or action.result is None or not has_run(action):
            continue
        seconds = max((row.finished or row.time) - row.time, 0)
        for name, has_failed in _outcomes(action):
            if name in commands or len(commands) < _MOST_COMMANDS:
                commands.setdefault(name, CommandUse(name)).add(CommandUse(name, 1, int(has_failed), seconds, seconds))
    return [*commands.values()]


def _rest_of(session: SessionRow, replies: Iterable[Use]) -> Use | None:
    """Returns what no reply accounts for, as in a session from before costs."""
    counted = Use()
    for use in replies:
        counted.add(use)
    tokens = (session.usage or NO_USAGE).minus(counted.usage)
    usd = ((session.cost and session.cost.usd) or 0) - (counted.usd or 0)
    if usd > _ROUNDING:
        return Use(tokens, usd)
    return None if tokens == NO_USAGE else Use(tokens, unpriced=True)


def _turns(session: SessionRow, turns: Iterable[TurnRow]) -> Iterator[tuple[float, str | None, Use]]:
    """Yields the turns' verdicts. A subagent's checks count in its parent's turn, so its own turns are left out."""
    for turn in turns if session.parent_id is None else ():
        if turn.ended is not None and turn.verdict is not None:
            failing, unchecked = int(turn.verdict == "failing"), int(turn.verdict == "unchecked")
            yield turn.ended, turn.model or session.model, Use(turns=1, failing=failing, unchecked=unchecked)


def _outcomes(action: Action) -> Iterable[tuple[str, bool]]:
    assert action.row is not None
    if action.row.checks:
        return {check.name: check.outcome == "failed" for check in action.row.checks}.items()
    job = main_job(command_of(action), action.cwd)
    return [(job.task, action.is_failure)] if job else []
