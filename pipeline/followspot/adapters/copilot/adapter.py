"""Copilot's session events: the `events.jsonl` that it keeps, and what `--output-format json` prints."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from followspot.adapters import fields
from followspot.adapters.base import Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.copilot.tools import Results, job_of
from followspot.adapters.copilot.usage import Tokens
from followspot.adapters.unmarked import IntroducingAdapter
from followspot.events import Event, Message, SessionEnd, SessionInfo, ToolCall, ToolProgress, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, as_object

_TELLING = ("session.start", "session.resume", "user.message", "assistant.message", "tool.execution_start")
_FAMILIES = ("session", "assistant", "tool", "hook", "skill", "subagent", "system", "permission", "model", "mcp")
"""Each has many types of event that show nothing, and gains more with every release."""
_NAME = re.compile(r"""^(?:name|summary): (?:[|>][-+]?\s+)?(['"]?)(.+)\1\r?$""", re.MULTILINE)


@dataclass(slots=True)
class _Thread:
    """The session, or one of its subagents."""

    session_id: str
    model: str | None = None
    brief: str | None = None
    """What a subagent was asked to do."""
    parent: "_Thread | None" = None
    has_answered: bool = False
    """Its last reply had no calls."""
    calls: dict[str, ToolCall] = field(default_factory=dict)
    """Those that have no result yet."""


class Copilot(IntroducingAdapter):
    """Reads a session's events. A subagent's lie among its parent's, marked with the call that started it."""

    name = "copilot"
    title = "GitHub Copilot CLI events"
    patterns = ("events.jsonl", "????????-????-????-????-????????????.jsonl")
    resume = ("copilot", "--resume")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._main = _Thread(origin.session_id)
        self._subagents: dict[str, _Thread] = {}
        """By the id of the call, and by that of the agent."""
        self._ids, self._results, self._tokens = CallIds(), Results(), Tokens()
        self._cwd: str | None = None
        self._title: str | None = None

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return record.get("type") in _TELLING and isinstance(record.get("data"), dict)

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        return [PurePath(environ.get("COPILOT_HOME") or home / ".copilot", "session-state")]

    def may_hold_calls(self, record: JsonObject) -> bool:
        return not fields.words(record.get("type")).startswith(("assistant.", "hook."))  # before a call starts

    def _events_of(self, record: JsonObject) -> Iterator[Event]:
        kind, data = fields.words(record.get("type")), fields.mapping(record.get("data"))
        if kind == "session.start":
            self._main.session_id = fields.identifier(data.get("sessionId")) or self._main.session_id
        marked = fields.identifier(data.get("parentToolCallId") or record.get("agentId"))
        thread, record_id = self._subagents.get(marked or "", self._main), fields.identifier(record.get("id"))
        stamp = Stamp(session_id=thread.session_id, time=fields.seconds(record.get("timestamp")))
        if named := fields.text(fields.first_given(data, "newModel", "selectedModel")):
            thread.model = named
        match kind:
            case "session.start" | "session.resume":
                self._tokens.start_run()
                yield self._place(fields.mapping(data.get("context")), stamp)
            case "session.context_changed" if thread is self._main:
                yield self._place(data, stamp)
            case "session.tools_updated":  # the stream names its model first here
                thread.model = fields.text(data.get("model")) or thread.model
            case "user.message":
                yield _prompt(thread, data, record_id, stamp)
            case "assistant.message":
                yield from self._reply(thread, data, record_id, stamp)
            case "assistant.turn_end" if thread.has_answered:  # what it calls a turn is one request
                thread.has_answered = False
                yield TurnEnd(id=record_id, **stamp)
            case "session.usage_record":
                counts = fields.mapping(data.get("usage"))
                usage, model = self._tokens.of_request(counts), fields.text(counts.get("model"))
                yield Message(id=record_id, role="assistant", text="", usage=usage, model=model, **stamp)
            case "subagent.started" | "subagent.completed" | "subagent.failed":
                yield from self._subagent(kind, record, data, stamp)
            case "session.shutdown":
                yield from self._shutdown(data, record_id, stamp)
            case "result":  # the stream names its session only here
                session_id = fields.identifier(record.get("sessionId"))
                yield SessionInfo(resume=self.resume_command(session_id) if session_id else [], **stamp)
            case _ if kind.startswith(("tool.", "permission.")):
                yield from self._tool(kind, thread, data, record_id, stamp)
            case _:
                yield from self._notice(kind, record, data, stamp)
        if kind in ("assistant.turn_end", "session.shutdown") and thread is self._main:
            yield from self._retitle(stamp)

    def _place(self, context: JsonObject, stamp: Stamp) -> SessionInfo:
        self._cwd, branch = fields.text(context.get("cwd")) or self._cwd, fields.text(context.get("branch"))
        return SessionInfo(agent=self.name, cwd=self._cwd, branch=branch, model=self._main.model, **stamp)

    def _reply(self, thread: _Thread, data: JsonObject, record_id: str | None, stamp: Stamp) -> Iterator[Event]:
        model = thread.model = fields.text(data.get("model")) or thread.model
        thread.has_answered = not data.get("toolRequests")
        if thought := fields.text(data.get("reasoningText")):
            yield Message(id=record_id and f"{record_id}:why", role="assistant", text=thought, reasoning=True, **stamp)
        text, usage = fields.words(data.get("content")).strip(), self._tokens.of_reply(data)
        if text or usage:
            yield Message(id=record_id, role="assistant", text=text, usage=usage, model=model, **stamp)

    def _tool(self, kind: str, thread: _Thread, data: JsonObject, place: str | None, stamp: Stamp) -> Iterator[Event]:
        given = fields.identifier((fields.mapping(data.get("permissionRequest")) or data).get("toolCallId"))
        if given is None:
            return
        call_id, model = self._ids.for_result(given), fields.text(data.get("model")) or thread.model
        thread.model = model
        match kind:
            case "tool.execution_start" | "tool.user_requested" if call_id not in thread.calls:
                call_id, arguments = self._ids.for_call(given, place), data.get("arguments")
                tool = fields.text(data.get("toolName")) or "unknown"
                call = ToolCall(call_id=call_id, tool=tool, arguments=arguments, model=model, **stamp)
                call.acts_as, thread.calls[call_id] = job_of(tool, arguments), call
                yield call
            case "tool.execution_complete" if call_id in thread.calls:
                result = ToolResult(call_id=call_id, **stamp)
                if child := self._subagents.get(given):
                    result.child_id = child.session_id
                result.background = as_object(thread.calls[call_id].arguments).get("mode") == "background"
                yield from self._results.complete(result, thread.calls.pop(call_id), data)
            case "tool.execution_partial_result":
                yield ToolProgress(call_id=call_id, output=fields.text(data.get("partialOutput")), **stamp)
            case "permission.requested" | "permission.completed" if call_id in thread.calls:
                yield ToolProgress(call_id=call_id, id=place, waiting=kind == "permission.requested", **stamp)

    def _subagent(self, kind: str, record: JsonObject, data: JsonObject, stamp: Stamp) -> Iterator[Event]:
        given = fields.identifier(data.get("toolCallId")) or ""
        call_id, time = self._ids.for_result(given), stamp["time"]
        if kind == "subagent.started":
            parent = next((one for one in self._subagents.values() if call_id in one.calls), self._main)
            task = as_object(parent.calls[call_id].arguments) if call_id in parent.calls else {}
            child = _Thread(f"{self._main.session_id}:{call_id}", brief=fields.text(task.get("prompt")), parent=parent)
            child.model = fields.text(data.get("model") or task.get("model")) or parent.model
            self._subagents[given] = self._subagents[fields.identifier(record.get("agentId")) or given] = child
            yield SessionInfo(
                session_id=child.session_id,
                agent=self.name,
                title=fields.text(task.get("description") or data.get("agentDisplayName")),
                cwd=self._cwd,
                parent_id=parent.session_id,
                parent_call_id=call_id,
                time=time,
            )
            yield Message(session_id=child.session_id, id="brief", role="user", text=child.brief or "", time=time)
        elif (ended := self._subagents.get(given)) and ended.parent:
            if error := fields.text(data.get("error")):
                yield Message(session_id=ended.session_id, role="system", text=error, failed=True, time=time)
                failure = ToolResult(session_id=ended.parent.session_id, call_id=call_id, output=error, time=time)
                failure.is_error, failure.child_id = True, ended.session_id
                yield failure
            yield TurnEnd(session_id=ended.session_id, time=time)

    def _notice(self, kind: str, record: JsonObject, data: JsonObject, stamp: Stamp) -> Iterator[Event]:
        record_id = fields.identifier(record.get("id"))
        text = fields.words(fields.first_given(data, "message", "summary", "content"))
        match kind:
            case "session.error":
                yield Message(id=record_id, role="system", text=text, failed=True, **stamp)
            case "session.task_complete":
                yield Message(id=record_id, role="assistant", text=text, **stamp)
                yield TurnEnd(id=record_id, **stamp)
            case "abort":
                yield TurnEnd(id=record_id, **stamp)
            case "session.compaction_complete" if data.get("success"):
                yield Message(id=record_id, role="system", text="Conversation compacted", housekeeping=True, **stamp)
            case "system.notification" | "session.warning":
                yield Message(id=record_id, role="system", text=text, housekeeping=True, **stamp)
                yield from self._results.notified(fields.mapping(data.get("kind")), stamp["time"])
            case _ if not (record.get("ephemeral") or kind.partition(".")[0] in _FAMILIES):
                raise UnknownRecord

    def _shutdown(self, data: JsonObject, record_id: str | None, stamp: Stamp) -> Iterator[Event]:
        for place, (model, usage) in enumerate(self._tokens.left_over(fields.mapping(data.get("modelMetrics")))):
            share_id = record_id and f"{record_id}:{place}"
            yield Message(id=share_id, role="system", text="", housekeeping=True, usage=usage, model=model, **stamp)
        if reason := fields.text(data.get("errorReason")):
            yield Message(id=record_id, role="system", text=reason, failed=True, **stamp)
        yield SessionEnd(id=record_id, **stamp)

    def _retitle(self, stamp: Stamp) -> Iterator[Event]:
        """Reads the title from the file beside the events, where it changes as the session goes on."""
        path, neighbours = self.origin.path, self.origin.neighbours
        about = neighbours.text(path.with_name("workspace.yaml")) if path and neighbours else ""
        if self._main.session_id in about and (found := _NAME.search(about)) and found[2] != self._title:
            self._title = found[2]
            yield SessionInfo(title=found[2].replace("''", "'") if found[1] == "'" else found[2], **stamp)


def _prompt(thread: _Thread, data: JsonObject, record_id: str | None, stamp: Stamp) -> Message:
    """Reads a message in the user's name, in which skills, other agents and autopilot write too."""
    text = fields.words(data.get("content"))
    if text == thread.brief:
        return Message(id="brief", role="user", text=text, **stamp)
    injected = data.get("source") not in (None, "user") or data.get("isAutopilotContinuation") is True
    return Message(id=record_id, role="user", text=text, housekeeping=injected and thread.parent is None, **stamp)
