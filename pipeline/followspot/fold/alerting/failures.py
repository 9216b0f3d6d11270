"""How alerts refer to the verdict's failures, and what they tell of them."""

from collections.abc import Iterable

from msgspec.structs import replace

from followspot.fold.entries import Action, Concern
from followspot.fold.facts import Failure
from followspot.fold.verdict.checks import covers, error_line
from followspot.fold.verdict.commands import covers as job_covers
from followspot.rows import ActionRef
from followspot.tools.status import printed_by

_SUBJECT = "#"


def subject_of(ref: ActionRef) -> str:
    """Names a failed action among the things that a concern waits on."""
    return f"{_SUBJECT}{ref.session_id} {ref.action_id}"


def subjects_of(failures: Iterable[Failure]) -> set[str]:
    return {subject_of(ref) for failure in failures for ref in failure.refs}


def is_about(concern: Concern, failure: Failure) -> bool:
    return not {*failure.tasks, *subjects_of([failure])}.isdisjoint(concern.waits_on)


def is_same_trouble(one: Failure, other: Failure) -> bool:
    """Whether two failures are of one task, and either ran all that the other did."""
    if one.task != other.task:
        return False
    if one.run and other.run:
        return covers(replace(one.run, outcome="passed"), other.run) or covers(
            replace(other.run, outcome="passed"), one.run
        )
    return not (one.job and other.job) or job_covers(one.job, other.job) or job_covers(other.job, one.job)


def evidence_of(action: Action) -> str | None:
    """A line of a red action's error."""
    row, result = action.row, action.result
    if row is None or result is None or not row.is_red:
        return None
    stated = (check.evidence for check in row.checks if check.outcome == "failed" and check.evidence)
    return next(stated, None) or error_line(row.error or printed_by(result))
