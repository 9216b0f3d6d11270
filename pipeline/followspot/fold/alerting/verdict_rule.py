"""The `verdict` rule: a turn has ended with a failure that stands, or with a claim that the record contradicts."""

from followspot.fold.alerting.failures import subject_of, subjects_of
from followspot.fold.alerting.lifecycle import Alerts
from followspot.fold.alerting.rules import Rule
from followspot.fold.entries import Concern, Head
from followspot.fold.facts import Failure, Tally
from followspot.fold.verdict.tally import false_claims, standing_in
from followspot.rows import ActionRef

_FAILING = "the turn ended with a failure that stands"
_CONTRADICTED = "the reply claims a pass that the record contradicts"


def review_turn(
    head: Head, tally: Tally, alerts: Alerts, rule: Rule, words: str | None, now: float, live: bool
) -> None:
    """Raises a concern for the news of a turn that has ended. Late facts may bring more, so it is called again."""
    session, turn = head.row, tally.turn
    if session.parent_id is not None:  # its parent answers for it
        return
    standing = [one for one in standing_in(tally) if rule.objection(session, one.origin.command) is None]
    troubles: dict[str, tuple[Failure, str | None]] = {
        subject_of(failure.origin.ref): (failure, None) for failure in standing if failure.turn == turn
    }
    for claim in false_claims(tally):
        ref = ActionRef(claim.session_id or "", claim.action_id or "")
        if claim.turn == turn:
            troubles |= {f"{turn} {subject_of(ref)}": (one, claim.text) for one in standing if ref in one.refs}
    news = {key: trouble for key, trouble in troubles.items() if key not in head.told}
    head.told = [*troubles, *(key for key in head.told if key not in troubles)][: 2 * len(tally.failures)]
    if not (news and live):
        return
    failures = [failure for failure, _ in troubles.values()]
    claim_text = next((text for _, text in news.values() if text), None)
    # The same failure again is no news while its alert is open, but a claim about it is.
    known = [one for one in alerts.of_rule("verdict") if one.fired is None or not claim_text]
    joined = next((one for one in known if one.fired is None or _waits_on_all(one, failures)), None)
    origin, group = failures[-1].origin, joined.group if joined else next(reversed(news))
    call_id = origin.ref.action_id if origin.ref.session_id == session.id else origin.through
    waits_on = list(dict.fromkeys(subject_of(failure.origin.ref) for failure in failures))
    claim_text = claim_text or (joined.claim if joined else None)
    reason = _CONTRADICTED if claim_text else _FAILING
    alerts.add(Concern("verdict", group, group, call_id, waits_on, now, reason, 1, words, claim=claim_text))


def _waits_on_all(concern: Concern, failures: list[Failure]) -> bool:
    return all(not subjects_of([failure]).isdisjoint(concern.waits_on) for failure in failures)
