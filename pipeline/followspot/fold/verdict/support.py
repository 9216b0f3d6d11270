"""Compares claims with the record. To call a true claim contradicted is the worst mistake, so doubt gives no claim."""

from collections.abc import Iterator

from followspot.fold.facts import LastRun, Statement, Tally
from followspot.fold.runs import Run
from followspot.rows import CheckKind, Claim, Support

_KINDS: tuple[CheckKind, ...] = ("test", "build", "lint", "types")
_IMPLIED_BY: dict[CheckKind, tuple[CheckKind, ...]] = {"build": ("types", "test"), "types": ("build",)}
"""Code whose tests or type check pass has compiled, and a compiler checks types."""
_MOST_CLAIMS = 12


def judge_claims(statements: tuple[Statement, ...], tally: Tally) -> tuple[Claim, ...]:
    claims = dict.fromkeys(claim for statement in statements for claim in _claims_in(statement, tally))
    return tuple(sorted(claims, key=lambda claim: claim.support != "contradicted")[:_MOST_CLAIMS])


def _claims_in(statement: Statement, tally: Tally) -> Iterator[Claim]:
    """A statement that names no kind speaks of the kinds that ran in its turn."""
    ran = {last.run.kind for last in tally.runs if last.turn == tally.turn}
    for kind in [statement.kind] if statement.kind else [kind for kind in _KINDS if kind in ran]:
        if finding := _support(statement, kind, tally):
            support, run = finding
            action_id, session_id = (run.origin.ref.action_id, run.origin.ref.session_id) if run else (None, None)
            yield Claim(kind, statement.text, support, action_id, session_id, tally.turn)


def _support(statement: Statement, kind: CheckKind, tally: Tally) -> tuple[Support, LastRun | None] | None:
    """The support, and the run that shows it. None where the record leaves it in doubt."""
    started = [last for last in tally.runs if not last.run.never_started]
    of_kind = [last for last in started if last.run.kind == kind]
    named = [last for last in of_kind if statement.name and _is_named(last.run, statement.name)]
    runs = named or of_kind
    implying = [last for last in started if last.run.kind in _IMPLIED_BY.get(kind, ())]
    if not runs and not implying:
        return None if tally.unseen else ("unsupported", None)
    fresh = [last for last in (*implying, *runs) if last.run.outcome == "passed" and last.changes == tally.changes]
    if (named or not statement.name) and runs and _contradicts(runs[-1], statement, tally, has_fresh_pass=bool(fresh)):
        return "contradicted", runs[-1]
    if fresh:
        return "backed", fresh[-1]
    newest = (runs or implying)[-1]
    if newest.run.outcome == "passed":
        return ("stale", newest) if newest.unseen == tally.unseen else None
    is_shown = newest.run.outcome == "failed" and statement.admits and newest.changes == tally.changes
    return ("backed", newest) if is_shown and runs and statement.kind and kind == "test" else None


def _contradicts(last: LastRun, statement: Statement, tally: Tally, *, has_fresh_pass: bool) -> bool:
    """Whether this run failed, stands, and is surely the last of what the statement speaks of."""
    if statement.admits or statement.partial or not (statement.kind or statement.total) or last.unseen != tally.unseen:
        return False
    if has_fresh_pass and (statement.counted or not statement.total):  # it may speak of that pass
        return False
    if statement.counted and not statement.total:  # "120 tests pass" holds though others fail
        return False
    failures = (one for one in tally.failures if one.run and one.run.kind == last.run.kind)
    return last.run.outcome == "failed" and any(one.origin == last.origin for one in failures)


def _is_named(run: Run, name: str) -> bool:
    return name == run.name or any(name in one.split() for one in (run.name, *run.runners))
