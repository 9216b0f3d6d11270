import pytest

from tests.adapters.reading import fold, read, session_of
from tests.support.events import ndjson
from tests.support.opencode import export, message, text, tool

TIMED_OUT = "started\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout\n</shell_metadata>"
TOKENS = {"input": 5, "output": 7, "reasoning": 1, "cache": {"read": 100, "write": 2}}


def session_with(*parts):
    return session_of(export(message("m1", *parts)))


@pytest.mark.parametrize(
    ("part", "outcomes"),
    [
        (tool("c1", exit=2), [("failed", 2)]),
        (tool("c1", exit=2.0), [("failed", 2)]),
        (tool("c1", exit="2"), [("failed", 2)]),
        (tool("c1", output=TIMED_OUT, exit=0), [("ok", 0)]),
        (tool("c1", output=TIMED_OUT, exit=None), [("error", None)]),
        (tool("c1", status="error"), [("error", None)]),
        (tool("c1", status="running"), [("pending", None)]),
        (tool("c1", output=TIMED_OUT), [("error", None)]),
        (tool("c1", "read", output=TIMED_OUT), [("ok", None)]),
        (tool("c1", status="pending"), [("pending", None)]),
        (tool("c1") | {"state": {"status": "pending", "input": {}}}, []),
    ],
)
def test_completed_is_not_taken_for_success(part, outcomes):
    assert session_with(part).outcomes == outcomes


def test_an_unknown_tool_is_an_error_under_the_name_that_was_asked_for():
    action = session_with(tool("c1", "invalid", {"tool": "deploy", "error": "unavailable"})).actions["c1"]
    assert (action["tool"], action["kind"], action["status"]) == ("deploy", "tool", "error")


def test_a_denied_permission_is_a_refusal():
    denied = tool("c1", status="error", output="The user rejected permission to use this specific tool call.")
    assert session_with(denied).actions["c1"]["refused"]


def test_files_use_what_the_tools_reported():
    display = {"type": "file", "text": "a\n", "lineStart": 3, "lineEnd": 4, "totalLines": 9}
    deleted = {
        "filePath": "/gone.py",
        "type": "delete",
        "patch": "--- /gone.py\n+++ /gone.py\n@@ -1,2 +0,0 @@\n-a\n--b\n",
    }
    session = session_with(
        tool("c1", "read", {"filePath": "/read.py"}, display=display),
        tool("c2", "write", {"filePath": "/old.py", "content": "x\n"}, filepath="/old.py", exists=True),
        tool(
            "c3",
            "apply_patch",
            {"patchText": "*** Begin Patch\n*** Delete File: /gone.py\n*** End Patch"},
            files=[deleted],
        ),
    )
    assert session.actions["c1"]["read"] == {"path": "/read.py", "start_line": 3, "lines": ["a", ""]}
    assert session.files == {"/read.py": ("read", 0, 0), "/old.py": ("modified", 1, 0), "/gone.py": ("deleted", 0, 2)}


def test_subagents_are_linked_both_ways():
    assert session_with(tool("c1", "task", sessionId="ses-2")).actions["c1"]["child_id"] == "ses-2"
    assert session_of(export(parentID="ses-0")).row.parent_id == "ses-0"


def test_a_message_that_comes_again_adds_only_what_is_new():
    asked = message("m0", text("Go"), text("a file's text", synthetic=True), role="user")
    working = message("m1", text("Running"), tool("c1", exit=0), tokens=TOKENS, finish="tool-calls")
    session = session_of(
        export(asked, message("m1", text("Runn", id="part-Running"), completed=None), title="New session - 2026"),
        export(asked, working),
        export(working, message("m2", text("Done"), tokens=TOKENS, finish="stop")),
    )
    assert session.said == [("user", "Go"), ("assistant", "Running"), ("assistant", "Done")]
    assert (session.tokens, session.row.title, session.row.state) == ((14, 200, 16), "Cart", "idle")


def test_a_compaction_is_housekeeping_and_a_failed_reply_ends_the_turn():
    compaction = [
        message("m1", tool("c1"), finish="tool-calls"),
        message("m2", {"id": "p", "type": "compaction"}, role="user"),
        message("m3", text("So far…"), summary=True, finish="stop"),
    ]
    session = session_of(export(*compaction))
    assert (session.said, session.row.state) == ([], "running")
    session = session_of(
        export(*compaction, message("m4", error={"name": "APIError", "data": {"message": "No quota"}}))
    )
    assert (session.said, session.row.state) == ([("system", "No quota")], "idle")


def test_each_run_of_the_stream_is_a_turn():
    def run(number):
        finish = {"messageID": f"m{number}", "type": "step-finish", "reason": "stop", "tokens": TOKENS}
        parts = {"step_start": {"id": f"p{number}"}, "tool_use": tool(f"c{number}", exit=number), "step_finish": finish}
        return [{"type": kind, "sessionID": "ses-1", "part": part} for kind, part in parts.items()]

    session = session_of(*run(0), *run(1))
    assert [(action["status"], action["turn"]) for action in session.actions.values()] == [("ok", 1), ("failed", 2)]
    assert (session.tokens, session.row.state) == ((14, 200, 16), "idle")


def test_a_forks_copied_history_is_shown_but_neither_alerts_nor_counts_tokens():
    copied, own = (message(f"m{number}", tool(f"c{number}", exit=1), tokens=TOKENS) for number in (1, 2))
    copied["info"]["time"]["created"] -= 5000
    events, _ = read(ndjson(export(copied, own, time=own["info"]["time"])))
    assert {event.call_id: event.backfill for event in events if hasattr(event, "call_id")} == {"c1": True, "c2": False}
    assert fold(events)[0].tokens == (7, 100, 8)


def test_an_empty_file_has_no_lines():
    answer = "<path>/a</path>\n<type>file</type>\n<content>\n\n\n(End of file - total 0 lines)\n</content>"
    assert session_with(tool("c1", "read", {"filePath": "/a"}, output=answer)).actions["c1"]["read"]["lines"] == []
