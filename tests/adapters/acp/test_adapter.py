import pytest

from tests.adapters.reading import read, session_of, sessions_of
from tests.support.events import ndjson

OPTIONS = [{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]
CLAUDE = {"_meta": {"claudeCode": {"toolName": "Bash"}}}


def request(method, request_id=None, session="s", **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": {"sessionId": session} | params}


def response(request_id, **result):
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def error(request_id, message):
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": -32603, "message": message}}


def prompt(request_id=1, session="s"):
    return request("session/prompt", request_id, session, prompt=[{"type": "text", "text": "Go"}])


def update(what, /, **fields):
    return request("session/update", update={"sessionUpdate": what} | fields)


def chunk(text, what="agent_message_chunk"):
    return update(what, content={"type": "text", "text": text})


def command(**fields):
    return update("tool_call", toolCallId="c", kind="execute", rawInput={"command": "make"}, **fields)


def ended(status="completed", **fields):
    return update("tool_call_update", toolCallId="c", status=status, **fields)


def text(words):
    return [{"type": "content", "content": {"type": "text", "text": words}}]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (ended("failed", rawOutput={"aggregated_output": "no", "exit_code": 3}), ("failed", 3)),
        (ended("failed", rawOutput={"output": "no", "exitCode": 3}, content=text("Output: no")), ("failed", 3)),
        (ended(rawOutput={"output": "no", "metadata": {"exit": 3}}), ("failed", 3)),
        (ended(rawOutput={"content": "no\n<shellId: 0 completed with exit code 3>"}), ("failed", 3)),
        (ended("failed", rawOutput="Exit code 3\nno", **CLAUDE), ("failed", 3)),
        (ended(rawOutput="no", **CLAUDE), ("ok", 0)),
        (ended(_meta={"terminal_output": {"data": "no"}, "terminal_exit": {"exit_code": 3}}), ("failed", 3)),
        (ended(content=text("no")), ("ok", None)),
        (ended("failed", content=text("no")), ("error", None)),
    ],
    ids=["Codex", "Qwen", "Kilo", "Copilot", "Claude fails", "Claude passes", "streamed", "Gemini", "no code"],
)
def test_a_commands_code_is_wherever_its_agent_puts_it(ending, outcome):
    session = session_of(prompt(), command(), ending)
    assert (session.outcomes, session.actions["c"]["printed"]) == ([outcome], "no")


def test_a_command_in_the_editors_terminal_has_the_editors_code():
    session = session_of(
        prompt(1),
        request("terminal/create", 0, command="make"),
        response(0, terminalId="t"),
        command(content=[{"type": "terminal", "terminalId": "t"}]),
        request("terminal/output", 1, terminalId="t"),
        response(1, output="no", exitStatus={"exitCode": 3}),
        ended(),
    )
    assert (session.outcomes, session.actions["c"]["printed"]) == ([("failed", 3)], "no")


def test_a_call_is_shown_once_its_input_has_come():
    announced = update("tool_call", toolCallId="c", kind="execute", title="Terminal", rawInput={"cwd": "/p"})
    assert session_of(prompt(), announced).actions == {}
    session = session_of(prompt(), announced, update("tool_call_update", toolCallId="c", rawInput={"command": "make"}))
    assert (session.actions["c"]["object"], session.outcomes) == ("make", [("pending", None)])


def test_diffs_give_an_action_for_each_file():
    diffs = [
        {"type": "diff", "path": "/new", "oldText": None, "newText": "a\nb\n"},
        {"type": "diff", "path": "/old", "oldText": "a\nb\n", "newText": "a\nc\n"},
    ]
    session = session_of(prompt(), update("tool_call", toolCallId="c", kind="edit", content=diffs), ended())
    assert session.files == {"/new": ("created", 2, 0), "/old": ("modified", 1, 1)}


def test_a_request_for_permission_waits_for_its_answer():
    asked = [
        prompt(1),
        command(),
        request("session/request_permission", 1, toolCall={"toolCallId": "c"}, options=OPTIONS),
    ]
    assert session_of(*asked).row.state == "waiting"
    assert session_of(*asked, response(1, outcome={"optionId": "yes"})).row.state == "running"
    assert session_of(*asked, response(1, outcome={"optionId": "no"}), ended("failed")).actions["c"]["refused"]


def test_the_agents_side_alone_gives_turns_and_whole_messages():
    turn = [chunk("Hm", "agent_thought_chunk"), chunk("Do"), update("usage_update"), chunk("ne")]
    session = session_of(*turn, response(1, stopReason="end_turn"), *turn, error(2, "No credit"))
    assert session.said == [("assistant", "Done"), ("assistant", "Done"), ("system", "No credit")]
    assert (session.row.counts.turns, session.row.error) == (2, "No credit")


def test_the_editors_own_error_is_no_failure_of_the_run():
    session = session_of(prompt(1), request("fs/read_text_file", 1), error(1, "No such file"))
    assert (session.row.error, session.row.state) == (None, "running")


def test_each_answer_ends_the_turn_of_its_own_session():
    one, other = sessions_of(prompt(1, "a"), prompt(2, "b"), response(1, stopReason="max_tokens"))
    assert (one.row.state, bool(one.row.error), other.row.state) == ("idle", True, "running")


def test_a_plan_a_title_and_the_stated_cost():
    def spent(dollars):
        return update("usage_update", cost={"amount": dollars, "currency": "USD"})

    plan = update("plan", entries=[{"content": "a", "status": "completed"}, {"content": "b", "status": "pending"}])
    first = [prompt(1), plan, spent(0.25), spent(0.5), response(1, stopReason="end_turn")]
    session = session_of(*first, prompt(2), chunk("Hi"), spent(0.75), update("session_info_update", title="Mine"))
    assert (session.actions["plan-1"]["object"], session.row.title, session.row.cost.usd) == ("1/2", "Mine", 0.75)


def test_history_that_a_load_replays_is_a_copy():
    failure = [command(), ended(rawOutput={"exit_code": 3})]
    events, _ = read(ndjson(request("session/load", 0), *failure, response(0), prompt(), *failure))
    assert [event.backfill for event in events if getattr(event, "exit_code", None)] == [True, False]
