"""Turns a session's events into facts, and the tally of those into the verdict's fields on its rows."""

from functools import cached_property

from msgspec import Struct

from followspot.events import Dismissal
from followspot.fold.changed_actions import ChangedActions
from followspot.fold.entries import Action, Head, RedList
from followspot.fold.facts import (
    Acted,
    Fact,
    Failure,
    Job,
    Origin,
    Place,
    Rank,
    Replied,
    SubagentReport,
    Tally,
    TurnBegan,
)
from followspot.fold.runs import CheckSettings, Run
from followspot.fold.state import REDS, SessionState, action_key
from followspot.fold.turns import Turns
from followspot.fold.verdict import actions, journal
from followspot.fold.verdict.checks import stashed_after
from followspot.fold.verdict.claims import read_claims
from followspot.fold.verdict.report import check_of, check_run_of
from followspot.fold.verdict.subagents import Subagents
from followspot.fold.verdict.tally import Fate, false_claims, own_failures, session_verdict, standing_in, task_of
from followspot.rows import ActionRef, LastRed
from followspot.tools.status import printed_by
from followspot.util.text import clip

_COMMAND_LENGTH = 200
_SHORT_COMMAND_LENGTH = 80
_MOST_FAILED_TASKS = 64
_MOST_JOBS = 16


class Ruling(Struct, frozen=True, dict=True):
    """Some new facts, and the failures that were open before and after them."""

    session_id: str
    facts: list[Fact]
    before: tuple[Failure, ...]
    after: tuple[Failure, ...]
    dropped: list[Failure]
    """The failures that were let go, unfixed, because too many were open."""

    def passed(self) -> list[str]:
        """The tasks that passed, whether or not that covered their failures."""
        return [task for fact in self.facts if isinstance(fact, Acted) for task in _passed_tasks(fact)]

    def fixed(self) -> list[str]:
        """The tasks of which the session's own last failure was put right."""
        were_red = {task for red in own_failures(self.over, self.session_id) for task in red.tasks}
        still_red = (*own_failures(self.after, self.session_id), *self.dropped) if were_red else ()
        return sorted(were_red.difference(*(red.tasks for red in still_red)))

    @cached_property
    def over(self) -> list[Failure]:
        """The failures that were put right, dismissed or replaced."""
        if self.after is self.before:
            return []
        return [failure for failure in self.before if failure not in self.after and failure not in self.dropped]


class Judge:
    """Keeps a session's verdict through one batch of events. Facts wait for `settle`, to share one replay."""

    def __init__(
        self, state: SessionState, head: Head, changed: ChangedActions, turns: Turns, settings: CheckSettings
    ) -> None:
        self._state, self._head, self._changed, self._turns, self._settings = state, head, changed, turns, settings
        self.has_ruled = False
        self._waiting: list[Fact] = []
        self._reply: tuple[str, Place] | None = None
        """The turn's newest reply, if it is unread. One that the next replaces before `settle` is never read."""
        self._for_parent: list[Acted] = []
        self._fates: dict[str, Fate] = {}
        self._subagents = Subagents(state, head)

    def start(self) -> None:
        """Call it before events. A session from before verdicts brings the failures that it had left red."""
        head = self._head
        if head.row.verdict is not None:
            return
        head.row.verdict = "none"
        stored = self._state.get(REDS, RedList) if head.row.counts.still_red else None
        for red in stored.reds if stored else ():
            action = self._action(red.shown.id)
            assert action.row is not None
            if action.row.turn != head.judged_turn:
                head.judged_turn = action.row.turn
                self._waiting.append(TurnBegan(action.row.turn, place=Place.own(0, action.row.position, Rank.TURN)))
            action.is_failure = True
            self._enter(action)
            if red.unreported:
                head.unreported.append(red.shown.id)
        if stored:
            self._state.put(REDS, None)
        self._note_turn()
        if self.settle():
            self._show_failures(journal.current_tally(self._state))

    def prompted(self, time: float) -> None:
        self._advance(time)

    def called(self, action: Action) -> None:
        head, row = self._head, action.row
        assert row is not None
        self._advance(row.time)
        action.clock = head.clock
        head.awaited_codes += row.kind == "terminal"
        if row.kind == "subtask" or action.subagents:
            self._add(self._subagents.called(action))
        if action.result is not None:
            self.answered(action)

    def answered(self, action: Action) -> None:
        head, row = self._head, action.row
        if row is not None and row.child_id:
            self._add(*self._subagents.answered(row.id, row.child_id))
        if row is None or row.kind not in ("terminal", "edit"):
            return
        is_final = row.kind == "terminal" and (row.exit_code is not None or row.status == "error")
        head.awaited_codes = max(head.awaited_codes - is_final, 0)
        if not action.revisions:
            action.stashed = head.stashed
        try:
            self._enter(action)
            self._follow_stash(action)
        except Exception:
            self._changed.give_up(action)

    def replied(self, text: str, time: float) -> None:
        """Call it before the reply enters the feed. It withdraws the claims of the turn's earlier replies."""
        self._advance(time)
        self._reply = text, Place.own(self._head.clock, self._head.row.counts.feed)

    def dismiss(self, dismissal: Dismissal) -> None:
        action = self._state.get(action_key(dismissal.call_id), Action) or Action()
        if action.dismissed != dismissal.dismissed:
            action.dismissed = dismissal.dismissed
            self._state.put(action_key(dismissal.call_id), action)
            if action.is_failure:
                self._enter(action)

    def take_report(self, report: SubagentReport) -> None:
        self._add(*self._subagents.facts_in(report))

    def settle(self) -> Ruling | None:
        """Records the facts that wait, and updates the rows. None if there were none."""
        self._read_reply()
        if not self._waiting:
            return None
        facts, self._waiting = self._waiting, []
        before, self.has_ruled = journal.current_tally(self._state).failures, True
        tallier = journal.record(self._state, facts)
        fates = tallier.fates().items()
        self._fates.update((ref.action_id, fate) for ref, fate in fates if ref.session_id == self._head.row.id)
        for number, verdict in tallier.turns().items():
            self._turns.judge(number, *verdict)
        session, tally = self._head.row, tallier.tally
        session.verdict, session.contradicted = session_verdict(tally), bool(false_claims(tally))
        if tally.failures is not before:
            self._show_failures(tally)
        return Ruling(session.id, facts, before, tally.failures, tallier.dropped)

    def keys_to_finish(self) -> list[str]:
        return [*map(action_key, self._fates)]

    def finish(self) -> None:
        """Puts on their rows what became of failures. It waits until now so that the rows can be fetched together."""
        self._state.fetch(self.keys_to_finish())
        for call_id, fate in self._fates.items():
            self._show_fate(self._action(call_id), fate)

    def reds(self) -> list[Failure]:
        """The session's own failures that are not put right, be they checks, dismissed or neither."""
        return own_failures(journal.current_tally(self._state).failures, self._head.row.id)

    def report_for_parent(self) -> SubagentReport | None:
        """Call it once the facts are settled."""
        return self._subagents.report(self._for_parent)

    def _advance(self, time: float) -> None:
        """A message or call has entered its turn. The clock never goes back, which keeps facts in the feed's order."""
        self._head.clock = max(self._head.clock, time)
        self._note_turn()

    def _note_turn(self) -> None:
        head, turn = self._head, self._head.turn
        if turn is not None and turn.id != head.judged_turn:
            self._read_reply()
            head.judged_turn, head.has_claims, head.stashed = turn.id, False, False
            self._waiting.append(TurnBegan(turn.id, place=Place.own(head.clock, turn.position, Rank.TURN)))

    def _read_reply(self) -> None:
        if self._reply is not None:
            (text, place), self._reply = self._reply, None
            statements = read_claims(text, self._settings)
            if statements or self._head.has_claims:
                self._waiting.append(Replied(statements, place=place))
            self._head.has_claims = bool(statements)

    def _enter(self, action: Action) -> None:
        """Makes the action's fact, or a new revision of it."""
        head, row = self._head, action.row
        assert row is not None
        has_run = actions.has_run(action)
        runs = actions.runs_of(action, self._settings)
        failed = [run for run in runs if run.outcome == "failed"]
        job = actions.job_failed_by(action) if has_run and not failed else None
        jobs = self._jobs_passed_by(action) if has_run and row.status == "ok" else ()
        changed = actions.source_changed_by(action)
        unseen = has_run and actions.shows_unseen_pass(action, runs)
        self._show_checks(action, runs, is_failure=job is not None or any(not run.stashed for run in failed))
        if job and job.task not in head.failed_tasks:
            head.failed_tasks = [*head.failed_tasks, job.task][-_MOST_FAILED_TASKS:]
        if changed:
            head.stashed = False  # work goes on, so the stash was put aside for good
        if runs or job or jobs or changed or unseen or action.revisions:
            command = clip(row.object or "", _COMMAND_LENGTH) if row.kind == "terminal" else ""
            gist = row.gist and clip(row.gist, _COMMAND_LENGTH)
            origin = Origin(ActionRef(head.row.id, row.id), row.time, command, row.exit_code, gist=gist)
            place = Place.own(action.clock, row.position)
            self._add(
                Acted(
                    origin, changed, runs, job, jobs, action.dismissed, unseen, place=place, revision=action.revisions
                )
            )
            action.revisions += 1
        self._changed.save(action)

    def _jobs_passed_by(self, action: Action) -> tuple[Job, ...]:
        """Only those that have failed before, unless an earlier command may yet turn out to have failed."""
        head, line = self._head, actions.command_of(action).lower()
        if head.awaited_codes:
            return tuple(actions.jobs_passed_by(action)[-_MOST_JOBS:])
        if not any(all(word in line for word in task.lower().split()) for task in head.failed_tasks):
            return ()
        return tuple(job for job in actions.jobs_passed_by(action) if job.task in head.failed_tasks)[-_MOST_JOBS:]

    def _follow_stash(self, action: Action) -> None:
        assert action.row is not None
        assert action.result is not None
        if actions.has_run(action):
            line, output = actions.command_of(action), printed_by(action.result)
            self._head.stashed = stashed_after(line, output, action.row.exit_code, stashed=self._head.stashed)

    def _add(self, *facts: Fact) -> None:
        self._waiting += facts
        self._for_parent += (fact for fact in facts if isinstance(fact, Acted))

    def _show_checks(self, action: Action, runs: tuple[Run, ...], is_failure: bool) -> None:
        counts, row = self._head.row.counts, action.row
        assert row is not None
        hidden = is_failure and row.status == "ok"
        counts.red += hidden - row.hidden
        counts.failures += is_failure - action.is_failure
        row.checks, row.hidden, action.is_failure = tuple(map(check_of, runs)), hidden, is_failure

    def _show_fate(self, action: Action, fate: Fate) -> None:
        row = action.row
        assert row is not None
        shown = fate.state, fate.by if fate.state == "fixed" else None, fate.by if fate.state == "repeated" else None
        if shown != (row.failure, row.fixed_by, row.repeated_by):
            row.failure, row.fixed_by, row.repeated_by = shown
            self._changed.save(action)

    def _show_failures(self, tally: Tally) -> None:
        session, standing, reds = self._head.row, standing_in(tally), self.reds()
        session.counts.standing = len(standing)
        session.last_failure = check_run_of(standing[-1]) if standing else None
        session.counts.still_red = len({red.task for red in reds})
        session.last_red = _last_red(reds[-1].origin) if reds else None

    def _action(self, call_id: str) -> Action:
        action = self._state.get(action_key(call_id), Action)
        assert action is not None
        return action


def _passed_tasks(fact: Acted) -> list[str]:
    checked = [task_of(run) for run in fact.runs if run.outcome == "passed" and not run.stashed]
    unproven = {task_of(run) for run in fact.runs} - {*checked}
    return [*checked, *(job.task for job in fact.passed_jobs if job.task not in unproven)]


def _last_red(origin: Origin) -> LastRed:
    return LastRed(origin.ref.action_id, clip(origin.command, _SHORT_COMMAND_LENGTH) or None, origin.exit_code)
