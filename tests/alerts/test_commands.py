import json

import pytest

from tests.support.events import message, ndjson, run
from tests.support.processes import followspot, free_port


@pytest.fixture
def recording(tmp_path):
    events = [
        *run("s", "a", "make \x1b[2J", 2, time=1_600_000_000),
        *run("s", "b", "grep x y", 1, time=1_600_000_010),
        *run("s", "c", "make \x1b[2J", 0, time=1_600_000_020),
        *run("s", "d", "pytest", 1, time=1_600_000_030),
        message("s", "All tests pass.", "assistant", time=1_600_000_040),
        {"type": "turn_end", "session_id": "s", "time": 1_600_000_041},
    ]
    (tmp_path / "run.jsonl").write_bytes(ndjson(*events))
    return tmp_path / "run.jsonl"


def test_preview_shows_what_would_have_been_sent_and_why_not(tmp_path, recording):
    done = followspot(tmp_path, "alerts", "preview", recording, "--why")
    assert done.returncode == 0, done.stderr
    assert "2020-09-13 12:27:00  red_exit      Resolved: exit code 2: make \\x1b[2J\n" in done.stdout
    assert "Last words: All tests pass." in done.stdout
    assert "no red_exit for exit code 1 of grep x y: the exit code is an answer" in done.stdout
    assert done.stdout.endswith("Red exits: 3. Notices: 4 (2 red_exit, 1 resolved, 1 ended_red).\n")


def test_preview_follows_the_settings_and_sends_nothing(tmp_path, recording, config, receiver):
    flag = config(f'[rules.red_exit]\ndelay = "1m"\nto = []\n[alerts.destinations]\nteam = "{receiver.url}"')
    notices = json.loads(followspot(tmp_path, "alerts", "preview", recording, "--json", *flag).stdout)["notices"]
    assert [(one["rule"], one["action_id"], one["to"]) for one in notices] == [
        ("ended_red", "d", ["team"]),
        ("red_exit", "d", []),
    ]
    assert receiver.requests == []


def test_a_trial_notice_says_how_each_destination_did(tmp_path, config, receiver):
    flag = config(f'[alerts.destinations]\nteam = "{receiver.url}"\noff = "http://127.0.0.1:{free_port()}/"')
    done = followspot(tmp_path, "alerts", "test", *flag)
    assert (done.returncode, sorted(done.stdout.splitlines())) == (
        1,
        ["off: not delivered: cannot connect", "team: delivered"],
    )
    assert followspot(tmp_path, "alerts", "test", "team", *flag).returncode == 0
    assert ["a trial notice" in notice["text"] for notice in receiver.notices] == [True, True]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[rules.red_exit]\ndelay = "soon"', "'soon' is not a duration"),
        ('[rules.stuck]\nto = ["x"]', "no destination 'x'"),
    ],
)
def test_a_mistake_in_the_file_stops_the_start_with_one_line(tmp_path, config, text, complaint):
    done = followspot(tmp_path, "serve", "--port", 0, "--no-discover", "--no-open", *config(text))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert complaint in done.stderr
