"""The life of an alert: a concern is raised, fires if it lasts, and then resolves or expires."""

from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from followspot.fold.alerting.failures import evidence_of, is_about
from followspot.fold.alerting.rules import NotifyOn, Rules, seconds
from followspot.fold.entries import Action, Concern, Concerns, Head
from followspot.fold.state import CONCERNS, HEAD, SessionState, action_key, page_key
from followspot.fold.verdict.actions import command_of
from followspot.fold.verdict.journal import current_tally
from followspot.fold.verdict.report import check_run_of
from followspot.fold.verdict.tally import own_failures, standing_in
from followspot.rows import AlertRow, AlertState, LastRed, RuleName
from followspot.tools.status import printed_by
from followspot.util.text import clip

_FIRED = "alerts"
_MOST_CONCERNS = 160
_AFTER_THE_END = 60
"""Seconds that an alert outlives its session: word of the end can overtake the result that resolves it."""
_OUTLIVE_THE_SESSION = ("ended_red", "verdict", "risky", "cost")
_COMMAND_LENGTH = 500


class AlertChange(NamedTuple):
    alert: AlertRow
    notify: bool
    """True when it fires and when it resolves; false for a repeat and for an expiry."""
    to: tuple[str, ...] | None
    """The rule's destinations. None means all."""
    output: str
    """What the action printed, where there is something to notify."""


def alert_ids(state: SessionState) -> list[str]:
    """Every alert that the session has fired."""
    head = state.get(HEAD, Head)
    return state.slice(_FIRED, 0, head.alerts_fired) if head else []


class Alerts:
    """Opens and resolves concerns for one batch of events. A concern is known by its rule and its group."""

    def __init__(self, state: SessionState, head: Head, rules: Rules, notify_on: NotifyOn) -> None:
        self._state = state
        self._head = head
        self._rules = rules
        self._notify_on = notify_on
        self.changes: list[AlertChange] = []
        self._fired: list[str] = []

    def find(self, rule: RuleName, group: str) -> Concern | None:
        return next((one for one in self._open() if one.group == group and one.rule == rule), None)

    def of_rule(self, rule: RuleName) -> list[Concern]:
        return [one for one in self._open() if one.rule == rule]

    def add(self, news: Concern, threshold: int = 1) -> Concern:
        """Opens the concern, or joins it to the open one of its group, and gives the one that is open."""
        concerns, concern = self._open(), self.find(news.rule, news.group)
        if concern is None:
            concern = news
            concerns.append(concern)
            if len(concerns) > _MOST_CONCERNS:
                self._announce(concerns.pop(0), "resolved", news.touched, "too many were open", expired=True)
        else:
            concern.count += news.count
            concern.call_id, concern.touched, concern.reason = news.call_id, news.touched, news.reason
            concern.waits_on = list(dict.fromkeys(concern.waits_on + news.waits_on))
            concern.claim = news.claim
        if concern.fired is not None:
            self._announce(concern, "firing", news.touched, concern.reason, notify=False)
        elif concern.due is None and concern.count >= threshold:
            concern.due = news.touched + seconds(self._rules[news.rule].delay)
        self._keep(concerns)
        self.pass_time(news.touched)
        return concern

    def release(self, rule: RuleName, subject: str, now: float, reason: str) -> None:
        """The trouble with this subject is over. What waited only on it resolves."""
        concerns = self._open()
        for concern in [one for one in concerns if one.rule == rule and subject in one.waits_on]:
            concern.waits_on.remove(subject)
            if not concern.waits_on:
                concerns.remove(concern)
                self._announce(concern, "resolved", now, reason)
            self._keep(concerns)

    def amend(self, concern: Concern, now: float) -> None:
        """Keeps a change to an open concern, and shows it without a notice."""
        self._keep(self._open())
        self._announce(concern, "firing", now, concern.reason, notify=False)

    def session_ended(self, now: float) -> None:
        if concerns := self._open():
            for concern in concerns:
                concern.touched = max(concern.touched, now)
            self._keep(concerns)

    def pass_time(self, now: float) -> None:
        while self._head.alerts_due is not None and self._head.alerts_due <= now:
            concerns = self._open()
            concern = min(concerns, key=self._deadline)
            if (time := self._deadline(concern)) > now:
                pass  # the session has been taken up again since the deadline was set
            elif concern.due is not None:
                self._fire(concern, time)
            else:
                concerns.remove(concern)
                reason = "the session ended" if self._ends_with_session(concern) else "nothing came of it for too long"
                self._announce(concern, "resolved", time, reason, expired=True)
            self._keep(concerns)

    def keys_to_finish(self) -> list[str]:
        return [page_key(_FIRED, self._head.alerts_fired)] if self._fired else []

    def finish(self) -> None:
        """Lists the alerts that fired. It waits until now so that sessions can fetch their lists together."""
        for alert_id in self._fired:
            self._state.append(_FIRED, self._head.alerts_fired, alert_id)
            self._head.alerts_fired += 1

    def _fire(self, concern: Concern, time: float) -> None:
        head = self._head
        concern.due, concern.fired, concern.touched = None, time, time
        concern.agent, concern.labels = head.row.agent, dict(head.row.labels)
        self._fired.append(self._id_of(concern))
        self._announce(concern, "firing", time, concern.reason)

    def _deadline(self, concern: Concern) -> float:
        if concern.due is not None:
            return concern.due
        lifetime = seconds(self._rules.expire_after)
        return concern.touched + (min(lifetime, _AFTER_THE_END) if self._ends_with_session(concern) else lifetime)

    def _ends_with_session(self, concern: Concern) -> bool:
        return self._head.ended is not None and concern.rule not in _OUTLIVE_THE_SESSION

    def _id_of(self, concern: Concern) -> str:
        return blake2b(repr((concern.rule, self._head.row.id, concern.origin)).encode(), digest_size=10).hexdigest()

    def _announce(
        self, concern: Concern, state: AlertState, time: float, reason: str, notify: bool = True, expired: bool = False
    ) -> None:
        if concern.fired is None:
            return
        session, rule = self._head.row, self._rules[concern.rule]
        action = self._state.get(action_key(concern.call_id), Action) if concern.call_id else None
        row = action.row if action else None
        alert = AlertRow(
            id=self._id_of(concern),
            rule=concern.rule,
            state=state,
            session_id=session.id,
            action_id=concern.call_id,
            command=clip(command_of(action).strip(), _COMMAND_LENGTH) or None if action else None,
            exit_code=row.exit_code if row else None,
            time=concern.fired,
            updated=time,
            reason=reason,
            count=concern.count,
            tool=row.tool if row else None,
            last_words=concern.last_words,
            expired=expired,
            agent=concern.agent,
            title=session.title or session.prompt,
            cwd=session.cwd,
            labels=concern.labels,
            hidden=row.hidden if row else False,
            evidence=evidence_of(action) if action else None,
            claim=concern.claim,
            risky=row.risky if row and concern.rule == "risky" else None,
        )
        is_sent = self._rules.is_sent(concern.rule, self._notify_on)
        notify = notify and not expired and rule.enabled and is_sent
        output = printed_by(action.result) if notify and action and action.result else ""
        self.changes.append(AlertChange(self._with_details(alert, concern), notify, rule.to if is_sent else (), output))

    def _with_details(self, alert: AlertRow, concern: Concern) -> AlertRow:
        """Adds what only one rule tells."""
        session = self._head.row
        if concern.rule == "cost":
            return replace(alert, usd=session.cost and session.cost.usd)
        if alert.state == "resolved" and not alert.expired:
            return alert
        if concern.rule == "verdict":
            standing = tuple(map(check_run_of, standing_in(current_tally(self._state))))
            return replace(alert, standing=standing, count=len(standing))
        if concern.rule == "ended_red":
            origins = [
                one.origin
                for one in own_failures(current_tally(self._state).failures, session.id)
                if is_about(concern, one)
            ]
            reds = {one.ref.action_id: LastRed(one.ref.action_id, one.command, one.exit_code) for one in origins}
            return replace(alert, still_red=tuple(reds.values()))
        return alert

    def _open(self) -> list[Concern]:
        stored = None if self._head.alerts_due is None else self._state.get(CONCERNS, Concerns)
        return stored.open if stored else []

    def _keep(self, concerns: list[Concern]) -> None:
        self._state.put(CONCERNS, Concerns(concerns) if concerns else None)
        self._head.alerts_due = min(map(self._deadline, concerns), default=None)
