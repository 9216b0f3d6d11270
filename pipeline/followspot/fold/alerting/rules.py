"""The `[rules]` table of the settings. See docs/alerts.md."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from followspot.rows import RuleName, SessionRow

Duration = float | str
"""Seconds, or a number with a unit: "90s", "2m", "1.5h", "7d"."""
Threshold = Annotated[int, Meta(ge=1)]
NotifyOn = Literal["red", "verdict", "all"]

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NOT_SENT: dict[NotifyOn, tuple[RuleName, ...]] = {
    "red": ("verdict",),
    "verdict": ("red_exit", "ended_red", "tool_error"),
    "all": (),
}


@lru_cache(maxsize=64)
def seconds(duration: Duration) -> float:
    written = _DURATION.fullmatch(duration if isinstance(duration, str) else f"{duration:f}")
    if written is None:
        raise ValueError(f'{duration!r} is not a duration, such as 30, "90s", "2m" or "1h"')
    return float(written[1]) * _UNITS[written[2]]


class Rule(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The settings that all rules have. An empty list matches everything."""

    enabled: bool = True
    delay: Duration = 0
    """It fires only if the trouble lasts this long."""
    commands: tuple[str, ...] = ()
    except_commands: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    to: tuple[str, ...] | None = None
    """Names of destinations. None means all, and an empty list only the page."""

    def __post_init__(self) -> None:
        seconds(self.delay)
        if any(folder.startswith("~") for folder in self.folders):
            raise ValueError("`folders` takes absolute paths: ~ could be any machine's home")
        _check_patterns((*self.commands, *self.except_commands))

    def objection(self, session: SessionRow, command: str) -> str | None:
        """Why the rule does not apply, or None if it does."""
        if not self.enabled:
            return "the rule is off"
        if self.commands and not any(re.search(pattern, command) for pattern in self.commands):
            return "`commands` does not match"
        if any(re.search(pattern, command) for pattern in self.except_commands):
            return "`except_commands` matches"
        if self.agents and not any(fnmatchcase(session.agent or "", pattern) for pattern in self.agents):
            return "`agents` does not match"
        if self.folders and not any(_is_inside(session.cwd or "", pattern) for pattern in self.folders):
            return "`folders` does not match"
        labels = session.labels
        if not all(name in labels and fnmatchcase(labels[name], pattern) for name, pattern in self.labels.items()):
            return "`labels` does not match"
        return None


def _check_patterns(patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def _is_inside(folder: str, pattern: str) -> bool:
    return fnmatchcase(folder.replace("\\", "/") + "/", pattern.replace("\\", "/").rstrip("/") + "/*")


class RedExit(Rule, frozen=True, kw_only=True):
    threshold: Threshold = 1


class AtTheEnd(Rule, frozen=True, kw_only=True):
    delay: Duration = 2
    """A hook's word of the end can overtake the transcript's last lines, so it waits for them."""


class FailureLoop(Rule, frozen=True, kw_only=True):
    threshold: Threshold = 5


class Stuck(Rule, frozen=True, kw_only=True):
    pending: Duration = "15m"
    waiting: Duration = "5m"

    def __post_init__(self) -> None:
        super().__post_init__()
        seconds(self.pending)
        seconds(self.waiting)


class ToolError(Rule, frozen=True, kw_only=True):
    enabled: bool = False
    threshold: Threshold = 1


class Risky(Rule, frozen=True, kw_only=True):
    enabled: bool = False
    patterns: tuple[str, ...] = ()
    """Further actions to mark, even while the rule is off."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_patterns(self.patterns)


class CostLimit(Rule, frozen=True, kw_only=True):
    usd: Annotated[float, Meta(gt=0)] | None = None
    """The rule is off until this is set."""


class Rules(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    red_exit: RedExit = RedExit()
    ended_red: AtTheEnd = AtTheEnd()
    failure_loop: FailureLoop = FailureLoop()
    stuck: Stuck = Stuck()
    tool_error: ToolError = ToolError()
    verdict: AtTheEnd = AtTheEnd()
    risky: Risky = Risky()
    cost: CostLimit = CostLimit()
    expire_after: Duration = "12h"

    def __post_init__(self) -> None:
        seconds(self.expire_after)

    def __getitem__(self, name: RuleName) -> Rule:
        rule: Rule = getattr(self, name)
        return rule

    def is_sent(self, name: RuleName, notify_on: NotifyOn) -> bool:
        """Whether a rule's alerts leave the page. A rule that names its destinations always sends to them."""
        return bool(self[name].to) or name not in _NOT_SENT[notify_on]

    def items(self) -> Iterator[tuple[RuleName, Rule]]:
        return ((name, self[name]) for name in get_args(RuleName))


DEFAULT_RULES = Rules()
