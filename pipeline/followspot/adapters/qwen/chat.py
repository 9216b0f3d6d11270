"""Qwen Code's chats: Gemini's parts of a message, in records like those of Claude Code."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.copies import as_copies
from followspot.adapters.qwen.tools import Results, agent_id
from followspot.adapters.retries import Retries
from followspot.adapters.unmarked import QUIET_END
from followspot.adapters.usage import split_usage
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, as_object, objects_in

_ATTEMPTS = 7


class QwenChat(Adapter):
    """A session's file, or a subagent's."""

    name = "qwen-code"
    title = "Qwen Code chat"
    patterns = ("????????-????-????-????-????????????.jsonl", "agent-*.jsonl")
    resume = ("qwen", "--resume")
    resembles = "claude-code"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._root_id = origin.session_id
        self._place: tuple[str, str | None, str | None] | None = None
        self._ids, self._results, self._retries = CallIds(), Results(), Retries(_ATTEMPTS)
        self._calls: dict[str, ToolCall] = {}

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        is_its_own = "parts" in fields.mapping(record.get("message")) or record.get("systemPayload") is not None
        return is_its_own and "sessionId" in record

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        return [PurePath(environ.get("QWEN_RUNTIME_DIR") or environ.get("QWEN_HOME") or home / ".qwen", "projects")]

    @classmethod
    def sidecars(cls, path: PurePath) -> dict[str, PurePath]:
        return {"meta": path.with_suffix(".meta.json")} if path.name.startswith("agent-") else {}

    def read(self, record: JsonObject) -> Iterator[Event]:
        kind, record_id = record.get("type"), fields.identifier(record.get("uuid"))
        if kind not in ("user", "assistant", "tool_result", "system"):
            raise UnknownRecord
        yield from self._describe(record)
        parts = objects_in(fields.mapping(record.get("message")).get("parts"))
        match kind:
            case "user":
                events = self._prompt(record, parts, record_id)
            case "assistant":
                events = self._reply(record, parts, record_id)
            case "tool_result":
                events = self._answers(fields.mapping(record.get("toolCallResult")), parts)
            case _:
                events = self._notice(record.get("subtype"), fields.mapping(record.get("systemPayload")), record_id)
        yield from as_copies(events) if record.get("forkedFrom") else events

    def _describe(self, record: JsonObject) -> Iterator[SessionInfo]:
        self._root_id = fields.identifier(record.get("sessionId")) or self._root_id
        session_id = self._id_of(record.get("agentId") if record.get("isSidechain") else None)
        self._stamp = Stamp(session_id=session_id, time=fields.seconds(record.get("timestamp")) or self._stamp["time"])
        cwd, branch = fields.text(record.get("cwd")), fields.text(record.get("gitBranch"))
        if self._place == (session_id, cwd, branch):
            return
        self._place = (session_id, cwd, branch)
        info = SessionInfo(agent=self.name, cwd=cwd, branch=branch, **self._stamp)
        if session_id != self._root_id:
            meta = as_object(self.origin.sidecars.get("meta"))
            info.parent_id, info.title = self._id_of(meta.get("parentAgentId")), fields.text(meta.get("description"))
            info.parent_call_id = fields.identifier(meta.get("toolUseId"))
            info.model = fields.text(fields.mapping(meta.get("persistedCliFlags")).get("model"))
        yield info

    def _id_of(self, agent: object) -> str:
        return f"{self._root_id}:{agent}" if fields.text(agent) else self._root_id

    def _prompt(self, record: JsonObject, parts: list[JsonObject], record_id: str | None) -> Iterator[Event]:
        text, is_typed = fields.words(parts), record.get("subtype") in (None, "mid_turn_user_message")
        self._retries.reset()
        yield Message(id=record_id, role="user", text=text, housekeeping=not is_typed, **self._stamp)
        if not is_typed:
            yield from self._results.notified(text, self._stamp["time"])

    def _reply(self, record: JsonObject, parts: list[JsonObject], record_id: str | None) -> Iterator[Event]:
        self._retries.reset()
        model, counts = fields.text(record.get("model")), fields.mapping(record.get("usageMetadata"))
        prompt = fields.count(counts.get("promptTokenCount"))
        # Some providers count thinking among the candidates' tokens, and some beside them.
        output = max(fields.count(counts.get("totalTokenCount")) - prompt, 0) or counts.get("candidatesTokenCount")
        if thought := fields.words([part for part in parts if part.get("thought")]):
            thought_id = record_id and f"{record_id}:why"
            yield Message(id=thought_id, role="assistant", text=thought, reasoning=True, **self._stamp)
        text = fields.words([part for part in parts if not part.get("thought")]).strip()
        reply = Message(id=record_id, role="assistant", text=text, model=model, **self._stamp)
        reply.usage = split_usage(prompt, counts.get("cachedContentTokenCount"), output)
        reply.ends_turn_after = QUIET_END if record.get("isSidechain") else None  # its calls come in later records
        yield reply
        asked = [call for part in parts if (call := fields.mapping(part.get("functionCall")))]
        for place, one in enumerate(asked):
            call_id = self._ids.for_call(fields.identifier(one.get("id")) or f"{record_id}:{place}", record_id)
            tool = fields.text(one.get("name")) or "unknown"
            self._calls[call_id] = ToolCall(call_id=call_id, tool=tool, arguments=one.get("args"), **self._stamp)
            yield self._calls[call_id]
        if not (asked or record.get("isSidechain")):
            yield TurnEnd(id=record_id, **self._stamp)

    def _answers(self, about: JsonObject, parts: list[JsonObject]) -> Iterator[Event]:
        display = fields.mapping(about.get("resultDisplay"))
        for answer in (fields.mapping(part.get("functionResponse")) for part in parts):
            given, response = fields.identifier(answer.get("id")), fields.mapping(answer.get("response"))
            if given and (call := self._calls.pop(self._ids.for_result(given), None)):
                output = response.get("error") or response.get("output")
                result = ToolResult(call_id=call.call_id, output=output, **self._stamp)
                result.is_error, result.refused = bool(response.get("error")), about.get("status") == "cancelled"
                result.child_id = self._id_of(agent_id(display, given)) if display.get("subagentName") else None
                yield self._results.complete(result, call, display)

    def _notice(self, subtype: object, payload: JsonObject, record_id: str | None) -> Iterator[Event]:
        logged = fields.mapping(payload.get("uiEvent"))
        if subtype == "custom_title":
            yield SessionInfo(title=fields.text(payload.get("customTitle")), **self._stamp)
        elif subtype == "chat_compression":
            yield Message(id=record_id, role="system", text="Conversation compacted", housekeeping=True, **self._stamp)
        # A subagent's requests, and those for titles and the like, are logged here too.
        elif logged.get("event.name") == "qwen-code.api_error" and _is_of_the_turn(logged, self._root_id):
            error = fields.text(logged.get("error_message")) or "Error"
            yield Message(id=record_id, role="system", text=error, failed=self._retries.gives_up(error), **self._stamp)


def _is_of_the_turn(logged: JsonObject, session_id: str) -> bool:
    return fields.words(logged.get("prompt_id")).startswith(f"{session_id}##")
