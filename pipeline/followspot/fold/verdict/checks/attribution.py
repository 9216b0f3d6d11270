"""Finds each call's lines in output that several commands may have printed."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.calls import Call
from followspot.fold.verdict.checks.catalog import search
from followspot.fold.verdict.checks.output import (
    Finding,
    Text,
    cut_at_summaries,
    finding,
    tools_in,
)
from followspot.fold.verdict.checks.pipes import View
from followspot.tools.shell import Command

_NAME = re.compile(r"[\w:./-]+")


class Reading(Struct, eq=False):
    """A call, with its share of the output and what that says."""

    call: Call
    view: View
    text: Text
    is_whole: bool
    """All that it printed is in the text."""
    is_alone: bool
    """No command other than a check printed into the text."""
    is_only: bool = False
    """No other check did either."""
    has_own_text: bool = False
    """The text was cut away from that of other runs of the same runner."""
    own: Finding | None = None
    """What its own runner says."""
    tools: list[Finding] = []
    """What the tools say that it ran as a task or a hook."""
    refusal: str | None = None
    """The line that says that it never started."""

    @property
    def findings(self) -> list[Finding]:
        return [*self.tools, self.own] if self.own else self.tools

    @property
    def failures(self) -> list[Finding]:
        return [one for one in self.findings if one.is_failure]

    @property
    def shows_end(self) -> bool:
        return self.view.shows_end(self.text.lines)


def read_together(readings: Sequence[Reading], passed: Collection[Command]) -> None:
    """Fills in the findings of calls that printed into the same part of the output.

    `passed` are the commands that are known to have exited 0.
    """
    for reading in readings:
        call = reading.call
        twins = [other for other in readings if other.call.runner is call.runner and not call.task]
        if len(twins) > 1 and len(shares := cut_at_summaries(call.runner, reading.text)) == len(twins):
            reading.text, reading.has_own_text = shares[twins.index(reading)], True
        reading.own = finding(call.runner, reading.text, strict=call.strict)
        if call.runner.exits_zero and call.runner.generic and (call.formatter or not reading.is_alone):
            reading.own = None  # a bare list of files could be anyone's, or those that it has put right
    for reading in readings:
        others = [other for other in readings if other is not reading]
        if reading.call.task or reading.call.runner.hook_options:
            reading.tools = _tools_of(reading, others)
    for reading in readings:
        others = [other for other in readings if other is not reading]
        if reading.own and reading.own.is_failure and _is_anothers(reading.own, reading, others):
            reading.own = None
        reading.is_only = reading.is_alone and not others
        is_mute = reading.is_only and not reading.findings
        if is_mute and reading.call.command in passed and reading.call.has_telling_code:
            continue  # it was neither refused nor has it crashed
        reading.refusal = _refusal(reading)
        if is_mute and (crash := _crash(reading)):
            reading.own = Finding(reading.call.runner, "errors", crash)
    refusals = {reading.refusal for reading in readings}
    for reading in readings:
        if reading.own and reading.own.line in refusals and not reading.refusal:
            reading.own = None


def _tools_of(reading: Reading, others: Sequence[Reading]) -> list[Finding]:
    call = reading.call
    found = tools_in(reading.text, call.kinds, call.runner.language)
    if not found and call.task and not (reading.own and reading.own.says == "passed"):
        fallbacks = (runner for runner in catalog.fallbacks() if (runner.kind == "test") == ("test" in call.kinds))
        found = [one for runner in fallbacks if call.kinds and (one := finding(runner, reading.text))]

    def is_anothers(one: Finding) -> bool:
        if any(
            not other.call.task and other.own and catalog.speaks_in(other.call.runner, f"\n{one.line}")
            for other in others
        ):
            return True
        if one.runner.kind in call.kinds and not call.formatter:
            return False
        tasks = [other.call for other in others if other.call.task and not other.call.formatter]
        is_spare = call.formatter or not call.task
        return any(is_spare or other.mixed or one.runner.kind in other.kinds for other in tasks)

    return [one for one in found if not is_anothers(one)]


def _is_anothers(failure: Finding, reading: Reading, others: Sequence[Reading]) -> bool:
    """Whether a line of failure, which several calls could have printed, is likelier to be another's."""
    rivals = [other for other in others if catalog.speaks_in(other.call.runner, f"\n{failure.line}")]
    if not rivals or reading.has_own_text:
        return False
    runner = reading.call.runner
    if any(other.call.runner.implies == runner.name and other.call.kinds == ("lint",) for other in rivals):
        return not catalog.is_uncompiled(runner, reading.text.body)
    mine = _blame(reading)
    return any(_blame(other) > mine for other in rivals) or (bool(reading.call.task) and not any(mine))


def _blame(reading: Reading) -> tuple[bool, bool]:
    """Whether the lines of failure name the call's task or what it selects, and whether one of its tools failed."""
    call = reading.call
    if call.task:
        lines = catalog.matches(call.runner.failed, reading.text.body, whole_lines=True)
        is_named = any(name.rstrip(":") in call.task.split() for line in lines for name in _NAME.findall(line[0]))
    else:
        lines = catalog.matches(call.runner.failed + call.runner.errors, reading.text.body, whole_lines=True)
        wanted = call.scope.names or [target.removesuffix("/...") for target in call.scope.targets]
        is_named = not wanted or any(one in line[0] for line in lines for one in wanted)
    return is_named, any(one.is_failure for one in reading.tools)


def _crash(reading: Reading) -> str | None:
    signs, view = catalog.signs(), reading.view
    has_end = reading.shows_end and not (view.searches or view.loses_errors)
    return search(signs.crashed + (signs.fatal_endings if has_end else ()), reading.text.body)


def _refusal(reading: Reading) -> str | None:
    """The line that says that a call was refused before it checked anything."""
    call, body = reading.call, reading.text.body
    if line := search(call.runner.refused, body):
        has_started = any(one.says == "passed" for one in reading.findings)
        return None if has_started else line
    if reading.tools or (reading.own and not call.task):
        return None
    line = search(catalog.signs().refused, body)
    if line is None or reading.is_only:
        return line
    names = {name.strip(":.").rpartition("/")[2] for name in _NAME.findall(line)}
    words = [*call.command.prefix, call.command.program, *call.command.words[1:]]
    return line if names & {word for word in words if word not in ("run", "-m")} else None
