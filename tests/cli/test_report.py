import json
import subprocess

import pytest

from tests.sources.following import append
from tests.support import claude
from tests.support.events import info, message, ndjson, run, use
from tests.support.processes import FOLLOWSPOT, followspot, scratch_environment

STORY = ndjson(
    info("s", title="Cart \x1b[2J", cwd="/srv"),
    message("s", "Fix it"),
    *use("s", "c1", "write", {"filePath": "a.py", "content": "x\n"}),
    *run("s", "c2", "pytest \x1b]0;owned\x07", 1),
)


def test_it_prints_actions_and_files_and_agents_text_stays_text(tmp_path):
    done = followspot(tmp_path, "report", "-", stdin=STORY + b"oops\n")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"> Fix it", "done wrote a.py +1 -0", r"exit 1 ran pytest \x1b]0;owned\x07", "created /srv/a.py +1 -0"} <= {
        *lines
    }
    assert "\x1b" not in done.stdout
    assert (done.returncode, done.stderr[:14]) == (0, "-:7: skipped: ")


def test_a_folder_is_searched_and_what_is_no_recording_is_passed_over(tmp_path):
    append(tmp_path / "runs/a.jsonl", STORY + b"{torn")
    append(tmp_path / "runs/deep/é.jsonl", ndjson(*claude.bash("c1"), {"type": "novel"}))
    append(tmp_path / "runs/package.json", b'{"name": "shop"}')
    report = json.loads(followspot(tmp_path, "report", tmp_path / "runs", "--json").stdout)
    assert [session["id"] for session in report["sessions"]] == ["s", claude.SESSION]
    assert [(skip["file"], skip["line"]) for skip in report["skipped"]] == [(str(tmp_path / "runs/a.jsonl"), 7)]
    assert report["unknown"] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b'{"name": "shop"}', "Claude Code transcript"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not in a known format"),
        (b'{\n  "info": {\n', "cut short"),
    ],
)
def test_what_cannot_be_read_gets_one_line_that_names_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    done = followspot(tmp_path, "report", tmp_path / "input")
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in line.removeprefix(f"followspot: {tmp_path}")


@pytest.mark.parametrize(
    ("events", "code"),
    [
        (run("s", "c1", "pytest", 1) + run("s", "c2", "ls", 0), 1),
        (run("s", "c1", "pytest", 1) + run("s", "c2", "pytest", 0) + run("s", "c3", "grep x y", 1), 0),
        ([*run("s", "c1"), info("child", parent_id="s"), *run("child", "c1", "pytest", 1)], 0),
    ],
)
def test_fail_on_red_asks_whether_it_is_still_red(tmp_path, events, code):
    done = followspot(tmp_path, "report", "-", "--fail-on-red", stdin=ndjson(*events))
    assert done.returncode == code
    assert ("`pytest` exited with 1" in done.stderr) == bool(code)


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--json"], 0), (["--fail-on-red"], 1)])
def test_a_reader_that_leaves_early_does_not_change_the_verdict(tmp_path, flags, code):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*FOLLOWSPOT, "report", "-", *flags], env=scratch_environment(tmp_path), **pipes) as report:
        report.stdout.close()
        report.stdin.write(STORY)
    assert report.returncode == code


def test_json_escapes_what_a_terminal_would_obey(tmp_path):
    command = "echo \x9b2J \u202e é"

    done = followspot(tmp_path, "report", "-", "--json", stdin=ndjson(*run("s", "c1", command)))

    assert not {"\x9b", "\u202e"} & set(done.stdout)
    assert json.loads(done.stdout)["sessions"][0]["actions"][0]["object"] == command
