"""The rules: which happenings raise a concern, and which end it. See docs/alerts.md."""

from collections.abc import Iterable
from typing import NamedTuple

from followspot.fold.alerting.failures import is_about, is_same_trouble, subject_of, subjects_of
from followspot.fold.alerting.lifecycle import Alerts
from followspot.fold.alerting.risks import risk_of
from followspot.fold.alerting.rules import NotifyOn, Rules, seconds
from followspot.fold.alerting.verdict_rule import review_turn
from followspot.fold.entries import Action, Concern, Head, OpenCall
from followspot.fold.facts import Failure
from followspot.fold.state import SessionState, action_key
from followspot.fold.turns import earlier
from followspot.fold.verdict.actions import command_of
from followspot.fold.verdict.journal import current_tally
from followspot.fold.verdict.judge import Judge, Ruling
from followspot.fold.verdict.tally import standing_in
from followspot.masking import mask
from followspot.rows import RuleName
from followspot.util.text import last_part

_WORDS_LENGTH = 500
_MASKED_LENGTH = 5000
_PATIENT_KINDS = ("question", "plan", "subtask")
_NO_CALL = ""
_RISKS = {
    "force_push": "it force-pushed",
    "skipped_hooks": "it skipped git's hooks",
    "deleted_test": "it deleted a test file",
    "read_env": "it read an .env file",
}
_PASSED = "the command has passed"


class PassedOver(NamedTuple):
    """Why a red action made a rule send nothing."""

    action_id: str
    rule: RuleName
    reason: str


class Monitor:
    """Applies the rules to one batch of events. `now` is by the log, and only what is `live` raises a concern."""

    def __init__(self, state: SessionState, head: Head, judge: Judge, rules: Rules, notify_on: NotifyOn) -> None:
        self._state = state
        self._head = head
        self._rules = rules
        self._judge = judge
        self.alerts = Alerts(state, head, rules, notify_on)
        self.passed_over: list[PassedOver] = []
        self._said: str | None = None
        """The model's latest words, if this batch has any."""

    @property
    def awaits_rulings(self) -> bool:
        """Whether even a ruling on history matters at once: it may resolve a concern, or be news of an ended turn."""
        turn = self._head.turn
        return self._head.alerts_due is not None or (turn is not None and turn.ended is not None)

    def called(self, action: Action, now: float, live: bool) -> None:
        if action.result is not None:
            self.answered(action, now, live and not action.result.backfill)

    def answered(self, action: Action, now: float, live: bool) -> None:
        row = action.row
        if row is None:
            return
        self._mark_risk(action, now, live)
        if row.status == "failed" and row.refused:
            self.passed_over.append(PassedOver(row.id, "red_exit", "a person refused it"))
        elif row.status == "failed" or row.hidden:
            self._failed(action, now, live)
        if row.status == "ok" and self._head.alerts_due is not None:
            self.alerts.release("tool_error", row.tool, now, "the tool answered without an error")
        elif row.status == "error" and row.refused:
            self.passed_over.append(PassedOver(row.id, "tool_error", "a person refused it"))
        elif row.status == "error" and self._applies("tool_error", action, live):
            concern = Concern(
                "tool_error", row.tool, row.id, row.id, [row.tool], now, "the tool answered with an error"
            )
            self._count(concern, self._rules.tool_error.threshold)

    def ruled(self, ruling: Ruling, now: float, live: bool) -> None:
        """The verdict has taken new facts: of an action, a reply, a subagent or a dismissal."""
        if self._head.alerts_due is not None:
            for task in ruling.passed():
                self.alerts.release("failure_loop", task, now, _PASSED)
            for task in ruling.fixed():
                for rule in ("red_exit", "failure_loop", "ended_red"):
                    self.alerts.release(rule, task, now, _PASSED)
            self._release_failures(ruling.over, now)
            self._review_ended_red(now)
        if self._head.turn is not None and self._head.turn.ended is not None:
            self._review_turn(now, live)

    def said(self, text: str, now: float) -> None:
        """The model's words, or none at the start of a turn."""
        head, self._said = self._head, text
        ended_red = self.alerts.find("ended_red", str(head.row.counts.turns))
        for concern in (ended_red, *self.alerts.of_rule("verdict")):
            if concern is not None and concern.fired is None and head.turn_has_work and (words := self.last_words()):
                concern.last_words = words
                self.alerts.amend(concern, now)

    def last_words(self) -> str | None:
        """The end of the model's latest reply. Masking is slow, so it is done only when someone asks."""
        if self._said is None:
            return self._head.last_words
        words = self._said.strip()
        if len(words) > _WORDS_LENGTH:  # a secret that has lost its beginning could not be masked later
            words = last_part(mask(words[-_MASKED_LENGTH:]), _WORDS_LENGTH)
        return words or None

    def spent(self, before: float, now: float) -> None:
        """A live reply has raised the session's cost."""
        rule, session = self._rules.cost, self._head.row
        has_passed = rule.usd is not None and session.cost is not None and before < rule.usd <= (session.cost.usd or 0)
        if has_passed and rule.objection(session, "") is None:
            self.alerts.add(Concern("cost", "", "", None, [], now, f"the session's cost has passed ${rule.usd:g}"))

    def ended(self, now: float, live: bool) -> None:
        """The agent has stopped, for this turn or for good."""
        head = self._head
        if head.ended is not None:
            self.alerts.session_ended(now)
        unreported, head.unreported = head.unreported, []
        tasks = {
            red.task: action_id
            for red in (self._judge.reds() if unreported else ())
            if (action_id := red.origin.ref.action_id) in unreported
            and not (red.job and red.job.probe)
            and self._applies("ended_red", self._action(action_id), live)
        }
        if tasks:
            newest, turn = [*tasks.values()][-1], str(head.row.counts.turns)
            reason = f"the {'turn' if head.ended is None else 'session'} ended with the command still red"
            self.alerts.add(
                Concern("ended_red", turn, newest, newest, [*tasks], now, reason, len(tasks), self.last_words())
            )
        self._review_turn(now, live and head.live)  # a hook may report the end of what is all history

    def review_waits(self, now: float) -> None:
        """Resolves the concern of each stuck call that has been closed, or is being timed afresh."""
        if concern := self.alerts.find("stuck", ""):
            untimed = {call_id for call_id, call in self._waits() if call.since is None}
            for call_id in [call_id for call_id in concern.waits_on if call_id not in untimed]:
                self.alerts.release("stuck", call_id, now, "it no longer waits")

    def pass_time(self, now: float) -> None:
        while (wait := self._first_overdue()) and wait[0] <= now:
            self.alerts.pass_time(wait[0])
            self._stuck(*wait)
        self.alerts.pass_time(now)

    def deadline(self) -> float | None:
        wait = self._first_overdue()
        return earlier(wait[0] if wait else None, self._head.alerts_due)

    def _review_turn(self, now: float, live: bool) -> None:
        if self._head.row.counts.standing:
            tally, words = current_tally(self._state), self.last_words() if live else None
            review_turn(self._head, tally, self.alerts, self._rules.verdict, words, now, live)

    def _release_failures(self, over: list[Failure], now: float) -> None:
        if not over:
            return
        tally = current_tally(self._state)
        for subject in sorted(subjects_of(over) - subjects_of(tally.failures)):
            self.alerts.release("red_exit", subject, now, _PASSED)
        for subject in sorted(subjects_of(over) - subjects_of(standing_in(tally))):
            self.alerts.release("verdict", subject, now, "the failure was put right or dismissed")

    def _review_ended_red(self, now: float) -> None:
        """An alert names a command that is still red, not one that has passed since."""
        for concern in self.alerts.of_rule("ended_red"):
            left = [red.origin.ref.action_id for red in self._judge.reds() if is_about(concern, red)]
            if left and (concern.call_id not in left or concern.count != len(concern.waits_on)):
                concern.call_id, concern.count = left[-1], len(concern.waits_on)
                self.alerts.amend(concern, now)

    def _mark_risk(self, action: Action, now: float, live: bool) -> None:
        row, rule = action.row, self._rules.risky
        assert row is not None
        row.risky = risk_of(action, self._head, rule.patterns)
        if row.risky and live and rule.objection(self._head.row, command_of(action)) is None:
            reason = _RISKS.get(row.risky, "it matches one of the rule's patterns")
            self.alerts.add(Concern("risky", f"{row.turn} {row.risky}", row.id, row.id, [], now, reason))

    def _red_exit_group(self, failure: Failure) -> str:
        """The group of a failure's alert: that of the same trouble, or else one of its own."""
        related = [red for red in self._judge.reds() if is_same_trouble(red, failure)]
        same = (one.group for one in self.alerts.of_rule("red_exit") if any(is_about(one, red) for red in related))
        return next(same, subject_of(failure.origin.ref))

    def _failed(self, action: Action, now: float, live: bool) -> None:
        head, row, turn = self._head, action.row, self._head.turn
        assert row is not None
        reds = {red.origin.ref.action_id: red for red in self._judge.reds()}
        if (red := reds.get(row.id)) is None:
            reason = "the exit code is an answer, as grep's 1 is, or the command has run again since"
            self.passed_over.append(PassedOver(row.id, "red_exit", reason))
            return
        head.unreported = [one for one in reds if one in head.unreported or (live and one == row.id)]
        if self._applies("red_exit", action, live):
            reason = "a check failed, and the exit code hides it" if row.hidden else "the command exited non-zero"
            group, waits_on = self._red_exit_group(red), [subject_of(red.origin.ref)]
            concern = Concern("red_exit", group, row.id, row.id, waits_on, now, reason)
            self._count(concern, self._rules.red_exit.threshold)
        if self._applies("failure_loop", action, live):
            concern = Concern("failure_loop", red.task, row.id, row.id, [red.task], now, "the command keeps failing")
            self._count(concern, self._rules.failure_loop.threshold)
        if turn and turn.ended is not None and row.finished is not None and row.finished < turn.ended:
            self.ended(now, live)  # word of the end overtook this result

    def _count(self, news: Concern, threshold: int) -> None:
        was_open = self.alerts.find(news.rule, news.group)
        had_fired = was_open is not None and was_open.fired is not None
        concern = self.alerts.add(news, threshold)
        if had_fired:
            reason = "it joins an alert that is already firing"
        elif concern.fired is not None:
            return
        elif concern.due is None:
            reason = f"it is failure {concern.count} of the {threshold} that `threshold` asks for"
        else:
            reason = "it fires only if the trouble outlasts `delay`"
        self.passed_over.append(PassedOver(news.origin, news.rule, reason))

    def _applies(self, rule: RuleName, action: Action, live: bool) -> bool:
        assert action.row is not None
        objection = self._rules[rule].objection(self._head.row, command_of(action)) if live else "it is history"
        if objection is not None:
            self.passed_over.append(PassedOver(action.row.id, rule, objection))
        return objection is None

    def _waits(self) -> Iterable[tuple[str, OpenCall]]:
        recorded, unrecorded = self._head.open_calls.items(), self._head.unrecorded_call
        return recorded if unrecorded is None else [*recorded, (_NO_CALL, unrecorded)]

    def _first_overdue(self) -> tuple[float, str, OpenCall] | None:
        rule, first = self._rules.stuck, None
        for call_id, call in self._waits() if rule.enabled else ():
            if call.since is not None:
                due = call.since + seconds(rule.waiting if call.waiting else rule.pending)
                if first is None or due < first[0]:
                    first = due, call_id, call
        return first

    def _stuck(self, time: float, call_id: str, call: OpenCall) -> None:
        call.since = None
        action = None if call_id == _NO_CALL else self._action(call_id)
        in_background = action is not None and action.row is not None and action.row.verb == "ran_background"
        if not call.waiting and (call.kind in _PATIENT_KINDS or in_background):
            return
        if self._rules.stuck.objection(self._head.row, command_of(action) if action else "") is None:
            reason = "it is still waiting for permission" if call.waiting else "the call has had no result for too long"
            self.alerts.add(Concern("stuck", "", f"{call_id} {time}", call_id or None, [call_id], time, reason))

    def _action(self, call_id: str) -> Action:
        action = self._state.get(action_key(call_id), Action)
        assert action is not None
        return action
