import msgspec
import pytest

from followspot.fold.alerting.rules import Rules
from tests.fold.harness import (
    SESSION_END,
    START,
    TURN_END,
    Folded,
    call,
    info,
    progress,
    prompt,
    result,
    run,
    say,
    use,
)

MINUTE, HOUR = 60, 3600
NO_VERDICT = {"verdict": {"enabled": False}}
NO_RED_EXIT = NO_VERDICT | {"red_exit": {"enabled": False}}


def test_a_red_exit_fires_at_once_groups_repeats_and_resolves():
    folded = Folded(run("a", "pytest -q", 1, "1 failed"))
    assert folded.notices == [("red_exit", "firing", "a")]
    folded.take(run("b", "pytest tests/a.py", 2), run("grep", "grep x y", 1), run("c", "pytest"))
    assert folded.notices[1:] == [("red_exit", "resolved", "b")]
    fired, repeated, resolved = (change.alert for change in folded.alerts)
    assert fired.id == repeated.id == resolved.id
    assert (fired.command, fired.exit_code, folded.alerts[0].output, resolved.count) == ("pytest -q", 1, "1 failed", 2)
    assert folded.take(run("d", "pytest", 1)).alerts[-1].alert.id != fired.id


def test_history_never_alerts_but_can_resolve():
    old = [run(f"h{n}", "make", 2, backfill=True) for n in range(9)]
    folded = Folded(old, call("p", "bash", backfill=True), use("e", "x", is_error=True, backfill=True))
    folded.wait(HOUR).take(TURN_END).wait(HOUR)
    assert (folded.alerts, folded.session.counts.still_red) == ([], 1)
    assert ("h0", "red_exit", "it is history") in folded.passed_over
    folded.take(run("live", "make", 2), run("green", "make", backfill=True))
    assert folded.notices == [("red_exit", "firing", "live"), ("red_exit", "resolved", "live")]


def test_a_delay_lets_a_quick_fix_go_unheard():
    folded = Folded(run("a", "make", 2), run("b", "pytest", 1), rules={"red_exit": {"delay": "2m"}})
    folded.wait(119).take(run("c", "make"), run("d", "pytest", 1))
    assert folded.alerts == []
    assert folded.wait(1).notices == [("red_exit", "firing", "d")]
    assert folded.alerts[0].alert.time == START + 120


def test_a_failure_loop_needs_failures_running():
    folded = Folded(rules=NO_RED_EXIT | {"failure_loop": {"threshold": 3}})
    folded.take(
        [run(f"c{n}", command, code) for n, (command, code) in enumerate([("make", 2), ("make", 2), ("make", 0)])]
    )
    folded.take(run("d", "make", 2), run("other", "ls"), run("e", "make", 2))
    assert folded.alerts == []
    folded.take(run("f", "make", 2), run("g", "make", 2), run("h", "make"))
    assert folded.notices == [("failure_loop", "firing", "f"), ("failure_loop", "resolved", "g")]


@pytest.mark.parametrize("end", [[TURN_END], [SESSION_END], [TURN_END, SESSION_END]])
def test_an_end_with_a_command_still_red_carries_the_last_words(end):
    folded = Folded(
        prompt("Fix"), run("a", "make", 2), run("b", "pytest", 1), say("All tests pass."), end, rules=NO_RED_EXIT
    )
    (change,) = folded.wait(HOUR).alerts
    alert = change.alert
    assert (alert.rule, alert.action_id, alert.count, alert.last_words) == ("ended_red", "b", 2, "All tests pass.")
    folded.take(prompt("Thanks"), run("c", "pytest"), TURN_END).wait(HOUR)
    assert len(folded.notices) == 1
    assert folded.take(run("d", "make")).notices[1:] == [("ended_red", "resolved", "a")]


def test_an_end_that_overtakes_the_last_lines_waits_for_them():
    red, late = run("a", "make", 2), {"time": START + 4}
    fixed = Folded(red, rules=NO_RED_EXIT).wait(5).take(TURN_END).wait(1).take(run("b", "make", **late))
    assert fixed.wait(HOUR).alerts == []
    unfixed = Folded(red[0], rules=NO_RED_EXIT).wait(5).take(TURN_END).take(red[1] | late, say("Fine", **late))
    assert [change.alert.last_words for change in unfixed.wait(HOUR).alerts] == ["Fine"]


def test_a_quiet_end_counts_and_a_new_prompt_does_not():
    quiet = Folded(run("a", "make", 2), say("Done", ends_turn_after=5), rules=NO_RED_EXIT)
    assert quiet.wait(MINUTE).notices == [("ended_red", "firing", "a")]
    assert Folded(run("a", "make", 2), prompt("Stop"), rules=NO_RED_EXIT).wait(HOUR).alerts == []


def test_a_failed_look_around_is_no_red_end():
    folded = Folded(run("a", "ls absent", 2), run("b", "mocha --version", 127), TURN_END).wait(HOUR)
    assert folded.notices == [("red_exit", "firing", "a")]


def test_calls_that_are_pending_too_long_are_one_alert():
    folded = Folded(call("a", "bash", {"command": "make"})).wait(1).take(call("b", "read"))
    assert folded.wait(15 * MINUTE - 2).alerts == []
    assert folded.wait(HOUR).take(result("a")).notices == [("stuck", "firing", "a")]
    assert folded.take(result("b")).notices[1:] == [("stuck", "resolved", "b")]


@pytest.mark.parametrize(("before", "action_id"), [([call("a", "task")], "a"), ([], None)])
@pytest.mark.parametrize("then", [progress(waiting=False), TURN_END])
def test_a_wait_for_permission_is_stuck_sooner(before, action_id, then):
    folded = Folded(prompt("Go"), before).wait(MINUTE).take(progress(waiting=True))
    assert folded.wait(5 * MINUTE - 1).take(progress(waiting=True)).alerts == []
    assert folded.wait(1).take(then).notices == [("stuck", "firing", action_id), ("stuck", "resolved", action_id)]


def test_what_is_meant_to_take_long_is_not_stuck():
    calls = [call(tool, tool) for tool in ("question", "plan_exit", "task")]
    folded = Folded(calls, call("b", "bash", {"command": "serve", "background": True})).wait(24 * HOUR)
    assert (folded.alerts, folded.deadline) == ([], None)


def test_tool_errors_are_off_by_default_and_a_refusal_is_never_one():
    events = [use("no", "edit", refused=True), use("a", "jira", is_error=True), use("b", "jira")]
    assert Folded(events).alerts == []
    folded = Folded(events, rules={"tool_error": {"enabled": True}})
    assert folded.notices == [("tool_error", "firing", "a"), ("tool_error", "resolved", "a")]


@pytest.mark.parametrize(("end", "lifetime"), [([], 12 * HOUR), ([SESSION_END], MINUTE)])
def test_an_alert_that_can_no_longer_resolve_expires_without_a_notice(end, lifetime):
    folded = Folded(run("a", "make", 2), end, rules=NO_VERDICT | {"ended_red": {"enabled": False}})
    assert len(folded.wait(lifetime - 1).alerts) == 1
    change = folded.wait(1).alerts[-1]
    assert (change.alert.state, change.alert.expired, change.notify) == ("resolved", True, False)
    assert (folded.deadline, folded.session.counts.still_red) == (None, 1)


def test_a_session_that_is_taken_up_again_keeps_its_alerts():
    folded = Folded(run("a", "make", 2), SESSION_END).wait(30).take(prompt("More")).wait(HOUR)
    assert {change.alert.state for change in folded.alerts} == {"firing"}


def test_open_alerts_are_bounded():
    folded = Folded([run(f"c{n}", f"job{n}", 1) for n in range(500)])
    newest = {change.alert.id: change.alert.state for change in folded.alerts}
    assert len(folded.notices) == 500
    assert 50 < [*newest.values()].count("firing") <= 160


@pytest.mark.parametrize(
    ("setting", "matching", "other"),
    [
        ("commands", ["^npm", r"\bdeploy\b"], ["^npm"]),
        ("except_commands", ["^npm"], ["deploy"]),
        ("agents", ["claude-*"], ["codex"]),
        ("folders", ["/srv/*/web/"], ["/srv/sho"]),
        ("labels", {"env": "prod*"}, {"env": "prod*", "team": "*"}),
    ],
)
def test_matches(setting, matching, other):
    events = [
        info(agent="claude-code", cwd="/srv/shop/web/x", labels={"env": "prod-1"}),
        run("a", "ls\nmake deploy", 2),
    ]
    assert len(Folded(events, rules={"red_exit": {setting: matching}}).notices) == 1
    unmatched = Folded(events, rules={"red_exit": {setting: other}})
    assert unmatched.notices == []
    assert f"`{setting}`" in unmatched.passed_over[0].reason


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ({"red_exits": {}}, "unknown field `red_exits`"),
        ({"stuck": {"threshold": 3}}, r"unknown field `threshold` - at `\$.stuck`"),
        ({"stuck": {"waiting": "soon"}}, "'soon' is not a duration"),
        ({"red_exit": {"delay": -1}}, "is not a duration"),
        ({"expire_after": float("inf")}, "is not a duration"),
        ({"failure_loop": {"threshold": 0}}, ">= 1"),
        ({"red_exit": {"commands": ["("]}}, "is not a regular expression"),
    ],
)
def test_a_mistake_is_named(rules, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        msgspec.convert(rules, Rules)


def test_a_refusal_is_no_alert_even_with_an_exit_code():
    folded = Folded(call("a", "bash", {"command": "make"}), result("a", exit_code=1, refused=True), TURN_END).wait(HOUR)
    assert (folded.action("a")["status"], folded.alerts, folded.session.counts.still_red) == ("failed", [], 0)


def test_a_folder_that_could_never_match_is_a_mistake():
    with pytest.raises(msgspec.ValidationError, match="absolute paths"):
        msgspec.convert({"red_exit": {"folders": ["~/work"]}}, Rules)
