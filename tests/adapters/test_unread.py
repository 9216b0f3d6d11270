import pytest

from tests.adapters.codex.test_rollout import BORN, PARENT, call, event, line, meta, uuid_at
from tests.adapters.reading import fold, read, session_of
from tests.support.claude import bash, calls, prompt, record, reply, says, streamed
from tests.support.events import ndjson
from tests.support.opencode import export, message, message_2, tool

RENAMED = reply({"type": "tool_invocation", "id": "c1", "name": "Bash"})


@pytest.mark.parametrize(
    "records",
    [
        [prompt("Go"), RENAMED],
        [meta(), line("step", type="run", call_id="c1")],
        [export(message_2("m1", finish="tool-calls"))],
        [{"sessionId": "s", "projectHash": "p"}, {"id": "m", "type": "gemini", "functionCalls": [{"name": "x"}]}],
        [record("queue-operation"), record("step", tool_use_id="c1")],
    ],
    ids=["claude-code", "codex", "opencode", "gemini-cli", "no events at all"],
)
def test_calls_in_a_shape_that_is_not_known_are_a_blind_spot(records):
    assert session_of(*records).row.blind_spot == "unread_calls"


@pytest.mark.parametrize(
    "records",
    [
        [prompt("What is a tool_use_id?"), says('{"type": "tool_use", "id": "c1"}')],
        streamed(prompt("Go"), record("stream_event", event={"type": "tool_use", "id": "c1"})),
        [meta(dynamic_tools=[{"properties": {"call_id": {"type": "string"}}}])],
        [meta(forked_from_id=PARENT), event("task_started", turn_id=uuid_at(BORN - 9)), call("c", "exec_command")],
        [export(message("m1", tool("c1") | {"state": {"status": "pending", "input": {}}}, completed=None))],
    ],
    ids=["words", "a draft", "a schema", "copied history", "a call being written"],
)
def test_a_session_that_made_no_call_has_none(records):
    assert session_of(*records).row.blind_spot is None


def test_an_action_overrules_it():
    events, _ = read(ndjson(prompt("Go"), RENAMED), ndjson(*bash("c2")))
    assert fold(events)[0].row.blind_spot is None


def test_commands_that_all_lack_a_code_are_a_blind_spot_until_one_has_it():
    unknown, known = export(message("m1", tool("c1"))), export(message("m2", tool("c2", exit=0)))
    assert session_of(unknown).row.blind_spot == "no_exit_codes"
    assert session_of(unknown, known).row.blind_spot is None
    assert session_of(calls("c1", "Bash", {"command": "make"})).row.blind_spot is None
