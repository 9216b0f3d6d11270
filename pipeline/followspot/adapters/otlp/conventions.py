"""What a span means in OpenTelemetry GenAI, OpenInference and the AI SDK. Their names never clash."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from followspot.adapters import fields
from followspot.adapters.opencode.parts import Parts
from followspot.adapters.otlp.spans import Span
from followspot.adapters.result_text import StatedActions
from followspot.errors import BadRecord
from followspot.events import Event, SessionInfo, ToolResult
from followspot.util import jsontext

_OPERATION = ("gen_ai.operation.name", "openinference.span.kind", "ai.operationId")
_TOOL_OPERATIONS = frozenset({"execute_tool", "tool_call", "TOOL", "ai.toolCall"})
_AGENT_OPERATIONS = frozenset({"invoke_agent", "invoke_workflow", "AGENT", "CHAIN", "ai.generateText", "ai.streamText"})

_CONVERSATION = ("gen_ai.conversation.id", "session.id", "ai.telemetry.metadata.sessionId")
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id")
_TOOL = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_ID = ("gen_ai.tool.call.id", "gen_ai.tool.call_id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "input.value", "ai.toolCall.args", "ai.toolCall.input")
_RESULT = ("gen_ai.tool.call.result", "output.value")
_RESULT_AS_JSON = ("ai.toolCall.result", "ai.toolCall.output")
_EXIT_CODE = "process.exit.code"
_CLAUDE_CODE_ARGUMENTS = {"full_command": "command", "file_path": "file_path"}
_LABELS = {"host.name": "host", "deployment.environment.name": "env"}


def is_tool(span: Span) -> bool:
    return any(span.text(name) in _TOOL_OPERATIONS for name in _OPERATION) or span.name == "ai.toolCall"


def is_agent(span: Span) -> bool:
    return any(span.text(name) in _AGENT_OPERATIONS for name in _OPERATION)


def conversation_of(span: Span) -> str | None:
    on_resource = (fields.identifier(span.resource.get(name)) for name in _CONVERSATION)
    return span.text(*_CONVERSATION) or next(filter(None, on_resource), None)


def model_of(span: Span) -> str | None:
    return span.text(*_MODEL)


def call_id_of(span: Span) -> str | None:
    return span.text(*_CALL_ID)


def error_of(span: Span) -> str | None:
    if not (span.failed or span.text("error.type")):
        return None
    thrown = fields.text(span.events.get("exception", {}).get("exception.message"))
    return thrown or span.status_message or span.text("exception.message", "error.type") or "Error"


def introduction(span: Span, session_id: str) -> SessionInfo:
    """The event that introduces a session. No convention has exit codes, so it has none until a result states one."""
    return SessionInfo(
        session_id=session_id,
        id="otlp",
        time=span.start,
        agent=span.text("gen_ai.agent.name") or fields.text(span.resource.get("service.name")),
        labels={label: value for name, label in _LABELS.items() if (value := fields.text(span.resource.get(name)))},
        exit_codes=None if _is_opencode(span) else False,
    )


def action_of(span: Span, session_id: str, call_id: str, model: str | None, error: str | None) -> Iterator[Event]:
    tool = span.text(*_TOOL) or span.name.removeprefix("execute_tool ")
    arguments, output = _arguments(span), _output(span)
    if _is_opencode(span):  # its results are those of its database, which its adapter understands
        state = (fields.mapping(output) or {"output": output}) | {"status": "error" if error else "completed"}
        state |= {"error": error, "input": arguments, "time": {"start": span.start, "end": span.end}}
        part = {"type": "tool", "callID": call_id, "tool": tool, "state": state}
        yield from Parts(session_id).work(part, model, span.start, whole=True)
        return
    actions = StatedActions()
    call = actions.call(call_id, span.id, tool, arguments, {"session_id": session_id, "time": span.start})
    call.model = model
    yield call
    result = ToolResult(session_id=session_id, call_id=call_id, time=span.end, output=output)
    result.exit_code = fields.integer(span.first(_EXIT_CODE))
    if error and output in (None, ""):
        result.output = error
    yield from actions.result(result, True if error else None)  # a span that did not fail says nothing of a command


def _is_opencode(span: Span) -> bool:
    return span.resource.get("service.name") == "opencode"


def _arguments(span: Span) -> Any:
    if (arguments := span.first(*_ARGUMENTS)) is not None:
        return arguments
    return {name: value for key, name in _CLAUDE_CODE_ARGUMENTS.items() if (value := span.text(key))} or None


def _output(span: Span) -> Any:
    if (output := span.first(*_RESULT)) is not None:
        return output
    if encoded := span.text(*_RESULT_AS_JSON):
        with suppress(BadRecord):  # a limit on the length of attributes may have cut it
            return jsontext.parse(encoded)
    return encoded or span.events.get("tool.output", {}).get("output")
