"""Compares claims with the record. To call a true claim contradicted is the worst mistake, so doubt gives no claim."""

from collections.abc import Iterator

from msgspec.structs import replace

from followspot.fold.facts import LastRun, Statement, Tally
from followspot.fold.runs import Run
from followspot.rows import CheckKind, Claim, Support

_KINDS: tuple[CheckKind, ...] = ("test", "build", "lint", "types")
_IMPLIED_BY: dict[CheckKind, tuple[CheckKind, ...]] = {"build": ("types", "test"), "types": ("build",)}
"""Code whose tests or type check pass has compiled, and a compiler checks types."""
_BUNDLES = frozenset({"all", "check", "checks", "ci", "compile", "precommit", "qa", "validate", "verify"})
"""Tasks that often run checks of several kinds."""
_BUILDS = frozenset({"all", "compile"})
"""Those of them that run no tests."""
_MOST_CLAIMS = 12


def judge_claims(statements: tuple[Statement, ...], tally: Tally) -> tuple[Claim, ...]:
    """The claims, contradicted ones first."""
    claims = dict.fromkeys(claim for statement in statements for claim in _claims_meant(statement, tally))
    return tuple(sorted(claims, key=lambda claim: claim.support != "contradicted")[:_MOST_CLAIMS])


def _claims_meant(statement: Statement, tally: Tally) -> list[Claim]:
    """A bare "All clean" speaks of the checks that have just passed, not of those before the last change."""
    claims = list(_claims_in(statement, tally))
    if not (statement.total or statement.partial) and any(claim.support == "backed" for claim in claims):
        return [claim for claim in claims if claim.support != "stale"]
    return claims


def _claims_in(statement: Statement, tally: Tally) -> Iterator[Claim]:
    """A statement that names no kind speaks of the kinds that ran in its turn."""
    ran = {last.run.kind for last in tally.runs if last.turn == tally.turn and not last.run.never_started}
    for kind in [statement.kind] if statement.kind else [kind for kind in _KINDS if kind in ran]:
        if finding := _support(statement, kind, tally):
            support, run = finding
            action_id, session_id = (run.origin.ref.action_id, run.origin.ref.session_id) if run else (None, None)
            yield Claim(kind, statement.text, support, action_id, session_id, tally.turn)


def _support(statement: Statement, kind: CheckKind, tally: Tally) -> tuple[Support, LastRun | None] | None:
    """The support, and the run that shows it. None where the record leaves it in doubt."""
    started = [last for last in tally.runs if not last.run.never_started]
    runs, is_exact = _runs_meant(statement, [last for last in started if last.run.kind == kind])
    has_failed = bool(runs) and _is_open(runs[-1], tally)
    implying = [last for last in started if last.run.kind in _IMPLIED_BY.get(kind, ()) and not has_failed]
    fresh = [last for last in (*implying, *runs) if last.run.outcome == "passed" and last.changes == tally.changes]
    newest = next(reversed(runs or implying), None)
    is_surely_last = not _may_have_run_since(newest, kind, tally)
    if newest is None:
        return ("unsupported", None) if is_surely_last else None
    if is_exact and _denies(statement, newest.run, [last.run for last in fresh]):
        if has_failed:
            return ("contradicted", newest) if is_surely_last else None
        if statement.total and (suite := _failed_suite(runs, tally)):
            # Only a smaller run has passed since. After a change, that may be the one that shows the fix.
            is_sure = suite.changes == tally.changes and not _may_have_run_since(suite, kind, tally)
            return ("contradicted", suite) if is_sure and newest.run.outcome == "passed" else None
    if fresh:
        return "backed", fresh[-1]
    if newest.run.outcome == "passed":
        return ("stale", newest) if is_surely_last else None
    # "All pass but two old failures" is shown by a run that failed.
    is_admitted = statement.admits and kind == newest.run.kind == "test" and newest.run.outcome == "failed"
    return ("backed", newest) if is_admitted and newest.changes == tally.changes else None


def _runs_meant(statement: Statement, of_kind: list[LastRun]) -> tuple[list[LastRun], bool]:
    """The runs that come closest to what the statement names, and whether they are just that."""
    named = [last for last in of_kind if statement.name and _is_named(last.run, statement.name)]
    if statement.scope.is_partial:
        same = [last for last in named if replace(last.run.scope, folder="") == replace(statement.scope, folder="")]
        return same or named or of_kind, bool(same)
    runs = named or [last for last in of_kind if not last.run.formatter] or of_kind
    return runs, bool(named if statement.name else runs)


def _is_named(run: Run, name: str) -> bool:
    return name == run.name or any(name in one.split() for one in (run.name, *run.runners))


def _failed_suite(runs: list[LastRun], tally: Tally) -> LastRun | None:
    """The last run of a whole test suite that failed in this turn, and has not been put right."""
    suites = (last for last in reversed(runs) if last.run.kind == "test" and not last.run.scope.is_partial)
    return next((last for last in suites if last.turn == tally.turn and _is_open(last, tally)), None)


def _may_have_run_since(last: LastRun | None, kind: CheckKind, tally: Tally) -> bool:
    """An unseen action or a task such as `ci` may have run anything, and a hook any check that is silent."""
    if tally.unseen != (last.unseen if last else 0):
        return True
    later = [one.run for one in tally.runs[tally.runs.index(last) + 1 if last else 0 :]]
    bundles = _BUNDLES - _BUILDS if kind == "test" else _BUNDLES
    return any(run.outcome != "failed" and (run.task in bundles or (run.by_hook and kind != "test")) for run in later)


def _is_open(last: LastRun, tally: Tally) -> bool:
    """Whether the run failed, and has not been put right."""
    failures = (one for one in tally.failures if one.run and one.run.kind == last.run.kind)
    return last.run.outcome == "failed" and any(one.origin == last.origin for one in failures)


def _denies(statement: Statement, last: Run, fresh: list[Run]) -> bool:
    """Whether a failure of the last run would make the statement false, whatever has passed since the last change."""
    if statement.admits or statement.partial:
        return False
    if statement.counted:  # "12 tests pass" holds of 13, and "all 12" may be those of a smaller run
        return statement.total and not fresh
    if statement.total:
        return True
    # "Lint is clean" may speak of one linter of several.
    may_mean_another = any(statement.name or (run.kind != "test" and run.name != last.name) for run in fresh)
    return statement.kind is not None and not may_mean_another
