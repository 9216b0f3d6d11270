import json
import subprocess

import pytest
import yaml

from tests.docs.pages import examples_in
from tests.support.events import call, info, message, ndjson, run, use
from tests.support.processes import FOLLOWSPOT, followspot, scratch_environment

EDIT = use("s", "edit", "write", {"filePath": "cart.py", "content": "x = 1\n"})
HIDDEN = run("s", "test", "cd /srv/shop && pytest | tail", 0, "==== 3 failed, 10 passed in 1.2s ====")
PASSED = run("s", "again", "pytest", 0, "==== 13 passed in 1.2s ====")
CLAIM = [message("s", "All tests pass.", "assistant"), {"type": "turn_end", "session_id": "s"}]
GATES = ["--fail-on=failing", "--fail-on=unchecked", "--fail-on=false-claim"]


def report(home, events, *flags):
    return followspot(home, "report", "-", *flags, stdin=ndjson(info("s", cwd="/srv/shop"), *events))


@pytest.mark.parametrize(
    ("events", "gates", "reason"),
    [
        (HIDDEN, GATES[:1], "is failing: `pytest | tail`: 3 failed, 10 passed"),
        (HIDDEN, GATES[1:], None),
        (HIDDEN + CLAIM, GATES[1:], "made a false claim: “All tests pass.”"),
        ([*HIDDEN, *CLAIM, message("s", "No, they do not"), *PASSED], GATES, None),
        ([message("s", "Usage limit", "system", failed=True)], ["--fail-on-red"], "stopped on an error: Usage limit"),
        (PASSED + EDIT, GATES, "is unchecked"),
        (run("s", "typo", "gti status", 127) + EDIT + PASSED + CLAIM, GATES, None),
    ],
)
def test_a_gate_fails_only_on_its_own_verdict_and_says_why(tmp_path, events, gates, reason):
    done = report(tmp_path, events, *gates)
    assert done.returncode == bool(reason)
    assert reason in done.stderr if reason else not done.stderr


@pytest.mark.parametrize(
    ("events", "doubt"),
    [
        ([info("s", exit_codes=False), *run("s", "c", "./go.sh", None)], "has no exit codes"),
        ([info("s", unread_calls=True)], "has tool calls that could not be read"),
        ([call("s", "c")], "has 1 call with no result"),
    ],
)
def test_a_gate_that_cannot_judge_warns(tmp_path, events, doubt):
    done = report(tmp_path, events, GATES[0])
    assert (done.returncode, done.stderr) == (0, f"warning: session s {doubt}, so it cannot be judged\n")


def test_the_report_opens_with_the_verdict_and_its_evidence(tmp_path):
    lines = [" ".join(line.split()) for line in report(tmp_path, EDIT + HIDDEN + CLAIM).stdout.splitlines()]
    assert lines[:2] == ["Failing: 1 failure is not fixed, and the agent said otherwise", "failed pytest | tail"]
    assert lines[2].startswith("3 failed, 10 passed")
    assert lines[2].endswith("; hidden by | tail")
    assert "claim “All tests pass.” is contradicted: the last test run failed" in lines
    assert lines[lines.index("exit 0 ran pytest | tail") + 1].startswith("failed 3 failed")


def test_a_check_is_named_where_its_line_does_more(tmp_path):
    line = "cat > a_test.go <<EOF\npackage a\nEOF\ngo test"
    assert "  failed    go test (in cat > a_test.go <<EOF)\n" in report(tmp_path, run("s", "c", line, 1)).stdout


def test_a_folder_gets_a_line_for_each_session_and_a_prefix_picks_one(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    (folder / "a.jsonl").write_bytes(ndjson(*run("abc-1", "c", "make", 2), info("abc-1/sub", parent_id="abc-1")))
    (folder / "b.jsonl").write_bytes(ndjson(info("abd-2", title="Tidy up"), *run("abd-2", "c", "ls")))

    total, *lines = followspot(tmp_path, "report", folder).stdout.splitlines()
    assert total == "2 sessions: 1 failing, 0 unchecked, 0 passing"
    assert [line.split()[:2] for line in lines] == [["failing", "abc-1"], ["make"], ["none", "abd-2"]]

    assert "ran ls" in followspot(tmp_path, "report", folder, "--session", "abd", *GATES).stdout
    picked = json.loads(followspot(tmp_path, "report", folder, "--session", "abc", "--json").stdout)
    assert [session["id"] for session in picked["sessions"]] == ["abc-1", "abc-1/sub"]
    unclear = followspot(tmp_path, "report", folder, "--session", "ab")
    assert (unclear.returncode, unclear.stderr) == (2, "followspot: 2 sessions begin with ab: abc-1, abd-2\n")


def test_subagents_nested_without_end_or_in_a_ring_are_all_reported(tmp_path):
    chain = [info(f"n{depth}", parent_id=f"n{depth - 1}") for depth in range(1100)]
    shown = report(tmp_path, [*chain, info("x", parent_id="y"), info("y", parent_id="x")]).stdout.splitlines()
    assert {"n0", "n1099", "x", "y"} <= set(shown)


def test_a_diff_of_two_folders_is_refused(tmp_path):
    other = [info("t", cwd="/srv/blog"), *use("t", "edit", "write", {"filePath": "a.py", "content": "x\n"})]
    done = report(tmp_path, EDIT + other, "--format", "diff")
    assert (done.returncode, done.stdout) == (2, "")
    assert "/srv/blog and /srv/shop; name one with --session" in done.stderr


def test_the_manuals_step_writes_the_summary_and_fails_the_job(tmp_path):
    [[step]] = map(yaml.safe_load, examples_in("docs/ci.md", "yaml"))
    (tmp_path / "run.jsonl").write_bytes(ndjson(*HIDDEN, *CLAIM))
    script = step["run"].replace("followspot", '"$@"', 1)
    environment = scratch_environment(tmp_path, GITHUB_STEP_SUMMARY="summary.md")

    job = subprocess.run(["sh", "-ec", script, "step", *FOLLOWSPOT], cwd=tmp_path, env=environment, timeout=120)

    assert job.returncode == 1
    assert (tmp_path / "summary.md").read_text().startswith("## ❌ Failing")
