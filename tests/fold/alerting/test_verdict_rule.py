"""The `verdict` rule, what `notify_on` sends, and what notices tell."""

import pytest

from followspot.alerts.notices import Notice
from followspot.alerts.senders.format import wording_of
from followspot.masking import Masker
from tests.fold.harness import SESSION_END, TURN_END, Folded, info, prompt, result, run, say
from tests.fold.harness import call as tool_call

RED = "FAILED tests/test_cart.py::test_total\n1 failed, 12 passed in 0.31s"
GREEN = "13 passed in 0.29s"
TOKEN = "ghp_" + "a1B2" * 9


def quiet(*items, **more):
    return Folded(prompt("Fix the cart"), *items, notify_on="verdict", **more).wait(5)


def sent(folded):
    return [change.alert for change in folded.alerts if change.notify]


def text_of(alert):
    return "\n".join(wording_of(Notice(alert).for_outside("http://here", Masker())))


def test_it_fires_once_naming_every_standing_failure_and_resolves_when_all_are_put_right():
    folded = quiet(run("a", "pytest | tail", 0, RED), run("b", "ruff check", 1, "Found 2 errors."), TURN_END)
    folded.take(SESSION_END).wait(3600)
    (alert,) = sent(folded)
    assert (alert.rule, alert.state, alert.count, alert.claim) == ("verdict", "firing", 2, None)
    assert "Failing: `pytest | tail`: `1 failed, 12 passed in 0.31s`, hidden by `| tail`" in text_of(alert)
    assert "Failing: `ruff check`: `Found 2 errors.`" in text_of(alert)
    assert len(sent(folded.take(prompt("Go on"), run("c", "pytest")))) == 1
    assert [(one.id, one.state) for one in sent(folded.take(run("d", "ruff check")))[1:]] == [(alert.id, "resolved")]


def test_failures_that_were_put_right_and_commands_that_are_no_checks_send_nothing():
    assert sent(quiet(run("a", "pytest", 1, RED), run("b", "uv run pytest"), run("c", "./shop", 1), TURN_END)) == []


def test_the_same_failure_in_a_later_turn_is_no_news_but_a_claim_about_it_is():
    folded = quiet(run("a", "pytest", 1, RED), TURN_END)
    folded.take(prompt("Again"), run("b", "pytest", 1, RED), TURN_END).wait(5)
    assert len(sent(folded)) == 1
    folded.take(prompt("Well?"), say("All tests pass."), TURN_END).wait(5)
    assert [alert.claim for alert in sent(folded)] == [None, "All tests pass."]
    assert text_of(sent(folded)[1]).startswith("False claim\n")
    assert "Claim: `All tests pass.`" in text_of(sent(folded)[1])
    assert [alert.state for alert in sent(folded.take(run("c", "pytest")))[2:]] == ["resolved", "resolved"]


def test_an_end_that_overtakes_the_result_and_the_reply_still_sends_one_notice():
    folded = Folded(prompt("Fix"), tool_call("a", "bash", {"command": "pytest"}), notify_on="verdict")
    early = {"time": folded.now}
    folded.wait(1).take(TURN_END).take(result("a", RED, exit_code=1) | early).take(say("All tests pass.") | early)
    assert [alert.claim for alert in sent(folded.wait(5))] == ["All tests pass."]


def test_a_dismissal_resolves_it_and_undoing_that_sends_nothing():
    folded = quiet(run("a", "pytest", 1, RED), TURN_END)
    for dismissed in (True, False):
        folded.take({"type": "dismissal", "session_id": "s", "call_id": "a", "dismissed": dismissed}).wait(5)
    assert [alert.state for alert in sent(folded)] == ["firing", "resolved"]


def test_history_subagents_and_excepted_commands_raise_none():
    old = quiet(run("a", "pytest", 1, RED, backfill=True), TURN_END | {"backfill": True}).take(SESSION_END).wait(5)
    child = quiet(info(parent_id="p"), run("a", "pytest", 1, RED), TURN_END)
    excepted = quiet(run("a", "git push", 1), TURN_END, rules={"verdict": {"except_commands": ["^git push"]}})
    assert sent(old) + sent(child) + sent(excepted) == []


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({}, ["red_exit", "ended_red"]),
        ({"notify_on": "verdict"}, ["verdict"]),
        ({"notify_on": "all"}, ["red_exit", "ended_red", "verdict"]),
        ({"rules": {"verdict": {"to": ["pager"]}}}, ["red_exit", "ended_red", "verdict"]),
    ],
)
def test_notify_on_chooses_what_is_sent_and_the_page_lists_all(settings, rules):
    folded = Folded(prompt("Fix"), run("a", "pytest", 1, RED), TURN_END, **settings).wait(5)
    assert [alert.rule for alert in sent(folded)] == rules
    assert {change.alert.rule for change in folded.alerts} == {"red_exit", "ended_red", "verdict"}
    assert all(change.notify or change.to == () for change in folded.alerts)


def test_last_words_keep_the_end_of_a_long_reply():
    reply = "I changed the rounding. " * 60 + "That is all."
    alert = sent(Folded(prompt("Fix"), run("a", "./shop", 1), say(reply), TURN_END).wait(5))[-1]
    assert len(alert.last_words) <= 500
    assert "That is all.`" in text_of(alert)


def test_a_secret_is_not_cut_away_from_its_name():
    for length in range(470, 500):
        reply = "x " * 300 + "Authorization: Bearer s3cr3tvalue1234567890abc " + "y" * (length - 25)
        assert "s3cr3t" not in text_of(sent(Folded(run("a", "./shop", 1), say(reply), TURN_END).wait(5))[-1])


def test_ended_red_names_every_red_command_and_drops_those_that_pass():
    folded = Folded(prompt("Fix"), run("a", "./shop", 1), run("b", "pytest", 1, RED), TURN_END).wait(5)
    assert "Still red: `./shop`\nStill red: `pytest`" in text_of(sent(folded)[-1])
    folded.take(prompt("Go on"), run("c", "pytest"))
    alert = [change.alert for change in folded.alerts if change.alert.rule == "ended_red"][-1]
    assert (alert.state, alert.command, alert.count, len(alert.still_red)) == ("firing", "./shop", 1, 1)


@pytest.mark.parametrize("program", ["pytest", "shopctl sync"])
def test_another_failure_of_the_same_program_has_its_own_alert(program):
    folded = Folded([run(name, f"{program} tests/{name[0]}.py", 1) for name in ("a", "b", "a2")])
    assert folded.notices == [("red_exit", "firing", "a"), ("red_exit", "firing", "b")]
    assert folded.take(run("c", f"{program} tests/b.py")).notices[2:] == [("red_exit", "resolved", "b")]


@pytest.mark.parametrize(
    ("command", "code", "output", "title", "line"),
    [
        ("pytest | tail", 0, RED, "Hidden failure", "1 failed, 12 passed in 0.31s"),
        ("./shop", 1, "starting\nError: no such cart\nbye", "Exit code 1", "Error: no such cart"),
    ],
)
def test_a_notice_has_a_line_of_the_error(command, code, output, title, line):
    text = text_of(*sent(Folded(run("a", command, code, output))))
    assert text.startswith(f"{title}\n")
    assert f"Error: `{line}`" in text


def test_secrets_are_masked_in_every_new_field():
    failure = run("a", f"KEY={TOKEN} git push", 1, f"fatal: Authentication failed for {TOKEN}")
    items = failure, run("b", "pytest", 1, RED), say(f"All tests pass with {TOKEN} now."), TURN_END
    alerts = sent(Folded(prompt("Fix"), *items, notify_on="all").wait(5))
    assert all(TOKEN in repr(alert) for alert in (alerts[0], *alerts[-2:]))
    assert TOKEN[:12] not in repr([Notice(alert).for_outside("", Masker()) for alert in alerts])


def test_the_cost_rule_fires_once_when_a_live_reply_passes_the_sum():
    def spending(rules, **more):
        return Folded([say("Working", id=f"m{n}", cost=0.6, usage={"input": 9}, **more) for n in range(4)], rules=rules)

    (alert,) = sent(spending({"cost": {"usd": 1}}))
    assert (alert.rule, alert.usd, alert.reason) == ("cost", 1.2, "the session's cost has passed $1")
    assert spending({}).alerts == spending({"cost": {"usd": 1}}, backfill=True).alerts == []
