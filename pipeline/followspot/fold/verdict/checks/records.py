"""Turns what was read of a call into the records of its runs."""

from msgspec.structs import replace

from followspot.fold.runs import CheckKind, CheckOutcome, Run
from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.attribution import Reading
from followspot.fold.verdict.checks.judging import announced_tools
from followspot.fold.verdict.checks.output import (
    Finding,
    as_evidence,
    failed_tests,
    failures_counted,
    passed_tests,
    trouble_in,
)

_MOST_PARTS = 16


def runs_of(reading: Reading, outcome: CheckOutcome) -> list[Run]:
    """A run for the call itself, and one for each other kind of check that its output shows."""
    call = reading.call
    if call.listing:
        return [replace(_run(reading, kind, "unknown", []), listing=True) for kind in call.kinds[:1]]
    if call.kinds == ("delivery",):
        return _delivery(reading, outcome)
    tools = [one for one in reading.tools if one.says != "errors" or call.kinds or reading.own]
    if outcome == "passed":
        tools += (one for one in announced_tools(reading) if all(one.runner is not other.runner for other in tools))
    failures = [one for one in tools if one.is_failure] if outcome == "failed" else []
    kinds = list(call.kinds)
    if call.mixed:
        shown = [one.runner.kind for one in failures or tools]
        is_guess = len(kinds) == 1 and "lint" in kinds
        kinds = shown if failures or (shown and is_guess) else kinds[:1] if outcome == "failed" else kinds + shown
    runs = []
    for kind in dict.fromkeys(kinds):
        among = failures or tools
        its = [one for one in among if one.runner.kind == kind] or ([] if call.mixed else failures)
        runs.append(_run(reading, kind, outcome, its + ([reading.own] if reading.own else [])))
    if call.formatter:
        return runs
    passes = [one for one in tools if one.says == "passed" and one.runner.kind not in kinds and reading.shows_end]
    return _by_kind(reading, passes, "passed") + runs


def _delivery(reading: Reading, outcome: CheckOutcome) -> list[Run]:
    call, own = reading.call, reading.own
    run = _run(reading, "delivery", outcome, [own] if own else [])
    if not call.runner.hook_options or call.skips_hooks:
        return [run]
    failures = [one for one in reading.tools if one.is_failure] if run.outcome == "failed" else []
    failed_kinds = {one.runner.kind for one in failures}
    passes = [one for one in reading.tools if one.says == "passed" and one.runner.kind not in failed_kinds]
    checks = _by_kind(reading, passes if run.outcome == "passed" else [], "passed") + _by_kind(
        reading, failures, "failed"
    )
    # git says why it fails, unless a hook is the cause.
    by_hook = run.outcome == "failed" and not run.never_started and (bool(failures) or not own or "husky" in own.line)
    hooked = [replace(check, name=check.runners[0], task=call.name, by_hook=True) for check in checks]
    return [*hooked, replace(run, by_hook=by_hook)]


def _by_kind(reading: Reading, findings: list[Finding], outcome: CheckOutcome) -> list[Run]:
    kinds = dict.fromkeys(one.runner.kind for one in findings)
    return [_run(reading, kind, outcome, [one for one in findings if one.runner.kind == kind]) for kind in kinds]


def _run(reading: Reading, kind: CheckKind, outcome: CheckOutcome, findings: list[Finding]) -> Run:
    call, text = reading.call, reading.text
    telling = [one for one in findings if one.is_failure == (outcome == "failed") and one.says != "empty"]
    empty = next((one for one in findings if one.says == "empty"), None)
    has_results = any(one.says != "empty" and (one is not reading.own or not call.task) for one in findings)
    is_empty = empty is not None and kind in ("test", "delivery") and not (has_results or reading.refusal)
    if empty and empty.runner.failure_line and not (reading.is_whole or call.scope.names):
        is_empty = False  # it says so of each package, and the others were cut away
    evidence = telling[0].line if telling and outcome != "unknown" else None
    if empty and is_empty:
        outcome, evidence = "unknown", empty.line
    elif outcome == "failed":
        evidence = reading.refusal or evidence or trouble_in(text.ending) or trouble_in(text.body)
    tools = [one.runner for one in findings if not (one.runner.tasks or one.runner.fallback)]
    if not call.task and kind in call.kinds:
        tools = [call.runner]
    # Where the output does not say which step of `mvn verify` failed, a pass of the compiler alone is not enough.
    suspects = call.kinds if outcome == "failed" else (kind,)
    tools = tools or [
        tool for tool in map(catalog.runners().__getitem__, call.runner.uses.split()) if tool.kind in suspects
    ]
    named = [failed_tests(one, text) for one in telling if not one.runner.tasks] if outcome == "failed" else []
    is_complete = all(named) and kind != "delivery" and (kind == "test" or reading.is_whole)
    return Run(
        kind,
        call.name,
        outcome,
        evidence=as_evidence(evidence),
        runners=tuple(tool.name for tool in tools),
        language=next((tool.language for tool in tools if tool.language), call.runner.language),
        task=call.task,
        scope=call.scope,
        failed_tests=tuple(name for names in named for name in names) if is_complete else (),
        failed_parts=_failed_parts(reading) if outcome == "failed" else (),
        failures=failures_counted(evidence or "") if outcome == "failed" and kind == "test" else 0,
        uncompiled=outcome == "failed"
        and kind == "lint"
        and any(catalog.is_uncompiled(one, text.body) for one in tools),
        passed_tests=tuple(name for tool in tools for name in passed_tests(tool, text)),
        never_started=outcome == "failed" and reading.refusal is not None,
        skips_hooks=call.skips_hooks,
        forced=call.forced,
        formatter=call.formatter,
    )


def _failed_parts(reading: Reading) -> tuple[str, ...]:
    runner, body = reading.call.runner, reading.text.body
    parts = tuple(dict.fromkeys(match["part"] or "" for match in catalog.matches(runner.failed_parts, body)))
    if not 0 < len(parts) <= _MOST_PARTS:
        return ()
    is_uncut = reading.shows_end and not reading.view.searches and catalog.search(runner.before_parts, body)
    return parts if reading.is_whole or is_uncut else ()
