import json

import pytest

from tests.adapters.reading import session_of, sessions_of

PROMPT = {"role": "user", "content": "Fix it"}


def calling(tool, call_id="c", text=None, **arguments):
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": text, "tool_calls": [call]}


def answer(content, call_id="c"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


@pytest.mark.parametrize(
    ("tool", "output", "outcome"),
    [
        ("bash", "<returncode>2</returncode>\n<output>\n<returncode>0</returncode>\n</output>", ("failed", 2)),
        ("bash", "<exception>timed out</exception>\n<returncode>-1</returncode>\n<output>\n</output>", ("failed", -1)),
        ("bash", '{"returncode": 0, "output": "Error: none"}', ("ok", 0)),
        ("terminal", "[Command finished with exit code 0]\nno\n[Command finished with exit code 1]", ("failed", 1)),
        ("execute_bash", "no\n[The command completed with exit code 2.]\n[Python interpreter: /p]", ("failed", 2)),
        ("Bash", "[ERROR] Exit code 127\nnot found", ("failed", 127)),
        ("exec_command", "Wall time: 1 seconds\nProcess exited with code 5\nOutput:\n", ("failed", 5)),
        ("run_shell_command", "Output: no\nExit Code: 6\nProcess Group PGID: 71", ("failed", 6)),
        ("bash", "The command 'sleep 99' was cancelled because it took more than 30 seconds.", ("error", None)),
        ("Bash", "Exit code 3 means that the file is missing", ("ok", None)),
        ("bash", "[Command finished with exit code 1]\nis a line of the file", ("ok", None)),
    ],
)
def test_an_exit_code_counts_only_where_its_agent_puts_it(tool, output, outcome):
    session = session_of([PROMPT, calling(tool, command="x"), answer(output)])
    assert session.outcomes == [outcome]
    assert session.row.exit_codes is (outcome[1] is not None)


def test_the_editor_reads_writes_and_edits_by_its_command():
    def editor(call_id, output, **arguments):
        return calling("str_replace_editor", call_id, **arguments), answer(output, call_id)

    session = session_of(
        [
            *editor("a", "Here's the files and directories up to 2 levels deep in /d:", command="view", path="/d"),
            *editor("b", "Here's the result of running `cat -n` on /f:\n     1\tx\n", command="view", path="/f"),
            *editor("c", "File created", command="create", path="/f", file_text="x\ny\n"),
            *editor("d", "The file /f has been edited.", command="str_replace", path="/f", old_str="y", new_str="z"),
            *editor("e", "No replacement was performed", command="str_replace", path="/f", old_str="q", new_str=""),
            *editor("f", "Ran into [Errno 2] while trying to write", command="create", path="/no/g", file_text="x"),
        ]
    )
    assert [status for status, _ in session.outcomes] == ["ok"] * 4 + ["error"] * 2
    assert session.actions["b"]["read"]["lines"] == ["x"]
    assert session.files == {"/f": ("modified", 2, 1)}


def test_a_reused_id_is_a_new_action_unless_the_reply_is_logged_twice_running():
    tests = calling("bash", command="pytest")
    failed, passed = (
        {"role": "tool", "tool_call_ids": ["c"], "content": f"<returncode>{n}</returncode>"} for n in (1, 0)
    )
    history = [tests, failed, tests, failed, calling("bash", command="fix"), passed, tests, passed]
    assert session_of({"history": history}).outcomes == [("failed", 1), ("ok", 0), ("ok", 0)]


def test_what_is_slipped_in_beside_anthropics_results_opens_no_turn():
    reminder = {"type": "text", "text": "<system-reminder>Be brief</system-reminder>"}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "Too large", "is_error": True}
    messages = [
        {"role": "user", "content": [reminder, {"type": "text", "text": "Read it"}]},
        {"role": "system", "content": "More rules"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "Read", "input": {"path": "/f"}}]},
        {"role": "user", "content": [result, {"type": "text", "text": "Base directory for this skill"}]},
    ]
    session = session_of({"model": "demo", "messages": messages})
    assert (session.said, session.outcomes) == ([("user", "Read it")], [("error", None)])
    assert (session.row.counts.turns, session.row.model) == (1, "demo")


def test_mini_swe_agent_with_commands_in_its_prose():
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 40}}
    messages = [
        PROMPT,
        {"role": "assistant", "content": "Test:\n```bash\npytest\n```", "extra": {"response": {"usage": usage}}},
        {"role": "user", "content": "<returncode>1</returncode>\n<output>\n1 failed\n</output>"},
        {"role": "exit", "content": ""},
    ]
    info = {"config": {"environment": {"cwd": "/testbed"}}}
    session = session_of({"trajectory_format": "mini-swe-agent-1", "info": info, "messages": messages})
    [action], row = session.actions.values(), session.row
    assert (action["object"], action["exit_code"], action["printed"]) == ("pytest", 1, "1 failed\n")
    assert (row.agent, row.cwd, row.state, row.counts.turns) == ("mini-swe-agent", "/testbed", "ended", 1)
    assert session.tokens == (60, 40, 5)


def test_swe_agent_with_actions_in_place_of_calls_and_a_demonstration():
    history = [{"role": "assistant", "content": "Look", "action": "ls"}, {"role": "user", "content": "a.py"}]
    demonstration = [message | {"is_demo": True} for message in history]
    session = session_of({"trajectory": [], "history": [*demonstration, PROMPT, *history]})
    assert (session.row.agent, session.outcomes, session.row.exit_codes) == ("swe-agent", [("ok", None)], False)


def test_the_old_function_call_has_no_id():
    asking = {"role": "assistant", "content": None, "function_call": {"name": "weather", "arguments": "{}"}}
    session = session_of([asking, {"role": "function", "content": "rain"}] * 2)
    assert [action["raw"]["result"] for action in session.actions.values()] == ["rain", "rain"]


def test_each_line_of_a_data_set_is_a_session():
    line = {"messages": [PROMPT, calling("bash", command="ls")]}
    assert [len(session.actions) for session in sessions_of(line, line)] == [1, 1]


def test_items_of_the_responses_api():
    call = {"type": "function_call", "id": "fc", "call_id": "c", "name": "bash", "arguments": '{"command": "make"}'}
    output = {"type": "function_call_output", "call_id": "c", "output": "<returncode>2</returncode>"}
    assert session_of([PROMPT, call, output]).outcomes == [("failed", 2)]
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 5}
    response = {"object": "response", "output": [{"type": "message", "content": [{"text": "Build."}]}, call]}
    session = session_of({"messages": [PROMPT, response | {"usage": usage}, output]})
    assert (session.outcomes, session.said[-1], session.tokens) == (
        [("failed", 2)],
        ("assistant", "Build."),
        (60, 40, 5),
    )


def test_the_ai_sdks_calls_are_not_passed_over():
    calls = [{"type": "tool-call", "toolCallId": name, "toolName": "bash", "input": {"command": "x"}} for name in "abc"]
    results = [
        {"type": "tool-result", "toolCallId": "b", "output": {"type": "error-text", "value": "no shell"}},
        {"type": "tool-result", "toolCallId": "a", "output": {"type": "json", "value": {"exitCode": 2}}},
        {"type": "tool-result", "toolCallId": "c", "result": "fine"},
    ]
    session = session_of([PROMPT, {"role": "assistant", "content": calls}, {"role": "tool", "content": results}])
    assert session.outcomes == [("failed", 2), ("error", None), ("ok", None)]


def test_bedrocks_calls_are_not_passed_over():
    calls = [{"toolUse": {"toolUseId": name, "name": "bash", "input": {"command": "x"}}} for name in "ab"]
    results = [
        {"toolResult": {"toolUseId": "a", "content": [{"json": {"exit_code": 2}}]}},
        {"toolResult": {"toolUseId": "b", "content": [{"text": "no shell"}], "status": "error"}},
    ]
    messages = [PROMPT, {"role": "assistant", "content": calls}, {"role": "user", "content": results}]
    assert session_of({"messages": messages}).outcomes == [("failed", 2), ("error", None)]


def test_messages_whose_null_content_was_left_out_still_count():
    call = {"role": "assistant", "function_call": {"id": "c", "name": "bash", "arguments": '{"command": "true"}'}}
    assert session_of([PROMPT, call, {"role": "tool", "tool_call_id": "c"}]).outcomes == [("ok", None)]


def test_a_bare_list_of_mini_swe_agent_is_known_by_its_first_return_code():
    def step(command, observation):
        return {"role": "assistant", "content": f"```bash\n{command}\n```"}, {"role": "user", "content": observation}

    ran = [*step("make", "<returncode>2</returncode>"), *step("ls", "<returncode>0</returncode>")]
    assert session_of([PROMPT, *ran]).outcomes == [("failed", 2), ("ok", 0)]
    assert session_of([PROMPT, *step("make", "Thanks, I will try that")]).outcomes == []


def test_a_role_may_be_written_with_a_capital():
    messages = [PROMPT, calling("bash", command="make"), answer("<returncode>2</returncode>")]
    capitalised = [message | {"role": message["role"].title()} for message in messages]
    assert session_of({"messages": capitalised}) == session_of({"messages": messages})
