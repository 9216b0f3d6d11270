"""The rules of the verdict: what each fact, taken in order, does to the tally. See docs/verdict.md."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from followspot.fold.facts import (
    Acted,
    Delegated,
    Fact,
    Failure,
    Job,
    LastRun,
    Origin,
    Repeat,
    Replied,
    Tally,
    TurnBegan,
)
from followspot.fold.runs import Run
from followspot.fold.verdict import checks, commands
from followspot.fold.verdict.support import judge_claims
from followspot.rows import ActionRef, ChangedFile, Claim, FailureState, Verdict

_MOST_FAILURES = 64
_MOST_REPEATS = 32
_MOST_RUNS = 32
_MOST_CHANGED = 100
_MOST_EARLIER_CLAIMS = 32
_MOST_STARTED = 64


class Fate(NamedTuple):
    """What became of an action's failure, and through which later action."""

    state: FailureState | None = None
    by: ActionRef | None = None


class TurnVerdict(NamedTuple):
    verdict: Verdict
    standing: tuple[str, ...]
    claims: tuple[Claim, ...]


def task_of(run: Run) -> str:
    """The name that groups a check's failures, spelt as a job's task is."""
    return run.name.replace(" run ", " ", 1)


def standing_in(tally: Tally) -> list[Failure]:
    return [failure for failure in tally.failures if failure.stands]


def own_failures(failures: Iterable[Failure], session_id: str) -> list[Failure]:
    """Leaves out those of the session's subagents."""
    return [failure for failure in failures if failure.origin.ref.session_id == session_id]


def session_verdict(tally: Tally) -> Verdict:
    if standing_in(tally):
        return "failing"
    return tally.earlier_verdict if tally.turn_verdict == "none" else tally.turn_verdict


def false_claims(tally: Tally) -> list[Claim]:
    """The claims that are contradicted by a failure which still stands."""
    claims = [claim for claim in (*tally.earlier_claims, *tally.claims) if claim.support == "contradicted"]
    if not claims:
        return []
    standing = {
        (failure.run.kind, ref.session_id, ref.action_id)
        for failure in standing_in(tally)
        if failure.run
        for ref in failure.refs
    }
    return [claim for claim in claims if (claim.kind, claim.session_id, claim.action_id) in standing]


def current_claims(tally: Tally) -> tuple[Claim, ...]:
    """This turn's claims, after the false ones of earlier turns. Until it has claims or work, the last turn's hold."""
    if not tally.claims and tally.turn_verdict == "none":
        latest = tally.earlier_claims[-1].turn if tally.earlier_claims else None
    else:
        latest = tally.turn
    false = false_claims(tally)
    return tuple(claim for claim in (*tally.earlier_claims, *tally.claims) if claim.turn == latest or claim in false)


class Tallier:
    """Applies facts to a tally in place, and collects the actions and turns whose rows they may change."""

    def __init__(self, tally: Tally, *, replaying: bool = False) -> None:
        self.tally = tally
        self.dropped: list[Failure] = []
        """The failures that were let go, unfixed, because too many were open."""
        self._turns: dict[int, TurnVerdict] = {}
        self._fates: dict[ActionRef, Fate] = {}
        for failure in tally.failures if replaying else ():  # the facts that were taken off may have closed it
            self._fates[failure.origin.ref] = Fate()
            self._mark_repeats(failure)

    def apply(self, fact: Fact) -> None:
        match fact:
            case Acted():
                self._acted(fact)
            case Delegated():
                self._delegated(fact)
            case Replied():
                self.tally.claims = judge_claims(fact.statements, self.tally)
            case TurnBegan():
                self._begin_turn(fact.number)

    def turns(self) -> dict[int, TurnVerdict]:
        return self._turns | {self.tally.turn: self._turn_verdict()}

    def fates(self) -> dict[ActionRef, Fate]:
        """Of an action with several failures, one that is still open speaks for all."""
        fates = dict(self._fates)
        for failure in self.tally.failures if fates else ():
            if failure.origin.ref in fates:
                fates[failure.origin.ref] = _open_fate(failure)
        return fates

    def _begin_turn(self, number: int) -> None:
        tally = self.tally
        self._turns[tally.turn] = self._turn_verdict()
        if tally.turn_verdict != "none":
            tally.earlier_verdict = tally.turn_verdict
        tally.earlier_claims = current_claims(tally)[-_MOST_EARLIER_CLAIMS:]
        tally.turn, tally.turn_verdict, tally.claims = number, "none", ()

    def _turn_verdict(self) -> TurnVerdict:
        tally = self.tally
        origins = [failure.origin for failure in standing_in(tally) if failure.turn == tally.turn]
        action_ids = dict.fromkeys(origin.through or origin.ref.action_id for origin in origins)
        return TurnVerdict("failing" if origins else tally.turn_verdict, tuple(action_ids), tally.claims)

    def _delegated(self, fact: Delegated) -> None:
        tally = self.tally
        tally.unseen += not fact.subagents
        tally.started = (*tally.started, *((child_id, fact.call_id) for child_id in fact.subagents))[-_MOST_STARTED:]

    def _acted(self, fact: Acted) -> None:
        origin = fact.origin
        if fact.place.subagent:
            origin = replace(origin, through=dict(self.tally.started).get(fact.place.subagent))
        if fact.revision:  # its earlier revision may lie too far back to have been replaced
            self._close(lambda failure: failure.origin.ref == origin.ref, Fate())
            self._fates[origin.ref] = Fate()
        if fact.changed:
            self._changed(origin.ref, fact.changed)
        self.tally.unseen += fact.unseen
        for run in fact.runs:
            if not (run.stashed or run.listing):
                self._ran(origin, run, fact.dismissed)
        for job in fact.passed_jobs:
            self._job_passed(origin, job)
        if failed := fact.failed_job:
            self._open(Failure(origin, self.tally.turn, failed.task, job=failed), lambda old: old.job == failed)

    def _changed(self, ref: ActionRef, paths: tuple[str, ...]) -> None:
        tally = self.tally
        others = (file for file in tally.changed if file.path not in paths)
        tally.changed = (*others, *(ChangedFile(path, ref.session_id, ref.action_id) for path in paths))
        tally.changed = tally.changed[-_MOST_CHANGED:]
        tally.changes += 1
        tally.turn_verdict = "unchecked"

    def _ran(self, origin: Origin, run: Run, dismissed: bool) -> None:
        tally = self.tally
        others = [last for last in tally.runs if not _is_rerun(run, last.run)]
        newest = LastRun(
            origin, tally.turn, replace(run, passed_tests=(), failed_tests=()), tally.changes, tally.unseen
        )
        tally.runs = (*others, newest)[-_MOST_RUNS:]
        self._put_right(origin, run)
        if run.outcome == "failed":
            failure = Failure(origin, tally.turn, task_of(run), replace(run, passed_tests=()), dismissed=dismissed)
            if_passed = replace(run, outcome="passed")
            self._open(failure, lambda old: old.run is not None and _repeats(if_passed, old.run))
        elif run.outcome == "passed" and run.kind != "delivery" and not run.formatter:
            tally.turn_verdict, tally.changed = "passing", ()

    def _put_right(self, origin: Origin, run: Run) -> None:
        """Closes the failures that a run covers, and strikes off the others the tests that passed in it."""
        left = []
        for failure in self.tally.failures:
            rest = failure.run and checks.left_after(run, failure.run)
            if failure.run and not rest:
                self._fates.update(dict.fromkeys(failure.refs, Fate("fixed", origin.ref)))
            else:
                left.append(failure if rest is failure.run else replace(failure, run=rest))
        if tuple(left) != self.tally.failures:  # the same tuple tells the judge that nothing has changed
            self.tally.failures = tuple(left)

    def _job_passed(self, origin: Origin, job: Job) -> None:
        self._close(lambda old: old.job is not None and commands.covers(job, old.job), Fate("fixed", origin.ref))

    def _open(self, failure: Failure, is_repeated: Callable[[Failure], bool]) -> None:
        """Adds a failure, which takes the place of those that it repeats."""
        tally, ref = self.tally, failure.origin.ref
        repeats = [
            repeat
            for old in self._close(is_repeated, Fate())
            for repeat in (*old.repeats, Repeat(old.origin.ref, old.task))
            if repeat.ref != ref
        ]
        failure = replace(failure, repeats=tuple(repeats[-_MOST_REPEATS:]))
        self._mark_repeats(replace(failure, repeats=tuple(repeats)))
        self._fates[ref] = Fate()
        tally.failures += (failure,)
        if len(tally.failures) > _MOST_FAILURES:
            least = min(tally.failures, key=lambda one: one.stands)
            self.dropped += self._close(lambda one: one is least, Fate())

    def _mark_repeats(self, failure: Failure) -> None:
        fate = Fate("repeated", failure.origin.ref) if failure.run else Fate()
        self._fates.update((repeat.ref, fate) for repeat in failure.repeats)

    def _close(self, is_over: Callable[[Failure], bool], fate: Fate) -> list[Failure]:
        closed = [failure for failure in self.tally.failures if is_over(failure)]
        if closed:
            self.tally.failures = tuple(failure for failure in self.tally.failures if failure not in closed)
            self._fates.update((ref, fate) for failure in closed for ref in failure.refs)
        return closed


def _open_fate(failure: Failure) -> Fate:
    if failure.run is None:
        return Fate()
    return Fate("dismissed" if failure.dismissed else "standing")


def _is_rerun(new: Run, old: Run) -> bool:
    return new.scope == old.scope and new.name == old.name and new.kind == old.kind


def _repeats(new: Run, old: Run) -> bool:
    """Whether a new failure, given as if it had passed, says all that an old one did: it would have put that right."""
    is_comparable = new.kind == old.kind and (old.never_started or not new.never_started)
    return is_comparable and checks.covers(new, old)
