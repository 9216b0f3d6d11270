import json
from itertools import count

import pytest

from followspot.sources.parsing.recording import Recording
from tests.adapters.reading import NOW, fold, session_of, sessions_of
from tests.support.events import ndjson

_numbers = count(1)


def event(what, /, agent=None, **data):
    number = next(_numbers)
    return {"type": what, "data": data, "id": f"e{number}", "timestamp": 1_700_000_000 + number, "agentId": agent}


def start():
    return event("session.start", sessionId="s", selectedModel="big", context={"cwd": "/p", "branch": "fix"})


def used(tool, content, call_id="c", detail=None, agent=None, **arguments):
    answer = {"content": content, "detailedContent": detail}
    return (
        event("tool.execution_start", agent, toolCallId=call_id, toolName=tool, arguments=arguments),
        event("tool.execution_complete", agent, toolCallId=call_id, success=True, result=answer),
    )


def diff(hunk, header="index 0000000..0000000 100644"):
    return f"\ndiff --git a/p/a b/p/a\n{header}\n--- a/p/a\n+++ b/p/a\n{hunk}"


def shutdown(requests):
    usage = {"inputTokens": 1000, "cacheReadTokens": 400, "cacheWriteTokens": 50, "outputTokens": 20}
    totals = {"requests": {"count": requests}, "usage": {name: each * requests for name, each in usage.items()}}
    return event("session.shutdown", modelMetrics={"big": totals})


@pytest.mark.parametrize(
    ("content", "outcome", "printed"),
    [
        ("no\n<exited with exit code 3>", ("failed", 3), "no"),
        ("no\n<shellId: 4 completed with exit code -1>", ("failed", -1), "no"),
        ("\n<shellId: 4 completed with exit code 0>", ("ok", 0), ""),
        ("<exited with exit code 9>\n<exited with exit code 0>", ("ok", 0), "<exited with exit code 9>"),
        ("no\n<exited with exit code 1>\n\nAdded by a hook", ("failed", 1), "no"),
        ("<exited with error: the shell died>", ("error", None), None),
        ("<command with shellId: 1 is already running, wait for output>", ("error", None), None),
        ("<exited with exit code 0>\n<command with shellId: 1 is still running after 30 seconds.>", ("ok", None), None),
        ("A wording of the future", ("ok", None), None),
    ],
)
def test_a_commands_code_is_in_its_last_tag(content, outcome, printed):
    session = session_of(start(), *used("bash", content, command="make"))
    assert session.outcomes == [outcome]
    assert session.actions["c"]["printed"] == (content if printed is None else printed)


@pytest.mark.parametrize(
    "ending",
    [
        lambda: used("read_bash", "no\n<command with id: 7 exited with exit code 4>", "poll", shellId="7"),
        lambda: used("read_powershell", "no\n<shellId: 7 completed with exit code 4>", "poll", shellId="7"),
        lambda: used("read_bash", "no\n<detached command with shellId: 7 completed with exit code 4>", "poll"),
        lambda: [event("system.notification", kind={"type": "shell_completed", "shellId": "7", "exitCode": 4})],
    ],
)
def test_a_command_in_the_background_gets_its_code_later(ending):
    slow = used("bash", "<command with shellId: 7 is still running after 30 seconds.>", "slow", command="make")
    other = used("bash", "<command started in background with shellId: 8>", "other", command="serve")
    session = session_of(start(), *slow, *other, *ending())
    assert session.outcomes[:2] == [("failed", 4), ("ok", None)]
    assert session.row.counts.red == 1


def test_a_view_and_an_edit_give_the_files_text_and_no_phantom_line():
    viewed = used("view", "1. a\n2. b\n3. ", "v", diff("@@ -1,3 +1,3 @@\n a\n b\n \n"), path="/p/a")
    change = diff("@@ -1,3 +1,3 @@\n a\n-b\n+c\n \n")
    edited = used("edit", "File /p/a updated.", "e", change, path="/p/a", old_str="b", new_str="c")
    patch = "*** Begin Patch\n*** Delete File: /p/a\n*** End Patch"
    session = session_of(start(), *viewed, *edited, *used("apply_patch", "Deleted", "d", patch=patch))
    assert [(action["added"], action["removed"]) for action in session.actions.values()] == [(0, 0), (1, 1), (0, 2)]


def test_a_view_of_a_folder_is_no_file():
    listing = diff("@@ -1,0 +1,1 @@\n a\n", "create file mode 100644")
    assert session_of(start(), *used("view", "a", detail=listing, path="/p")).files == {}


def test_a_turn_is_a_prompt_and_not_a_request():
    begun = [
        start(),
        event("user.message", content="Fix it"),
        event("assistant.message", content="", toolRequests=[{"name": "skill"}]),
        event("user.message", content="<skill-context>", source="skill-pdf"),
        event("assistant.turn_end"),
    ]
    assert session_of(*begun).row.state == "running"
    session = session_of(*begun, event("assistant.message", content="Done."), event("assistant.turn_end"))
    assert (session.row.state, session.row.counts.turns) == ("idle", 1)
    assert session.said == [("user", "Fix it"), ("assistant", "Done.")]
    assert (session.row.branch, session.row.resume) == ("fix", "cd /p && copilot --resume s")


def test_a_permission_prompt_waits_and_a_refusal_shows():
    call, _ = used("bash", "", command="rm a")
    asked = [start(), call, event("permission.requested", permissionRequest={"toolCallId": "c"})]
    assert session_of(*asked).row.state == "waiting"
    refusal = event("tool.execution_complete", toolCallId="c", success=False, error={"code": "rejected"})
    assert session_of(*asked, refusal).actions["c"]["refused"]


def test_the_runs_own_failure_shows():
    session = session_of(start(), event("user.message", content="Go"), event("session.error", message="No quota"))
    assert session.row.error == "No quota"


@pytest.mark.parametrize("totalled", [1, 3], ids=["totals of the run", "totals of the session"])
def test_tokens_count_once_over_a_resumed_session(totalled):
    def reply():
        return event("assistant.message", content="Hi", outputTokens=20)

    first_run = [start(), reply(), reply(), shutdown(2)]
    session = session_of(*first_run, event("session.resume"), reply(), shutdown(totalled))
    assert (*session.tokens, session.row.usage.cache_write) == (1800, 1200, 60, 150)


def test_totals_add_nothing_to_the_records_of_requests():
    usage = {"model": "big", "inputTokens": 1000, "cacheReadTokens": 400, "outputTokens": 20}
    records = [event("session.usage_record", usage=usage), event("assistant.message", outputTokens=20), shutdown(1)]
    assert session_of(start(), *records).tokens == (600, 400, 20)


def test_a_subagent_is_a_session_and_its_failure_in_the_background_turns_its_call_red():
    call, receipt = used("task", "Agent started", "t", prompt="Check", description="Stock", mode="background")
    parent, child = sessions_of(
        start(),
        call,
        event("subagent.started", "a1", toolCallId="t"),
        receipt,
        event("user.message", "a1", content="Check", source="agent-s"),
        *used("bash", "<exited with exit code 2>", agent="a1", command="make"),
        event("subagent.failed", "a1", toolCallId="t", error="No quota"),
    )
    assert (parent.outcomes, parent.actions["t"]["child_id"]) == ([("error", None)], child.row.id)
    assert (child.row.parent_id, child.row.parent_call_id, child.row.title) == ("s", "t", "Stock")
    assert (child.outcomes, child.said) == ([("failed", 2)], [("user", "Check"), ("system", "No quota")])


@pytest.mark.parametrize("written", ["It's: fixed", "'It''s: fixed'", json.dumps("It's: fixed"), "|-\n  It's: fixed"])
def test_a_title_that_is_given_later_is_found(tmp_path, written):
    recording = Recording(tmp_path / "events.jsonl")
    events = recording.feed(ndjson(start(), event("assistant.turn_end")), NOW).events
    (tmp_path / "workspace.yaml").write_text(f"id: s\nclient_name: cli\nname: {written}\nuser_named: true\n")
    events += recording.feed(ndjson(event("assistant.turn_end")), NOW).events
    assert fold(events)[0].row.title == "It's: fixed"
