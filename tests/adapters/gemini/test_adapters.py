from pathlib import PurePath

import pytest

from followspot.adapters.gemini.chat import GeminiChat
from tests.adapters.reading import fold, read, session_of
from tests.support.events import ndjson

HEADER = {"sessionId": "s", "projectHash": "0", "startTime": "2026-03-02T10:00:00Z"}
PGID = "\nProcess Group PGID: 71"
OLD_FOOTER = "\nError: (none)\nExit Code: {}\nSignal: {}\nBackground PIDs: (none)" + PGID
MASKED = "<tool_output_masked>\n{}\n\nOutput too large. Full output available at: /t/a.txt\n</tool_output_masked>"
SHORTENED = "Output too large. Showing first 8,000 and last 32,000 characters. For full output see: /t/a.txt\n{}"
UNTRUSTED = "<untrusted_context>\n{}\n</untrusted_context>"
FAILED = "Output: no\nExit Code: 2" + PGID


def reply(*calls, reply_id="m", **fields):
    return {"id": reply_id, "type": "gemini", "content": "", "toolCalls": list(calls)} | fields


def used(tool, output, call_id="c", display=None, **arguments):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": call_id, "name": tool, "args": arguments}
    return call | {"status": "success", "result": result, "resultDisplay": display}


@pytest.mark.parametrize(
    ("output", "display", "outcome", "printed"),
    [
        ("Output: no\nExit Code: 2" + PGID, "no", ("failed", 2), "no"),
        ("<untrusted_context>\nOutput: (empty)\nExit Code: 1" + PGID + "\n</untrusted_context>", "", ("failed", 1), ""),
        ("Output: a\nExit Code: 9" + PGID, "a\nExit Code: 9", ("ok", 0), "a\nExit Code: 9"),
        ("Output: Exit Code: 9" + PGID, None, ("ok", 0), "Exit Code: 9"),
        ("Output: a\nExit Code: 9\nb" + PGID, None, ("ok", 0), "a\nExit Code: 9\nb"),
        ("Output: a\nBackground PIDs: 5, 6" + PGID, None, ("ok", 0), "a"),
        ("Output: a\nSignal: 9" + PGID, None, ("error", None), "a"),
        ("Output: a\nError: spawn failed", "a", ("error", None), "a\nError: spawn failed"),
        ("Command: x\nDirectory: (root)\nOutput: a" + OLD_FOOTER.format(0, 0), None, ("ok", 0), "a"),
        ("Command: x\nDirectory: (root)\nOutput: a" + OLD_FOOTER.format("(none)", 15), None, ("error", None), "a"),
        ("Too large, so only the end:\nz\nExit Code: 4" + PGID, None, ("failed", 4), "Too large, so only the end:\nz"),
        (MASKED.format(FAILED), "no, and much more", ("failed", 2), "no"),
        (MASKED.format("Output: yes" + PGID), None, ("ok", 0), "yes"),
        (SHORTENED.format(UNTRUSTED.format(FAILED)), None, ("failed", 2), "no"),
        (UNTRUSTED.format(SHORTENED.format(FAILED)), None, ("failed", 2), "no"),
        (MASKED.format(SHORTENED.format(UNTRUSTED.format(FAILED))), None, ("failed", 2), "no"),
        ("Command was automatically cancelled.", None, ("error", None), "Command was automatically cancelled."),
        ("Command moved to background (PID: 7).", None, ("ok", None), "Command moved to background (PID: 7)."),
        ("A summary of the output", None, ("ok", None), "A summary of the output"),
    ],
)
def test_the_outcome_of_a_command(output, display, outcome, printed):
    session = session_of(HEADER, reply(used("run_shell_command", output, display=display, command="x")))
    assert (session.outcomes, session.actions["c"]["printed"]) == ([outcome], printed)


def test_a_message_that_comes_again_counts_once_in_either_form():
    done = used("run_shell_command", "Output: no\nExit Code: 2" + PGID, command="make")
    final = {"content": "Building.", "tokens": {"input": 100, "cached": 40, "output": 5, "thoughts": 2}}
    copies = [reply(), reply({**done, "status": "scheduled", "result": None}, **final), reply(done, **final)]
    echo = {"id": "u", "type": "user", "content": done["result"]}
    patch = {"$patch": {"updates": [{"id": "m", "content": [{"functionCall": {"id": "c2", "name": "glob"}}]}]}}
    lines = session_of(HEADER, *copies, echo, patch, {"$set": {"messages": copies[-1:]}}, {"$rewindTo": "m"})
    for session in (lines, session_of(HEADER | {"messages": copies})):
        assert (session.outcomes, session.said) == ([("failed", 2)], [("assistant", "Building.")])
        assert session.tokens == (60, 40, 7)


def test_a_document_that_is_rewritten_as_the_chat_grows_doubles_nothing():
    prompt, said = {"id": "u", "type": "user", "content": "Look"}, {"content": "Looking.", "tokens": {"input": 9}}
    earlier = HEADER | {"messages": [prompt, reply(**said)]}
    later = HEADER | {"messages": [prompt, reply(used("glob", "a.py"), **said)]}
    assert fold(read(ndjson(earlier))[0] + read(ndjson(later))[0]) == [session_of(later)]


def test_a_call_waits_for_permission_and_may_be_refused():
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "rm -r ."}, "status": "awaiting_approval"}
    assert session_of(HEADER, reply(call)).row.state == "waiting"
    action = session_of(HEADER, reply(call), reply(call | {"status": "cancelled"})).actions["c"]
    assert (action["status"], action["refused"]) == ("error", True)


def test_a_read_is_the_bare_text():
    preamble = (
        "\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines 10-11 of 31 total lines.\n"
        "Action: Read on.\n\n--- FILE CONTENT (truncated) ---\n"
    )
    reads = used("read_file", preamble + "a\nb", "part", file_path="/f"), used("read_file", "1: Error:", file_path="/g")
    actions = session_of(HEADER, reply(*reads)).actions
    assert actions["part"]["read"] == {"path": "/f", "start_line": 10, "lines": ["a", "b"]}
    assert actions["c"]["read"] == {"path": "/g", "start_line": 1, "lines": ["1: Error:"]}


def test_a_read_that_was_masked_later_is_not_the_files_text():
    masked = used("read_file", MASKED.format('{\n  "output": "a\\n"\n}'), "read", file_path="/f")
    [diff] = session_of(HEADER, reply(masked, used("write_file", "ok", file_path="/f", content="b\n"))).actions["c"][
        "diffs"
    ]
    assert (diff["added"], diff["removed"], diff["partial"]) == (1, 0, True)


def test_calls_are_kept_whatever_their_message_is_called():
    failed = reply(used("run_shell_command", FAILED, command="make"), type="model")
    assert (
        session_of(HEADER | {"messages": [failed]}).outcomes == session_of(HEADER, failed).outcomes == [("failed", 2)]
    )


def test_an_edits_report_gives_the_earlier_text_and_the_folder():
    display = {"filePath": "/srv/shop/docs/a.md", "originalContent": "one\ntwo\n", "isNewFile": False}
    session = session_of(
        HEADER, reply(used("write_file", "ok", display=display, file_path="docs/a.md", content="one\n"))
    )
    assert (session.row.cwd, session.files) == ("/srv/shop", {"/srv/shop/docs/a.md": ("modified", 0, 1)})


def test_a_subagents_place_names_its_parent_and_its_folder(tmp_path):
    (tmp_path / ".project_root").write_text("/srv/café\n", encoding="utf-8")
    records = HEADER | {"kind": "subagent"}, reply(used("complete_task", "ok")), {"$set": {"summary": "Its answer"}}
    row = session_of(*records, path=tmp_path / "chats/parent/s.jsonl").row
    assert (row.parent_id, row.cwd, row.state, row.title) == ("parent", "/srv/café", "idle", None)
    parent = session_of(HEADER, reply(used("invoke_agent", "ok") | {"agentId": "child"}))
    assert parent.actions["c"]["child_id"] == "child"


def test_gemini_cli_home_takes_the_place_of_home():
    assert GeminiChat.folders(PurePath("/home/dev"), {}) == [
        PurePath("/home/dev/.gemini/tmp"),
        PurePath("/home/dev/.cache/.gemini/tmp"),
    ]
    assert GeminiChat.folders(PurePath("/home/dev"), {"GEMINI_CLI_HOME": "/x"}) == [
        PurePath("/x/.gemini/tmp"),
        PurePath("/x/.cache/.gemini/tmp"),
    ]


INIT = {"type": "init", "session_id": "s", "model": "gemini-2.5-pro"}


def streamed(tool, parameters, **result):
    call = {"type": "tool_use", "tool_id": tool, "tool_name": tool, "parameters": parameters}
    return call, {"type": "tool_result", "tool_id": tool, "status": "success"} | result


def test_the_stream_joins_the_pieces_of_a_reply_and_adds_up_its_runs():
    pieces = [{"type": "message", "role": "assistant", "content": piece, "delta": True} for piece in ("All d", "one")]
    end = {"type": "result", "stats": {"input_tokens": 100, "cached": 40, "output_tokens": 5}}
    session = session_of(INIT, *pieces, end, INIT, *pieces, end)
    assert (session.said, session.tokens) == ([("assistant", "All done")] * 2, (120, 80, 10))


def test_the_end_of_a_run_that_is_repeated_counts_once():
    end = {"type": "result", "timestamp": "2026-03-01T10:00:00.123Z", "stats": {"output_tokens": 5}}
    assert session_of(INIT, end, end).tokens == (0, 0, 5)


def test_the_stream_claims_no_more_than_it_knows():
    session = session_of(
        INIT,
        *streamed("read_file", {"file_path": "/f"}, output="Read lines 1-3 of 31 from f"),
        *streamed("run_shell_command", {"command": "sleep 99"}, output="Command was automatically cancelled."),
        *streamed("replace", {"file_path": "/f"}, status="error", error={"message": "No match"}),
    )
    assert session.outcomes == [("ok", None), ("error", None), ("error", None)]
    assert "read" not in session.actions["read_file"]
    assert session.row.exit_codes is False


@pytest.mark.parametrize("output", ["Error: none", '{"exit_code": 1}', '{"output": "x"}'])
def test_in_the_stream_what_a_command_prints_is_never_its_outcome(output):
    session = session_of(INIT, *streamed("run_shell_command", {"command": "cat log"}, output=output))
    assert (session.outcomes, session.actions["run_shell_command"]["printed"]) == ([("ok", None)], output)


def test_thoughts_are_reasoning_and_count_once():
    thinking = reply(thoughts=[{"subject": "Plan", "description": "Look first"}])
    [thought] = session_of(HEADER, thinking, thinking).messages
    assert (thought.text, thought.reasoning) == ("Plan\nLook first", True)


@pytest.mark.parametrize(
    ("records", "error"),
    [
        ([HEADER, {"id": "e", "type": "error", "content": "[API Error: quota]"}], "[API Error: quota]"),
        ([HEADER, {"id": "e", "type": "error", "content": "Unknown command: /x"}], None),
        ([{"type": "init", "session_id": "s"}, {"type": "result", "error": {"message": "No quota"}}], "No quota"),
        ([{"type": "init", "session_id": "s"}, {"type": "error", "severity": "error", "message": "Turns"}], "Turns"),
        ([{"type": "init", "session_id": "s"}, {"type": "error", "severity": "warning", "message": "Loop"}], None),
    ],
)
def test_a_run_that_fails_by_itself_says_why(records, error):
    assert session_of(*records).row.error == error


def test_the_streams_tokens_are_priced_by_model():
    stats = {"output_tokens": 3, "models": {"large": {"output_tokens": 1}, "small": {"output_tokens": 2}}}
    row = session_of({"type": "init", "session_id": "s", "model": "auto"}, {"type": "result", "stats": stats}).row
    assert (row.usage.output, row.cost.unpriced) == (3, ("large", "small"))


def test_what_an_editor_or_a_hook_adds_is_not_the_prompt():
    editor = {"id": "u1", "type": "user", "content": "Here is the user's editor context as a JSON object. {}"}
    asked = {"id": "u2", "type": "user", "content": [{"text": "Go"}, {"text": "<hook_context>Mind</hook_context>"}]}
    session = session_of(HEADER, editor, asked)
    assert (session.said, session.row.counts.turns, len(session.messages)) == ([("user", "Go")], 1, 3)


def test_a_prompt_that_is_taken_back_ends_its_turn():
    assert session_of(HEADER, {"id": "u", "type": "user", "content": "Go"}, {"$rewindTo": "u"}).row.state == "idle"
