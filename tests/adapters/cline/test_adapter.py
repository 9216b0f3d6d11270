import json

import pytest

from tests.adapters.reading import session_of


def document(*messages, **fields):
    return {"sessionId": "s", "agent": "lead", "updated_at": "", "messages": messages} | fields


def said(role, text, **fields):
    return {"role": role, "content": [{"type": "text", "text": text}]} | fields


def used(tool, arguments, answer, call_id="c"):
    return (
        {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": answer}]},
    )


def test_each_command_of_a_call_is_an_action():
    commands = ["echo", "make", {"command": "sleep", "args": ["1 0"]}]
    answers = [
        {"result": "[Command exited with code 9]", "success": True},
        {"result": "[Command exited with code 2]\nno\n", "error": "Command exited with code 2", "success": False},
        {"result": "", "error": "Command failed: Command timed out after 30000ms", "success": False},
    ]
    session = session_of(document(*used("run_commands", {"commands": commands}, answers)))
    assert session.outcomes == [("ok", 0), ("failed", 2), ("error", None)]
    assert [action["object"] for action in session.actions.values()] == ["echo", "make", "sleep '1 0'"]
    assert session.actions["c.2"]["printed"] == "no\n"


@pytest.mark.parametrize("given", ["make", ["make"], {"commands": "make"}, {"command": "make"}, {"cmd": "make"}])
def test_the_other_forms_that_cline_accepts(given):
    session = session_of(document(*used("run_commands", given, [{"result": "", "success": True}])))
    assert (session.actions["c"]["object"], session.outcomes) == ("make", [("ok", 0)])


@pytest.mark.parametrize(("answer", "status"), [('{"error": "Rejected"}', "error"), ("A wording of the future", "ok")])
def test_one_answer_for_a_whole_call_gives_no_command_a_code(answer, status):
    session = session_of(document(*used("run_commands", {"commands": ["a", "b"]}, answer)))
    assert session.outcomes == [(status, None)] * 2


def test_the_editor_creates_replaces_and_inserts():
    done, refused = json.dumps({"result": "Done", "success": True}), json.dumps({"error": "Exists", "success": False})
    session = session_of(
        document(
            *used("editor", {"path": "/new", "new_text": "a\nb\n"}, done, "1"),
            *used("editor", {"path": "/old", "new_text": "c", "old_text": "b"}, done, "2"),
            *used("editor", {"path": "/other", "new_text": "c", "insert_line": 2}, done, "3"),
            *used("editor", {"path": "/kept", "new_text": "c"}, refused, "4"),
        )
    )
    assert session.files == {"/new": ("created", 2, 0), "/old": ("modified", 1, 1), "/other": ("modified", 1, 0)}


def test_a_read_loses_its_numbers():
    read = used("read_files", {"files": [{"path": "/a"}]}, [{"result": " 1 | a\n 2 | \n 3 | b", "success": True}])
    patch = {"input": "*** Begin Patch\n*** Delete File: /a\n*** End Patch"}
    assert session_of(document(*read, *used("apply_patch", patch, "Done", "d"))).files["/a"] == ("deleted", 0, 3)


def test_an_unattended_run_ends_with_its_summary():
    usage = {"inputTokens": 1000, "cacheReadTokens": 400, "cacheWriteTokens": 50, "outputTokens": 20, "cost": 0.5}
    call, result = used("submit_and_exit", {"summary": "All tests pass."}, "Submitted")
    prompt = said("user", '<user_input mode="yolo">Go</user_input>')
    reminder = said("user", "[SYSTEM] Call submit_and_exit", metadata={"userRunSpan": 0})
    session = session_of(document(prompt, reminder, call | {"metrics": usage}, result))
    assert (session.said, session.row.state) == ([("user", "Go"), ("assistant", "All tests pass.")], "idle")
    assert (*session.tokens, session.row.usage.cache_write, session.row.cost.usd) == (600, 400, 20, 50, 0.5)


def test_the_runs_own_failure_shows():
    error = said("assistant", "No credit", metadata={"displayRole": "error"})
    assert session_of(document(said("user", "Go"), error)).row.error == "No credit"


def test_the_manifest_describes_the_session_and_its_subagents(tmp_path):
    manifest = {"cwd": "/p", "metadata": {"title": "Mine", "git": {"branch": "fix"}}}
    (tmp_path / f"{tmp_path.name}.json").write_text(json.dumps(manifest))
    path, prompt = tmp_path / "any.messages.json", said("user", "Go")
    row = session_of(document(prompt), path=path).row
    assert (row.title, row.branch, row.resume) == ("Mine", "fix", "cd /p && cline --id s")
    row = session_of(document(prompt, sessionId="child", origin={"parentThreadId": "s"}), path=path).row
    assert (row.parent_id, row.cwd, row.title, row.resume) == ("s", "/p", None, None)
