"""The verdict's public objects, made from a session's state."""

from msgspec.structs import replace

from followspot.fold.entries import Head
from followspot.fold.facts import Failure, LastRun, Tally
from followspot.fold.runs import Run
from followspot.fold.state import HEAD, SessionState
from followspot.fold.verdict.journal import current_tally
from followspot.fold.verdict.tally import current_claims, standing_in
from followspot.rows import Check, CheckRun, VerdictReport


def verdict_of(state: SessionState) -> VerdictReport:
    """The session's verdict with its evidence. It reads two entries of the state."""
    head, tally = state.get(HEAD, Head), current_tally(state)
    return VerdictReport(
        verdict=head.row.verdict if head else None,
        standing=[check_run_of(failure) for failure in standing_in(tally)],
        dismissed=[check_run_of(failure) for failure in tally.failures if failure.run and failure.dismissed],
        checks=[replace(check_run_of(last), stale=_is_stale(last, tally)) for last in tally.runs],
        changed=list(tally.changed),
        claims=list(current_claims(tally)),
    )


def _is_stale(last: LastRun, tally: Tally) -> bool:
    return last.run.outcome == "passed" and last.run.kind != "delivery" and last.changes != tally.changes


def check_of(run: Run) -> Check:
    return Check(run.kind, run.name, run.outcome, run.hidden, run.hidden_by, run.evidence)


def check_run_of(kept: Failure | LastRun) -> CheckRun:
    run, origin = kept.run, kept.origin
    assert run is not None
    return CheckRun(
        kind=run.kind,
        name=run.name,
        outcome=run.outcome,
        hidden=run.hidden,
        hidden_by=run.hidden_by,
        evidence=run.evidence,
        session_id=origin.ref.session_id,
        action_id=origin.ref.action_id,
        command=origin.gist or origin.command,
        time=origin.time,
        turn=kept.turn,
    )
