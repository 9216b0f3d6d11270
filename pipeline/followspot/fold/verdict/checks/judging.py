"""Judges one call by its output alone, for when its exit code is masked."""

from followspot.fold.runs import CheckOutcome, CheckSettings
from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.attribution import Reading
from followspot.fold.verdict.checks.calls import Place, call_of
from followspot.fold.verdict.checks.catalog import search
from followspot.fold.verdict.checks.output import (
    Finding,
    is_chatter,
    trouble_in,
)
from followspot.tools.flow import Fate, fates
from followspot.tools.shell import parse

_SWALLOWERS = frozenset({"rtk"})
"""Wrappers that may exit 0 whatever their command did."""
_MOST_BANNERS = 8


def said_outcome(reading: Reading) -> CheckOutcome:
    """The outcome that the output states."""
    call, own = reading.call, reading.own
    if own and own.says == "passed" and (call.task or call.kinds == ("delivery",)) and _is_final(own, reading):
        return "failed" if any(one.says == "failed" for one in reading.tools) and call.task else "passed"
    if call.tolerant and reading.failures and not reading.refusal:
        return "failed" if search(call.runner.fatal, reading.text.body) else "unknown"
    if reading.failures or reading.refusal:
        return "failed"
    if call.kinds == ("delivery",) and not call.task:
        return "unknown"
    passes = [one for one in reading.findings if one.says == "passed"]
    if not passes or not all(_is_final(one, reading) for one in passes):
        return "unknown"
    if not call.task:
        return "passed"
    # A task may go on to another tool after the one that passed.
    is_its_work = any(one.runner.kind in call.kinds for one in passes)
    if is_its_work and call.kinds == ("test",) and not call.mixed:
        return "passed"
    rest = reading.text.body.rpartition(passes[-1].line)[2]
    ends_well = reading.shows_end and (not reading.is_only or not trouble_in(rest))
    return "passed" if ends_well and (is_its_work or call.mixed) else "unknown"


def passed_in_silence(reading: Reading) -> bool:
    """Whether a call that is known to have run would have said so, had it failed."""
    call, view, text = reading.call, reading.view, reading.text
    runner = call.runner
    if reading.failures or reading.refusal:
        return False
    if runner.exits_zero and not (reading.is_alone or call.formatter):
        return reading.is_whole and not search(runner.errors, text.body) and not trouble_in(text.body)
    if "test" in call.kinds and "timeout" in call.command.prefix:
        return False
    # A task or a neighbour may print anything, but a tool alone must print nothing that is not understood.
    is_understood = bool(call.task or reading.own or not reading.is_only) or is_chatter(text.body)
    if runner.announces and reading.shows_end and not view.loses_errors and not trouble_in(text.ending):
        if view.searches:
            drops_others = all(search.inverted for search in view.searches)
            return drops_others and bool(runner.failure_line) and view.keeps(runner.failure_line) and is_understood
        return bool(reading.own) if runner.kind == "test" else bool(text.body) or reading.is_whole
    is_silent = call.quiet or (runner.silent and not (call.task and "test" in call.kinds))
    # If all that it prints is diagnostics, any few lines of a failure would hold one.
    shows_enough = reading.is_whole or (view.shows_some() and not (call.task or runner.passed or reading.is_only))
    return is_silent and shows_enough and is_understood and not trouble_in(text.body)


def announced_tools(reading: Reading) -> list[Finding]:
    """The tools that a task's banner names and that must have passed with it. Many print nothing themselves."""
    found = []
    banners = catalog.matches(catalog.signs().banners, reading.text.body) if reading.is_only else []
    for banner in banners[:_MOST_BANNERS]:
        script = parse(banner["command"])
        for command, fate in (fates(script, {script: Fate.PASSED}) or {}).items():
            call = call_of(command, Place(), CheckSettings()) if fate == Fate.PASSED else None
            if call and not (call.task or call.formatter or call.listing) and call.runner.silent:
                found.append(Finding(call.runner, "passed", ""))
    return found


def swallowed_by(reading: Reading) -> str | None:
    """The script, wrapper or option through which a call exited 0, though a tool's last word was a failure."""
    call, body = reading.call, reading.text.body
    if reading.failures and (option := call.exit_zero_option):
        return option
    wrapper = next((word for word in call.command.prefix if word in _SWALLOWERS), None)
    failures = [one for one in reading.findings if one.says == "failed" and not one.runner.fallback]
    # A script may run a linter only for advice, so there only tests count.
    hides_tests = call.task and reading.is_alone and any(one.runner.kind == "test" for one in failures)
    if not (failures and (wrapper or hides_tests)) or call.formatter:
        return None
    rest = body[max(body.rfind(one.line) + len(one.line) for one in failures) :]
    summaries = (one.runner.passed[:1] for one in reading.findings if one.runner.kind == "test" or one.runner.tasks)
    if any(search(passed, rest) for passed in summaries):  # it was tried again, or a test printed it
        return None
    return wrapper or call.name


def _is_final(passed: Finding, reading: Reading) -> bool:
    """Whether a line that says "passed" speaks for the whole run."""
    runner = passed.runner
    if runner.needs_whole:
        return reading.is_whole
    return not runner.failure_line or (reading.shows_end and reading.view.keeps(runner.failure_line))
