"""However a session's events come, its rows are the same."""

from functools import cache
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from followspot.fold.files import diff
from followspot.fold.files.changes import Edit
from followspot.fold.files.patch import parse_patch
from followspot.fold.verdict.report import verdict_of
from tests.fold import harness as make
from tests.fold.harness import START, Folded, flat

paths = st.sampled_from(["a", "./a", "/w/a", "b"])
lines = st.lists(st.sampled_from("xyz"), max_size=4)
texts = lines.map("\n".join)
sections = st.one_of(
    st.builds("*** Add File: {}\n+x\n+y\n".format, paths),
    st.builds("*** Delete File: {}\n".format, paths),
    st.builds("*** Update File: {}\n@@\n-x\n+z\n".format, paths),
    st.builds("*** Update File: {}\n*** Move to: {}\n@@\n-y\n+x\n".format, paths, paths),
)
patches = st.lists(sections, min_size=1, max_size=3).map(lambda some: f"*** Begin Patch\n{''.join(some)}*** End Patch")
commands = st.sampled_from(["pytest", "pytest a.py", "pytest b.py | tail", "make && pytest", "make", "grep x"])
rarely = st.sampled_from([False, False, False, True])
anonymous = st.just("")
actions = st.one_of(
    st.builds(make.write, anonymous, paths, texts, is_error=rarely),
    st.builds(make.read, anonymous, paths, texts, offset=st.sampled_from([1, 1, 2]), limit=st.sampled_from([2, 9])),
    st.builds(make.edit, anonymous, paths, texts, texts, is_error=rarely),
    st.builds(make.patch, anonymous, patches, is_error=rarely),
    st.builds(make.run, anonymous, commands, st.sampled_from([0, 1, 2])),
    st.builds(make.run, anonymous, commands, st.sampled_from([0, 1, None])),
)
others = st.sampled_from(
    [
        make.prompt("Go"),
        make.say("Done", usage={"input": 3}),
        make.say("All tests pass."),
        make.say("Out of credit", "system", failed=True),
        make.info(cwd="/w"),
        make.TURN_END,
        make.SESSION_END,
    ]
).map(lambda event: [event])
steps = st.lists(st.one_of(actions, actions, actions.map(lambda both: both[:1]), others), min_size=6, max_size=30)


@steps.map
def sessions(drawn):
    return [
        event | {"call_id" if "call_id" in event else "id": f"n{number}", "time": START + number + part / 2}
        for number, step in enumerate(drawn)
        for part, event in enumerate(step)
    ]


def in_batches(events, rng, **options):
    folded = Folded(**options)
    cuts = sorted(rng.sample(range(1, len(events)), rng.randrange(len(events))))
    for start, stop in pairwise([0, *cuts, len(events)]):
        folded.take(events[start:stop])
    return folded


randoms = st.randoms(use_true_random=True)
thorough = settings(max_examples=150)


@thorough
@given(sessions, randoms, st.booleans())
def test_any_batching_with_the_memory_kept_or_dropped(events, rng, cached):
    whole, batched = Folded(events).wait(10**6), in_batches(events, rng, cached=cached).wait(10**6)
    assert batched.rows() == whole.rows()
    assert batched.alerts == whole.alerts
    assert whole.session.counts.unhandled == 0


@thorough
@given(sessions, randoms)
def test_history_that_is_settled_together_ends_as_if_each_event_came_alone(events, rng):
    share = rng.choice([0.5, 0.9, 1])
    mixed, alone = [event | {"backfill": rng.random() < share} for event in events], Folded()
    for event in mixed:
        alone.take(event)
    whole = Folded(mixed)
    assert verdict_of(whole.state()) == verdict_of(alone.state())
    assert (whole.wait(10**6).rows(), whole.alerts) == (alone.wait(10**6).rows(), alone.alerts)


@thorough
@given(sessions, randoms)
def test_the_verdicts_evidence_never_changes_unannounced(events, rng):
    dismissals = [{"type": "dismissal", "session_id": "s", "call_id": f"n{number}"} for number in range(6)]
    folded = Folded(make.info())
    for event in [*sorted(events, key=lambda event: event["time"] + rng.random() * 3), *dismissals]:
        before = verdict_of(folded.state())
        assert folded.take(event).has_ruled or verdict_of(folded.state()) == before


@thorough
@given(sessions, randoms)
def test_repeats(events, rng):
    repeated = flat([[event, rng.choice(events[: at + 1])] for at, event in enumerate(events)]) + events
    once, twice = Folded(events), in_batches(repeated, rng)
    assert (twice.rows(), twice.alerts) == (once.rows(), once.alerts)


@thorough
@given(sessions, randoms)
def test_results_early_or_late(events, rng):
    shuffled = [event for event in events if event["type"] != "tool_result"]
    for result in (event for event in events if event["type"] == "tool_result"):
        shuffled.insert(rng.randint(0, len(shuffled)), result)
    tidy, untidy = Folded(events).rows(), in_batches(shuffled, rng).rows()
    for turn in (*tidy["turns"].values(), *untidy["turns"].values()):
        turn.ended = None  # a turn that is cut short by a prompt ends at the last event known by then
    assert untidy == tidy


@thorough
@given(sessions, randoms)
def test_an_export_folds_to_the_same_rows_and_no_alerts(events, rng):
    late = sorted(events, key=lambda event: event["time"] + (rng.random() * 9 if event["type"] == "tool_result" else 0))
    original = in_batches(late, rng)
    again = Folded(original.exported())
    assert (again.rows(), again.alerts) == (original.rows(), [])


@thorough
@given(sessions)
def test_the_totals_are_those_of_the_rows(events):
    folded = Folded(events)
    counts, statuses = folded.session.counts, [action["status"] for action in folded.rows()["all"]]
    assert (counts.actions, counts.pending) == (len(statuses), statuses.count("pending"))
    assert counts.red == statuses.count("failed") + statuses.count("error")
    assert (counts.files, counts.added) == (len(folded.ledger), sum(file.added for file in folded.ledger.values()))


def longest_common(old, new):
    @cache
    def kept(i, j):
        if i == len(old) or j == len(new):
            return 0
        return kept(i + 1, j + 1) + 1 if old[i] == new[j] else max(kept(i + 1, j), kept(i, j + 1))

    return kept(0, 0)


some_lines = st.lists(st.sampled_from(["a", "b", "c", "d", ""]), max_size=25)


@thorough
@given(some_lines, some_lines)
def test_diffs_are_minimal_and_hold_both_texts(old, new):
    kept, drawn = longest_common(old, new), list(diff.lines(old, new))
    assert diff.count(old, new) == (len(new) - kept, len(old) - kept, False)
    assert [line.text for line in drawn if line.sign != "+"] == old
    assert [line.text for line in drawn if line.sign != "-"] == new
    assert sum(line.sign == " " for line in drawn) == kept


def test_a_diff_past_the_budget_is_still_exact_when_little_has_changed():
    old = [f"line {n}" for n in range(30_000)]
    assert diff.count(old, [*old[:10], "new", *old[12:], old[5]]) == (2, 2, False)


PATCH_LINES = [
    *(
        "*** Begin Patch",
        "*** End Patch",
        "*** End of File",
        "*** Move to: b",
        "@@",
        "@@ -1,2 +1,2 @@",
        "@@ -0,0 +9 @@",
    ),
    *("*** Add File: a", "*** Update File: a", "*** Delete File: a", "*** Update File:  ", "diff --git a/a b/b"),
    *("--- a/a", "--- /dev/null", "+++ b/a", "+++ /dev/null", '--- "\\', '+++ "\\9\\x"', "+++ ", "new file mode 1"),
    *("+x", "-x", " x", "", "\\ No newline"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PATCH_LINES) | st.text(max_size=4), max_size=20).map("\n".join))
def test_any_text_is_a_patch_that_names_its_files(text):
    operations = parse_patch(text)
    assert all(operation.path for operation in operations)
    assert all(isinstance(one.applied("x\ny\n")[0], str) for one in operations if isinstance(one, Edit))
    assert Folded(make.patch("p", text)).session.counts.unhandled == 0
