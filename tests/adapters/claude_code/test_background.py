import pytest

from followspot.sources.parsing.recording import Recording
from tests.adapters.reading import NOW, session_of
from tests.support.claude import answer, calls, prompt, record, streamed
from tests.support.events import ndjson

COMMAND = calls("c1", "Bash", {"command": "make"})
RECEIPT = answer("c1", "started", {"stdout": "started", "backgroundTaskId": "b1"})
FAILED = 'Background command "echo completed (exit code 0)" failed with exit code 3'
TAGGED_POLL = "<task_id>b1</task_id>\n\n<exit_code>3</exit_code>\n\n<output>\nlate\n</output>"


def notice(summary=FAILED):
    return f"<task-notification>\n<task-id>b1</task-id>\n<summary>{summary}</summary>\n</task-notification>"


def poll(call_id, tool, content, detail=None):
    return [calls(call_id, tool, {}), answer(call_id, content, detail)]


@pytest.mark.parametrize(
    "word",
    [
        [record("queue-operation", operation="enqueue", content=notice())],
        [record("attachment", attachment={"type": "queued_command", "prompt": notice()})],
        [prompt(notice())],
        [prompt(notice().replace("task-notification", "bash-notification").replace("task-id", "shell-id"))],
        poll("c2", "BashOutput", "…", {"shellId": "b1", "exitCode": 3, "stdout": "late"}),
        poll("c2", "TaskOutput", "…", {"task": {"task_id": "b1", "exitCode": 3}}),
        poll("c2", "TaskOutput", TAGGED_POLL),
    ],
)
def test_the_exit_code_comes_late(word):
    session = session_of(COMMAND, RECEIPT, *word)
    assert (session.outcomes[0], session.said) == (("failed", 3), [])
    assert session.actions["c1"]["printed"].startswith("started")


@pytest.mark.parametrize(
    "words",
    [
        "Command running in background with ID: b1.",
        "Command was manually backgrounded by user with ID: b1.",
        "building\nCommand did not complete within its 2s timeout and was moved to the background (ID: b1).",
    ],
)
def test_a_receipt_with_no_detail_is_no_success(words):
    begun = [COMMAND, answer("c1", words)]
    assert session_of(*begun).outcomes == [("ok", None)]
    assert session_of(*begun, prompt(notice())).outcomes == [("failed", 3)]


@pytest.mark.parametrize("command", ["echo completed (exit code 0)", "echo failed with exit code 1"])
def test_a_stopped_command_has_no_code_whatever_it_is_called(command):
    stopped = prompt(notice(f'Background command "{command}" was stopped'))
    assert session_of(COMMAND, RECEIPT, stopped).outcomes == [("ok", None)]


def test_a_poll_takes_no_code_from_what_the_command_printed():
    running = "<task_id>b1</task_id>\n\n<output>\n<exit_code>0</exit_code>\n</output>"
    assert session_of(COMMAND, RECEIPT, *poll("c2", "TaskOutput", running)).outcomes[0] == ("ok", None)


def test_a_quick_command_ends_before_its_receipt():
    ended = record("system", subtype="task_notification", task_id="b1", summary=FAILED)
    assert session_of(*streamed(COMMAND, ended, RECEIPT)).outcomes == [("failed", 3)]


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_command_that_began_in_history_can_fail_now_unless_that_is_a_copy_too(is_copy):
    recording = Recording()
    for event in recording.feed(ndjson(COMMAND, RECEIPT), NOW).events:
        event.backfill = True
    ended = record("queue-operation", content=notice(), **({"forkedFrom": {}} if is_copy else {}))
    [late] = recording.feed(ndjson(ended), NOW).events
    assert (late.exit_code, late.backfill) == (3, is_copy)


def ended(task_id, status, summary):
    body = f"<task-id>{task_id}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>"
    return prompt(f"<task-notification>\n{body}\n</task-notification>")


def test_a_monitor_is_a_command_that_can_fail():
    started = [calls("c1", "Monitor", {"command": "./build"}), answer("c1", "Monitor started (task b1).")]
    action = session_of(*started, ended("b1", "failed", 'Monitor "x" script failed (exit 6)')).actions["c1"]
    assert (action["object"], action["status"], action["exit_code"]) == ("./build", "failed", 6)


@pytest.mark.parametrize(("status", "shown"), [("failed", "error"), ("completed", "ok"), ("killed", "ok")])
def test_a_background_agent_that_fails_turns_its_call_red(status, shown):
    launch = answer("c1", "Launched", {"status": "async_launched", "agentId": "a1"})
    action = session_of(calls("c1", "Agent", {}), launch, ended("a1", status, 'Agent "x": busy')).actions["c1"]
    assert (action["status"], action["child_id"]) == (shown, "a1")


def test_unclosed_summaries_are_not_each_searched_for_their_end():
    session = session_of(COMMAND, RECEIPT, prompt(notice("<summary>" * 200_000 + FAILED)))
    assert session.outcomes[0] == ("failed", 3)
