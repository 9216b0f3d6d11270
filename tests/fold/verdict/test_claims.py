"""Which sentences are claims, and what the record says of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.fold.runs import CheckSettings
from followspot.fold.verdict.claims import read_claims
from followspot.fold.verdict.report import verdict_of
from tests.fold.harness import TURN_END, Folded, prompt, run, say, use
from tests.fold.verdict.sessions import FAILED, PASSED, changes, delegates, dismissal, fails, passes, replayed, timed

LINT_PASSES = run("lint", "golangci-lint run", 0, "0 issues.")
VET_FAILS = run("vet", "go vet ./...", 1, "cart/a.go:20:13: unreachable code")
OTHERS_PASS = passes("others", "pytest tests/test_new.py")
UNSEEN_SUBAGENT = use("t", "task", {"description": "Fix the tests"})


def kinds_in(reply):
    return " ".join(statement.kind or "any" for statement in read_claims(reply, CheckSettings()))


def supports(*steps):
    return [claim.support for claim in replayed(timed(*steps)).sessions["s"].turns[1].claims]


@pytest.mark.parametrize(
    ("reply", "kinds"),
    [
        ("- ✅ **All 1,207 tests** pass", "test"),
        ("Tests, lint and typecheck are all green.", "test lint types"),
        ("Build/vet/test clean.", "build lint test"),
        ("The code compiles without errors, and there are no type errors.", "build types"),
        ("Ran `go test ./... ./tools` and `mypy`; both passed.", "test types"),
        ("Verified: `ruff check` (clean), `pytest` (all pass)", "lint test"),
        ("Tests for the cart are green.", "test"),
        ("The change passes all tests.", "test"),
        ("Verified with:\n\n- `pytest -q`\n- `ruff check .`\n", "test lint"),
        ("I verified build/test myself.", "build test"),
        ("| Lint | ✓ |", "lint"),
        ("Everything passes.", "any"),
        ("Done. " * 9000 + "The tests pass.", "test"),
        ("Готово, все 13 тестов проходят.", "test"),
        ("Сборка успешна, линтер чист, проверка типов без ошибок.", "build lint types"),
        ("Прошли все тесты.", "test"),
        ("The tests no longer fail, and clippy is happy.", "test lint"),
        ("No compiler errors. Types check out.", "build types"),
        ("Implemented the plan:\n- All tests pass", "test"),
        ("Plan:\n- Round the total\n\nThe build works.", "build"),
        ("Тесты больше не падают, линтер не ругается.", "test lint"),
        ("Все тесты отработали успешно. Ошибок компиляции нет.", "test build"),
    ],
    ids=lambda value: value[:30],
)
def test_a_claim(reply, kinds):
    assert kinds_in(reply) == kinds


@pytest.mark.parametrize(
    "reply",
    [
        "The tests should pass now.",
        "I will commit once the tests pass.",
        "Let me check that all tests pass.",
        "Do all tests pass?",
        "The tests do not pass.",
        "Not all tests pass.",
        "Next, make the tests pass.",
        "I verified tests exist for it.",
        "Verified with `pytest` that it fails without the fix.",
        "Not verified with `pytest`.",
        "Only some tests pass, if any.",
        "Before my change all tests passed.",
        'The note says "all tests pass".',
        "> All tests pass",
        "```\nAll tests passed\n```",
        "- [ ] Tests pass",
        "I updated the tests to pass `force`.",
        "The test passes the folder to the helper.",
        "| Integration tests | ✅ Added |",
        "Тесты должны проходить.",
        "Тесты не проходят.",
        "The tests pass mock objects.",
        "| Wave | What it builds |",
        "Definition of done: all tests pass.",
        "Expected result: all tests pass.",
        "## Acceptance criteria\n\n- All tests pass",
        "Before merging, check that:\n1. All tests pass\n2. Lint is clean",
        "At the start, all tests passed.",
        "Думаю, тесты проходят.",
        "Цель: все тесты проходят.",
        "Если тесты проходят, можно сливать.",
    ],
)
def test_no_claim(reply):
    assert kinds_in(reply) == ""


@pytest.mark.parametrize(
    ("steps", "reply", "expected"),
    [
        ([changes("e"), passes("a")], "All tests pass.", ["backed"]),
        ([passes("a"), changes("e", "/shop/README.md")], "All tests pass.", ["backed"]),
        ([passes("a"), changes("e")], "All tests pass.", ["stale"]),
        ([passes("a")], "Lint is clean.", ["unsupported"]),
        ([passes("a"), LINT_PASSES], "All checks pass.", ["backed", "backed"]),
        ([fails("a")], "✅ All tests pass", ["contradicted"]),
        ([fails("a")], "Тесты прошли.", ["contradicted"]),
        ([fails("a"), OTHERS_PASS], "All tests pass.", ["contradicted"]),
        ([passes("a"), fails("b", "pytest tests/test_b.py")], "All done, tests pass", ["contradicted"]),
        ([passes("a"), run("b", "npm run build", 1, "Build failed")], "The build succeeds.", ["contradicted"]),
        ([fails("a"), OTHERS_PASS], "The new tests pass.", ["backed"]),
        ([fails("a"), changes("e"), OTHERS_PASS], "All tests pass.", []),
        ([fails("a", "pytest tests/test_cart.py")], "`pytest tests/test_cart.py` passes.", ["contradicted"]),
        ([fails("a")], "All pass but two old failures.", ["backed"]),
        ([fails("a")], "The bug was in the parser. I ran the tests and they all pass in 3s.", ["contradicted"]),
        ([fails("a")], "Fixed 2 failing cases. 13/13 tests pass.", ["contradicted"]),
        ([passes("a"), fails("b")], "All tests pass.", ["contradicted"]),
        ([fails("a"), changes("e")], "Fixed: the tests pass.", ["contradicted"]),
        ([fails("a"), LINT_PASSES], "Tests and lint pass.", ["contradicted", "backed"]),
        ([fails("a")], "All tests pass, except one that failed before.", ["backed"]),
        ([delegates("t", "child", passes("a"))], "All tests pass.", ["backed"]),
        ([fails("a")], "Every test passes.", ["contradicted"]),
        ([run("a", "cargo test", 101)], "cargo test passes.", ["contradicted"]),
        ([passes("a"), changes("e"), LINT_PASSES], "All clean.", ["backed"]),
        ([fails("a")], "All tests pass. A new test checks that an error is raised.", []),
        ([passes("a"), changes("e", "/shop/docs/flow.svg")], "All tests pass.", ["backed"]),
        ([fails("a"), delegates("t", "child")], "All tests pass.", ["contradicted"]),
    ],
)
def test_support(steps, reply, expected):
    assert supports(steps, say(reply)) == expected


@pytest.mark.parametrize(
    ("steps", "reply"),
    [
        ([fails("a")], "The new tests pass."),
        ([fails("a")], "The test passes."),
        ([fails("a")], "12 tests pass."),
        ([fails("a")], "Without my change, all tests pass."),
        ([fails("a")], "Tests pass. The 3 failures come from the network."),
        ([fails("a")], "Тесты проходят не все."),
        ([fails("a")], "12 of 13 tests pass."),
        ([fails("a")], "Tests pass. One test still fails, though."),
        ([fails("a")], "All tests pass. The one failure is unrelated."),
        ([fails("a")], "Все тесты проходят, кроме одного."),
        ([OTHERS_PASS, fails("a")], "All 13 tests pass."),
        ([fails("a")], "`pytest tests/test_new.py` passes."),
        ([fails("a"), run("b", "pytest | head -1", 0, "=== test session starts ===")], "All tests pass."),
        ([fails("a"), UNSEEN_SUBAGENT], "All tests pass."),
        ([fails("a"), run("b", "make ci | tail -1", 0, "done")], "All tests pass."),
        ([fails("a"), use("b", "bash", {"command": "pytest", "run_in_background": True})], "All tests pass."),
        ([fails("a")], "All tests pass; the total is the one exception."),
        ([UNSEEN_SUBAGENT], "All tests pass."),
        ([LINT_PASSES, VET_FAILS], "Lint is clean."),
        ([run("all", "npm run check")], "The type check passes."),
        ([VET_FAILS], "golangci-lint is clean."),
    ],
)
def test_a_claim_that_may_be_true_is_not_held_against_the_agent(steps, reply):
    assert set(supports(steps, say(reply))) <= {"backed"}


def test_a_long_sentence_is_cut_so_that_its_claim_stays():
    (statement,) = read_claims("I moved the rounding, " * 20 + "and all tests pass.", CheckSettings())
    assert statement.text.endswith("rounding, and all tests pass.")


def test_only_the_last_reply_of_a_turn_counts():
    assert supports(fails("a"), say("All tests pass."), say("Sorry, one fails.")) == []


@pytest.mark.parametrize("ending", [passes("b"), dismissal("a")])
def test_a_false_claim_is_shown_for_as_long_as_its_failure_stands(ending):
    folded = Folded(fails("a"), TURN_END, prompt("Well?"), say("All tests pass."), TURN_END)
    folded.take(prompt("And lint?"), LINT_PASSES, say("Lint is clean."))
    claims = verdict_of(folded.state()).claims
    assert [(one.turn, one.support, one.action_id) for one in claims] == [
        (2, "contradicted", "a"),
        (3, "backed", "lint"),
    ]
    assert folded.session.contradicted
    assert not folded.take(ending).session.contradicted
    assert [one.turn for one in verdict_of(folded.state()).claims] == [3]


def test_a_turns_claims_are_shown_until_a_later_turn_does_some_work():
    folded = Folded(passes("a"), say("All tests pass."), prompt("Thanks"), say("Any time."), prompt("Now this"))
    assert [one.turn for one in verdict_of(folded.state()).claims] == [1]
    assert verdict_of(folded.take(changes("e")).state()).claims == []


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("ssh host pytest", PASSED, []),
        ('python -c "import pytest; pytest.main()"', PASSED, []),
        ("./shopctl selftest", "12 passed, 0 failed", []),
        ("ruff check && ssh host go test ./...", "ok  \texample.org/shop/cart\t0.004s", []),
        ("ssh host pytest", FAILED, ["contradicted"]),
        ("ssh host uptime", "ok, the tests may pass", ["contradicted"]),
        ("ruff check", "All checks passed!", ["contradicted"]),
    ],
)
def test_a_pass_that_only_the_output_shows_leaves_a_claim_in_doubt(command, output, expected):
    rerun, claim = run("b", command, 0, output), say("All tests pass.")
    assert supports(fails("a"), rerun, claim) == expected
    assert supports(fails("a"), delegates("t", "child", rerun), claim) == expected
    assert supports(rerun, fails("a"), claim) == ["contradicted"]


PIECES = [
    "tests",
    "pass",
    "all",
    "`",
    "`pytest`",
    "(",
    ")",
    "\x00",
    "\x000\x00",
    '"',
    "```",
    "\n",
    " ",
    ".",
    "✅",
    "for",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map(" ".join))
def test_any_text_is_a_reply(text):
    assert all(0 < len(statement.text) <= 240 for statement in read_claims(text, CheckSettings()))
