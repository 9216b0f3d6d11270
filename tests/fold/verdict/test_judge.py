"""Failures that stand, and the verdicts of turns, sessions and families."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from followspot.fold.verdict.report import verdict_of
from followspot.rows import ActionRef
from tests.fold.harness import TURN_END, Folded, call, info, prompt, result, run, say
from tests.fold.verdict.sessions import (
    FAILED,
    PASSED,
    changes,
    delegates,
    dismissal,
    fails,
    fails_hidden,
    passes,
    replayed,
    timed,
    verdicts_in,
)

STASH = run("stash", "git stash", 0, "Saved working directory and index state WIP on main: 1a2b3c4 Start")
POP = run("pop", "git stash pop", 0, "Dropped refs/stash@{0} (1a2b3c4)")


def turn_verdicts(folded):
    return [(turn.verdict, turn.standing) for turn in folded.turns.values()]


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([run("a", "ls absent", 2)], "none"),
        ([changes("e", "/shop/README.md"), changes("f", "/tmp/try.py")], "none"),
        ([run("a", "make docs > build.log; rm -r dist")], "none"),
        ([passes("a")], "passing"),
        ([changes("e"), passes("a"), changes("f", "/shop/notes.txt")], "passing"),
        ([passes("a"), changes("e")], "unchecked"),
        ([passes("a"), changes("e", "/shop/requirements.txt")], "unchecked"),
        ([passes("a"), run("e", "sed -i s/a/b/ cart.py")], "unchecked"),
        ([changes("e"), run("a", "git commit -am Fix")], "unchecked"),
        ([fails("a")], "failing"),
        ([fails_hidden("a"), run("b", "ruff check .", 0, "All checks passed!")], "failing"),
        ([fails("a"), changes("e"), passes("b", "uv run pytest -q")], "passing"),
        ([fails("a"), STASH, passes("b"), POP], "failing"),
        ([passes("a"), STASH, fails("b"), POP], "passing"),
        ([STASH, POP, fails("b")], "failing"),
    ],
)
def test_the_verdict_of_one_turn(steps, verdict):
    folded = Folded(info(cwd="/shop"), prompt("Go"), steps)
    assert (folded.turns[1].verdict, folded.session.verdict) == (verdict, verdict)


def test_a_hidden_failure_keeps_its_exit_code_and_is_red():
    folded = Folded(fails_hidden("a"))
    action, counts = folded.action("a"), folded.session.counts
    assert (action["status"], action["exit_code"], action["hidden"], action["failure"]) == ("ok", 0, True, "standing")
    assert (counts.red, counts.failures, counts.still_red, counts.standing) == (1, 1, 1, 1)
    assert folded.session.marks == Folded(fails("a")).session.marks
    assert "1 failed" in folded.session.last_failure.evidence
    assert [(one.alert.rule, one.alert.hidden) for one in folded.alerts] == [("red_exit", True)]
    assert folded.take(passes("b")).notices[1:] == [("red_exit", "resolved", "a")]


def test_a_session_fails_while_a_failure_of_any_turn_stands():
    folded = Folded(prompt("One"), fails("a"), TURN_END, prompt("Two"), run("lint", "ruff check ."), TURN_END)
    assert folded.session.verdict == "failing"
    folded.take(prompt("Three"), passes("b"), TURN_END).take(prompt("Thanks"), say("You are welcome"))
    assert turn_verdicts(folded) == [("failing", ("a",)), ("passing", ()), ("passing", ()), ("none", ())]
    assert folded.session.verdict == "passing"


def test_a_repeated_failure_stands_once_and_one_pass_puts_all_right():
    folded = Folded(fails("a")).take(fails_hidden("b"))
    assert [one.action_id for one in verdict_of(folded.state()).standing] == ["b"]
    assert (folded.feed[0].failure, folded.feed[0].repeated_by) == ("repeated", ActionRef("s", "b"))
    folded.take(passes("c"))
    assert [(row.failure, row.fixed_by) for row in folded.feed.values()] == [
        *[("fixed", ActionRef("s", "c"))] * 2,
        (None, None),
    ]


def test_the_report_has_the_last_run_of_each_check_and_the_files_changed_since():
    folded = Folded(changes("old"), fails("a"), passes("b"), run("c", "mypy"), changes("e", "/shop/a.py"))
    report = verdict_of(folded.state())
    assert [(one.kind, one.outcome, one.action_id) for one in report.checks] == [
        ("test", "passed", "b"),
        ("types", "passed", "c"),
    ]
    assert [(file.path, file.action_id) for file in report.changed] == [("/shop/a.py", "e")]


def test_a_late_result_changes_the_turn_that_called_it():
    folded = Folded(prompt("One"), call("slow", "bash", {"command": "pytest"}), prompt("Two"))
    folded.take([changes(f"e{number}") for number in range(100)]).take(result("slow", FAILED, exit_code=1))
    assert turn_verdicts(folded) == [("failing", ("slow",)), ("unchecked", ())]


def test_a_dismissal_lasts_until_it_is_undone_and_is_no_work_of_the_agent():
    folded = Folded(prompt("One"), fails("a"), TURN_END, prompt("Two"), changes("e"), TURN_END)
    updated = folded.session.updated
    folded.wait(60).take(dismissal("a", id="d1"))
    assert (folded.session.verdict, folded.session.updated, folded.session.counts.still_red) == (
        "unchecked",
        updated,
        1,
    )
    assert (folded.action("a")["failure"], folded.turns[1].verdict) == ("dismissed", "none")
    assert [one.action_id for one in verdict_of(folded.state()).dismissed] == ["a"]
    folded.take(dismissal("a", id="d2", dismissed=False), dismissal("a", id="d1"))
    assert (folded.session.verdict, turn_verdicts(folded)[0]) == ("failing", ("failing", ("a",)))


def test_a_dismissal_is_exported_and_does_not_cover_a_new_failure():
    folded = Folded(fails("a"), dismissal("a", id="d"))
    assert Folded(folded.exported()).session.verdict == "none"
    assert folded.take(fails("b")).session.verdict == "failing"


def test_a_failure_at_any_depth_stands_for_every_ancestor():
    inner = delegates("t2", "grandchild", fails_hidden("a"), parent="child")
    sessions = replayed(timed(prompt("Go"), delegates("t1", "child", inner), TURN_END)).sessions
    top = sessions["s"]
    assert [session.row.verdict for session in sessions.values()] == ["failing"] * 3
    assert (top.row.last_failure.session_id, top.turns[1].standing) == ("grandchild", ("t1",))
    assert (top.row.counts.standing, top.row.counts.still_red) == (1, 0)


def test_a_subagent_puts_its_parents_failure_right():
    top = replayed(timed(fails("a"), delegates("t", "child", changes("e"), passes("b")))).sessions["s"]
    assert (top.row.verdict, top.row.counts.still_red) == ("passing", 0)
    assert top.feed[0].fixed_by == ActionRef("child", "b")


def test_a_subagent_that_is_linked_late_still_counts_once():
    events = timed(delegates("t", "child", fails("a")))
    link = events[1]
    late = replayed(events[:1], events[2:], [link | {"id": "half", "parent_call_id": None}], [link])
    assert verdicts_in(late)["s"] == verdicts_in(replayed(events))["s"]


@pytest.mark.parametrize("cut", range(6))
def test_the_result_alone_can_tie_a_subagent_to_its_call(cut):
    events = timed(delegates("t", "child", fails("a")), say("All tests pass."))
    events[1]["parent_call_id"] = None
    turn = replayed(events[:cut], events[cut:]).sessions["s"].turns[1]
    assert (turn.standing, [claim.support for claim in turn.claims]) == (("t",), ["contradicted"])


def test_sessions_that_name_each_other_as_parent_do_not_report_for_ever():
    sessions = replayed(timed(info(parent_id="child"), delegates("t", "child", fails("a")))).sessions
    assert [session.row.counts.standing for session in sessions.values()] == [1, 1]


def test_an_event_costs_the_same_however_long_the_session_is():
    def cost_after(rounds):
        folded = Folded([[changes(f"e{n}", f"/{n}.py"), fails(f"f{n}"), passes(f"p{n}")] for n in range(rounds)])
        folded.recalled = folded.written = 0
        folded.take(fails("last"))
        return folded.recalled, folded.written

    (few_read, few_written), (many_read, many_written) = cost_after(32), cost_after(320)
    assert many_read == few_read
    assert many_written < few_written * 1.1


LINES = [
    ("pytest", 1, FAILED),
    ("pytest | tail -2", 0, FAILED),
    ("pytest", 0, PASSED),
    ("pytest tests/test_other.py", 0, PASSED),
    ("ruff check .", 1, "Found 1 error."),
    ("ruff check .", 0, "All checks passed!"),
    ("git push", 1, "error: failed to push some refs"),
    ("git push", 0, ""),
]
work = st.sampled_from([*LINES, "edit", "dismiss"])
step = st.recursive(work, lambda inner: st.lists(inner, max_size=5), max_leaves=8)
plans = st.lists(step | st.sampled_from(["prompt", "claim"]), min_size=4, max_size=40)


def steps_of(plan, session="s"):
    """A list within a plan is a subagent's."""
    for number, one in enumerate(plan):
        name = f"{session}{number}."
        if isinstance(one, list):
            yield delegates(name, name, *steps_of(one, name), parent=session)
        elif isinstance(one, tuple):
            yield run(name, *one)
        else:
            earlier = dismissal(f"{session}{number - 1}.")
            yield {"edit": changes(name), "dismiss": earlier, "prompt": prompt("Go"), "claim": say("All tests pass.")}[
                one
            ]


@settings(max_examples=60)
@given(plans, st.randoms(use_true_random=True))
def test_the_verdicts_of_a_family_do_not_depend_on_how_its_events_come(plan, rng):
    """Sessions come in any order, results early or late, and everything twice."""
    events = timed(info(cwd="/shop"), *steps_of(plan))
    delay = {event["session_id"]: rng.choice([-999, 0, 0, 5, 999]) for event in events}
    mixed = sorted(
        events,
        key=lambda one: one["time"] + delay[one["session_id"]] + rng.uniform(-9, 99) * (one["type"] == "tool_result"),
    )
    cuts = [0, *sorted(rng.sample(range(len(mixed)), len(mixed) // 4)), len(mixed)]
    batches = [mixed[start:stop] for start, stop in pairwise(cuts)]
    assert verdicts_in(replayed(*batches, events)) == verdicts_in(replayed(events))
