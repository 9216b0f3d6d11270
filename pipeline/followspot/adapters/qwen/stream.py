"""The stream of `qwen -o stream-json`. It has no prompts, and a code only for a command that fails or is silent."""

from collections.abc import Iterator

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.qwen.chat import QwenChat
from followspot.adapters.qwen.tools import Results
from followspot.adapters.usage import split_usage
from followspot.events import Event, Message, Role, SessionInfo, ToolCall, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, objects_in

_COUNTS = ("input_tokens", "cache_read_input_tokens", "output_tokens")


class QwenStream(Adapter):
    """What a headless run prints. It has the shape of Claude Code's stream, with other tools and other counts."""

    name, resume, resembles = QwenChat.name, QwenChat.resume, QwenChat.resembles
    title = "qwen -o stream-json"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._ids, self._results = CallIds(), Results()
        self._calls: dict[str, ToolCall] = {}
        self._sessions: set[str] = set()
        self._cwd: str | None = None

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        reply_id = fields.mapping(record.get("message")).get("id")
        is_its_own = record.get("qwen_code_version") is not None or (reply_id and reply_id == record.get("uuid"))
        return bool(is_its_own) and "session_id" in record

    def read(self, record: JsonObject) -> Iterator[Event]:
        kind, record_id = record.get("type"), fields.identifier(record.get("uuid"))
        if kind not in ("system", "assistant", "user", "result", "stream_event"):
            raise UnknownRecord
        root_id = fields.identifier(record.get("session_id")) or self.origin.session_id
        parent_call = fields.identifier(record.get("parent_tool_use_id"))
        stamp = Stamp(session_id=f"{root_id}:{parent_call}" if parent_call else root_id, time=None)
        self._cwd = fields.text(record.get("cwd")) or self._cwd
        if stamp["session_id"] not in self._sessions:
            self._sessions.add(stamp["session_id"])
            parent_id = root_id if parent_call else None
            yield SessionInfo(agent=self.name, cwd=self._cwd, parent_id=parent_id, parent_call_id=parent_call, **stamp)
        if record.get("subtype") == "init":
            yield Message(role="user", text="", **stamp)
        elif kind == "result":
            if record.get("is_error") is True:
                error = fields.words(fields.mapping(record.get("error")).get("message") or record.get("subtype"))
                yield Message(id=record_id, role="system", text=error, failed=True, **stamp)
            yield TurnEnd(id=record_id, **stamp)
        elif message := fields.mapping(record.get("message")):
            yield from self._message(message, record_id, stamp)

    def _message(self, message: JsonObject, record_id: str | None, stamp: Stamp) -> Iterator[Event]:
        blocks, model = objects_in(message.get("content")), fields.text(message.get("model"))
        if thought := fields.words([block.get("thinking") for block in blocks]):
            yield Message(id=record_id and f"{record_id}:why", role="assistant", text=thought, reasoning=True, **stamp)
        text, usage = fields.words(blocks).strip(), split_usage(*map(fields.mapping(message.get("usage")).get, _COUNTS))
        if text or usage:
            role: Role = "user" if message.get("role") == "user" else "assistant"
            yield Message(id=record_id, role=role, text=text, usage=usage, model=model, **stamp)
        for block in blocks:
            if block.get("type") == "tool_use" and (given := fields.identifier(block.get("id"))):
                call_id, tool = self._ids.for_call(given, record_id), fields.text(block.get("name")) or "unknown"
                self._calls[call_id] = ToolCall(call_id=call_id, tool=tool, arguments=block.get("input"), **stamp)
                yield self._calls[call_id]
            elif call := self._calls.pop(self._ids.for_result(fields.words(block.get("tool_use_id"))), None):
                result = ToolResult(call_id=call.call_id, output=block.get("content"), **stamp)
                result.is_error = block.get("is_error") is True
                if (child_id := f"{stamp['session_id']}:{call.call_id}") in self._sessions:
                    result.child_id = child_id
                    yield TurnEnd(session_id=child_id, id=record_id)
                yield self._results.complete(result, call, {})
