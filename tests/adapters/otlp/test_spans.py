import json
from contextlib import suppress

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from followspot import limits
from followspot.adapters.otlp import as_json, as_protobuf
from followspot.adapters.otlp.traces import Traces
from followspot.adapters.validation import validate
from followspot.errors import BadRecord
from tests.adapters.otlp.spans import START, TRACE, exported, pairs, request, sessions_after, span, tool
from tests.support.fuzzing import damaged

PYTEST = '{"command": "pytest"}'
RED = '{"output": "1 failed", "exit_code": 1}'
AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "chat"}
CONVENTIONS = {
    "GenAI": tool(PYTEST, RED, call_id="c1", conversation="chat"),
    "GenAI, structured": tool(json.loads(PYTEST), json.loads(RED), call_id="c1", conversation="chat"),
    "GenAI, with the process's code": tool(PYTEST, "1 failed", call_id="c1", conversation="chat")
    | {"process.exit.code": 1},
    "OpenInference": {
        "openinference.span.kind": "TOOL",
        "tool.name": "bash",
        "tool.id": "c1",
        "tool.parameters": '{"type": "object"}',
        "input.value": PYTEST,
        "output.value": RED,
        "session.id": "chat",
    },
    "AI SDK": {
        "ai.operationId": "ai.toolCall",
        "ai.toolCall.name": "bash",
        "ai.toolCall.id": "c1",
        "ai.toolCall.args": PYTEST,
        "ai.toolCall.result": RED,
        "ai.telemetry.metadata.sessionId": "chat",
    },
}


def only_action(*spans, **more):
    [session] = sessions_after(request(*spans, **more)).values()
    [action] = session.actions()
    return action


@pytest.mark.parametrize("attributes", CONVENTIONS.values(), ids=CONVENTIONS)
def test_each_convention_gives_the_same_action(attributes):
    session = sessions_after(request(span(1, attributes)))["chat"]
    [row] = session.feed.values()
    assert (row.id, row.object, row.status, row.exit_code) == ("c1", "pytest", "failed", 1)
    assert (row.time, row.finished) == pytest.approx((START + 1, START + 1.5), abs=0.001)
    assert (session.row.agent, session.row.exit_codes) == ("shop-agent", True)


def test_a_session_has_no_exit_codes_until_one_is_stated():
    unsure, sure = span(1, tool(PYTEST, "1 failed")), span(2, tool(PYTEST, RED))
    assert not sessions_after(request(unsure))[TRACE].row.exit_codes
    assert sessions_after(request(sure), request(unsure))[TRACE].row.exit_codes


@pytest.mark.parametrize(
    ("attributes", "more"),
    [
        ({}, {"status": {"code": 2, "message": "boom"}}),
        ({}, {"status": {"code": "STATUS_CODE_ERROR", "message": "boom"}}),
        ({"error.type": "boom"}, {}),
        (
            {},
            {
                "status": {"code": 2},
                "events": [{"name": "exception", "attributes": pairs({"exception.message": "boom"})}],
            },
        ),
    ],
)
def test_a_failed_span_is_an_error(attributes, more):
    row = only_action(span(1, tool(name="lookup") | attributes, **more)).row
    assert (row.status, row.error) == ("error", "boom")


def test_claude_code_reports_a_failure_on_a_child_span():
    child = span(2, {"gen_ai.tool.call.id": "c1"}, parent=1, status={"code": 2, "message": "Shell command failed"})
    row = only_action(child, span(1, tool(name="Bash", call_id="c1") | {"full_command": "pytest"})).row
    assert (row.object, row.status, row.exit_code) == ("pytest", "error", None)


def test_a_failure_that_a_tool_recovered_from_is_not_its_own():
    assert only_action(span(2, {}, parent=1, status={"code": 2}), span(1, tool(name="fetch"))).row.status == "ok"


@pytest.mark.parametrize(("result", "output"), [('"two\\nlines"', "two\nlines"), ('{"cut of', '{"cut of')])
def test_the_ai_sdk_writes_every_result_as_json(result, output):
    assert only_action(span(1, CONVENTIONS["AI SDK"] | {"ai.toolCall.result": result})).result.output == output


def test_opencodes_results_are_read_as_those_of_its_database():
    result = json.dumps({"title": "pytest", "output": "1 failed", "metadata": {"exit": 3}})
    action = only_action(span(1, CONVENTIONS["AI SDK"] | {"ai.toolCall.result": result}), service="opencode")
    assert (action.row.exit_code, action.result.output) == (3, "1 failed")


def test_other_spans_make_no_session():
    export = exported(request(span(1, {"http.route": "/"}), span(99, AGENT, parent=None)))
    assert (export.events, export.rejected) == ([], 0)


def test_the_conversation_comes_from_the_nearest_ancestor():
    helper = span(3, AGENT | {"gen_ai.conversation.id": "helper"})
    sessions = sessions_after(request(span(1, tool(), parent=3), helper, span(4, tool()), span(99, AGENT, parent=None)))
    assert {name: len(session.feed) for name, session in sessions.items()} == {"helper": 1, "chat": 1}
    assert sessions["chat"].row.state == "idle"


def test_an_earlier_request_can_name_the_conversation_and_the_model():
    reply = span(1, {"gen_ai.conversation.id": "chat", "gen_ai.request.model": "m-1"})
    assert sessions_after(request(reply), request(span(2, tool())))["chat"].row.model == "m-1"


def test_a_trace_whose_conversation_comes_late_stays_in_one_session():
    first, rest = request(span(1, tool())), request(span(2, tool()), span(99, AGENT, parent=None))
    [session] = sessions_after(first, rest, first).values()
    assert (session.row.id, session.row.counts.actions, session.row.state) == (TRACE, 2, "idle")
    assert session.row.labels == {"conversation": "chat"}


def test_a_reused_call_id_is_a_new_call_but_a_retry_is_not():
    first, second = (request(span(number, tool(call_id="call_0"))) for number in (1, 2))
    rows = sessions_after(first, second, first, second)[TRACE].feed.values()
    assert [row.id for row in rows] == ["call_0", "call_0#0000000000000002"]


def test_two_instrumentations_of_one_call_give_one_action():
    inner = span(1, CONVENTIONS["OpenInference"], parent=7)
    assert only_action(inner, inner | {"spanId": "07", "attributes": pairs(CONVENTIONS["GenAI"])}).row.id == "c1"


def test_parents_in_a_ring_do_no_harm():
    assert only_action(span(1, tool(), parent=2), span(2, {}, parent=1)).row.status == "ok"


@pytest.mark.parametrize(
    ("attributes", "more", "reason"),
    [
        (tool(call_id="x" * 257), {}, "call id is longer than 256"),
        (tool(conversation="x" * 257), {}, "session id is longer than 256"),
        (tool(), {"traceId": "0" * 32}, "no trace id"),
        (tool(), {"spanId": None}, "no span id"),
        (tool(result="x" * 2000), {}, "MiB"),
    ],
)
def test_a_span_past_a_limit_is_rejected_alone(attributes, more, reason, monkeypatch):
    monkeypatch.setattr(limits, "EVENT_BYTES", 1000)
    export = exported(request(span(1, attributes, trace="ab") | more, span(2, tool())))
    assert (export.rejected, {event.session_id for event in export.events}) == (1, {TRACE})
    assert reason in export.reason


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_reads_the_same_as_people_save_it(encoding):
    body = request(span(1, tool({"command": "echo é"})))
    saved = json.dumps(body, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    assert as_json.decode(saved) == as_json.decode(json.dumps(body).encode())


SAMPLE = request(
    *(
        span(number, attributes, status={"code": number % 3})
        for number, attributes in enumerate(CONVENTIONS.values(), 1)
    ),
    span(99, AGENT | {"llm.model_name": "m", "mixed": [1, 0.5, True]}, parent=None),
)
PACKED = json_format.ParseDict(SAMPLE, ExportTraceServiceRequest()).SerializeToString()


def reads_or_refuses(encoding, body):
    spans = []
    with suppress(BadRecord):
        spans = encoding.decode(body)
    export = Traces().read(spans)
    for event in export.events:
        validate(event)
    assert bool(export.reason) == bool(export.rejected)
    encoding.success(export.rejected, export.reason)


def test_both_encodings_give_the_same_attributes():
    from_json = as_json.decode(json.dumps(SAMPLE).encode())
    assert [one.attributes for one in as_protobuf.decode(PACKED)] == [one.attributes for one in from_json]


@given(damaged(SAMPLE), st.sampled_from(["shop-agent", "opencode"]))
def test_damaged_json_is_read_or_refused(body, service):
    reads_or_refuses(as_json, json.dumps(body).replace("shop-agent", service).encode())


@settings(max_examples=settings().max_examples * 3)
@given(st.lists(st.tuples(st.integers(0, len(PACKED) - 1), st.integers(0, 255)), max_size=4))
def test_damaged_protobuf_is_read_or_refused(changes):
    body = bytearray(PACKED)
    for place, byte in changes:
        body[place] = byte
    reads_or_refuses(as_protobuf, bytes(body))


def test_the_code_on_the_span_outranks_what_the_command_printed():
    row = only_action(span(1, tool(PYTEST, '{"returncode": 5}') | {"process.exit.code": 0})).row
    assert (row.status, row.exit_code) == ("ok", 0)
