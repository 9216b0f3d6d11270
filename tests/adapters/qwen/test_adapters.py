import json
from itertools import count

import pytest

from tests.adapters.reading import fold, read, session_of, sessions_of
from tests.support.events import ndjson

FOOTER = "\nError: (none)\nExit Code: {}\nSignal: {}\nProcess Group PGID: (none)"
ANSWER = "Command: make\nDirectory: (root)\nOutput: {}" + FOOTER
USAGE = {"promptTokenCount": 1000, "cachedContentTokenCount": 400, "candidatesTokenCount": 20, "thoughtsTokenCount": 5}
_numbers = count(1)


def record(kind, *parts, **fields):
    number = next(_numbers)
    about = {"uuid": f"u{number}", "sessionId": "s", "timestamp": 1_700_000_000 + number, "cwd": "/p", "type": kind}
    return about | {"message": {"parts": parts}} | fields


def used(tool, response, display=None, call_id="c", **arguments):
    answer = {"functionResponse": {"id": call_id, "response": response}}
    return (
        record("assistant", {"functionCall": {"id": call_id, "name": tool, "args": arguments}}),
        record("tool_result", answer, toolCallResult={"resultDisplay": display}),
    )


def api_error(text, prompt_id="s########0"):
    logged = {"event.name": "qwen-code.api_error", "error_message": text, "prompt_id": prompt_id}
    return record("system", subtype="ui_telemetry", systemPayload={"uiEvent": logged})


@pytest.mark.parametrize(
    ("response", "outcome", "printed"),
    [
        ({"error": ANSWER.format("no", 3, "(none)")}, ("failed", 3), "no"),
        ({"output": ANSWER.format("(empty)", 1, "(none)")}, ("failed", 1), ""),
        ({"output": ANSWER.format("a", 0, "(none)") + "\n\nNote: it took long"}, ("ok", 0), "a"),
        ({"output": ANSWER.format("a\nExit Code: 9\nSignal: 0", 0, 0)}, ("ok", 0), "a\nExit Code: 9\nSignal: 0"),
        ({"output": ANSWER.format("a", "(none)", 9)}, ("error", None), "a"),
        (
            {"error": "Truncated, so only the end:\nz" + FOOTER.format(5, 0)},
            ("failed", 5),
            "Truncated, so only the end:\nz",
        ),
        ({"error": "Command timed out"}, ("error", None), "Command timed out"),
        ({"output": "Error: with no footer"}, ("ok", None), "Error: with no footer"),
    ],
)
def test_a_commands_code(response, outcome, printed):
    session = session_of(*used("run_shell_command", response, command="make"))
    assert (session.outcomes, session.actions["c"]["printed"]) == ([outcome], printed)


def test_work_in_the_background_fails_later():
    shell = used("run_shell_command", {"output": "Background shell started.\nid: bg_e3\npid: 1"}, command="make")
    launch = {"type": "task_execution", "subagentName": "Explore", "status": "background"}
    agent = used("agent", {"output": "Launched"}, launch, "t")
    notice = "<task-notification>\n<task-id>{}</task-id>\n<status>failed</status>\n{}</task-notification>"
    text = notice.format("bg_e3", "<exit-code>4</exit-code>") + notice.format("Explore-t", "")
    assert session_of(*shell, *agent).outcomes == [("ok", None), ("ok", None)]
    session = session_of(*shell, *agent, record("user", {"text": text}, subtype="notification"))
    assert (session.outcomes, session.said) == ([("failed", 4), ("error", None)], [])


def test_a_write_is_compared_with_the_text_that_it_replaced():
    display = {"filePath": "/p/a", "originalContent": "a\nb\n"}
    written = used("write_file", {"output": "Successfully overwrote"}, display, file_path="/p/a", content="a\n")
    assert session_of(*written).files == {"/p/a": ("modified", 0, 1)}


@pytest.mark.parametrize(("total", "output"), [(1020, 20), (1025, 25)])
def test_thinking_counts_once_wherever_the_provider_puts_it(total, output):
    parts = {"text": "Hm", "thought": True}, {"text": "Done"}
    session = session_of(record("assistant", *parts, usageMetadata=USAGE | {"totalTokenCount": total}))
    assert (session.tokens, session.said, session.row.state) == ((600, 400, output), [("assistant", "Done")], "idle")


@pytest.mark.parametrize(
    ("error", "fails"),
    [
        (api_error("400 No credit"), True),
        (api_error("503 Busy"), False),
        (api_error("400 Bad", "s#Explore-t#0"), False),
    ],
)
def test_only_a_lasting_error_of_the_turn_fails_the_run(error, fails):
    assert bool(session_of(record("user", {"text": "Go"}), error).row.error) == fails


def test_a_fork_has_its_title_and_its_history_is_a_copy():
    history = record("assistant", {"text": "Hi"}, usageMetadata=USAGE, forkedFrom={"sessionId": "old"})
    session = session_of(history, record("system", subtype="custom_title", systemPayload={"customTitle": "Mine"}))
    assert (session.row.usage, session.row.title, session.row.resume) == (None, "Mine", "cd /p && qwen --resume s")


def test_a_subagents_file_is_linked_both_ways(tmp_path):
    (tmp_path / "agent-Explore-t.meta.json").write_text(json.dumps({"toolUseId": "t", "description": "Stock"}))
    own = record("user", {"text": "Check"}, isSidechain=True, agentId="Explore-t")
    [child] = fold(read(ndjson(own), path=tmp_path / "agent-Explore-t.jsonl")[0])
    parent = session_of(*used("agent", {"output": "Checked"}, {"subagentName": "Explore"}, "t"))
    assert parent.actions["t"]["child_id"] == child.row.id
    assert (child.row.parent_id, child.row.parent_call_id, child.row.title) == ("s", "t", "Stock")


def test_the_stream_has_subagents_and_the_runs_failure():
    def streamed(kind, block, parent=None):
        message = {"role": kind, "content": [block]}
        return {"type": kind, "session_id": "s", "parent_tool_use_id": parent, "message": message}

    parent, child = sessions_of(
        {"type": "system", "subtype": "init", "session_id": "s", "qwen_code_version": "0.24.4"},
        streamed("assistant", {"type": "tool_use", "id": "t", "name": "agent"}),
        streamed("user", {"type": "text", "text": "Check"}, "t"),
        streamed("user", {"type": "tool_result", "tool_use_id": "t", "content": "Checked"}),
        {"type": "result", "session_id": "s", "is_error": True, "error": {"message": "No credit"}},
    )
    assert (parent.row.agent, parent.row.error, parent.actions["t"]["child_id"]) == ("qwen-code", "No credit", "s:t")
    assert (child.row.id, child.row.state, child.said) == ("s:t", "idle", [("user", "Check")])
