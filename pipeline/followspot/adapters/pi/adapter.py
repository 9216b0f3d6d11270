"""Pi's session files, and what `pi --mode json` prints. Both carry the same messages."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from zlib import crc32

from followspot.adapters import fields
from followspot.adapters.base import Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.copies import as_copies, is_copied
from followspot.adapters.pi import tools
from followspot.adapters.retries import Retries
from followspot.adapters.unmarked import IntroducingAdapter
from followspot.adapters.usage import stated_cost, usage_of
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolProgress, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, objects_in

_ATTEMPTS = 4
_COUNTS = ("input", "cacheRead", "output", "cacheWrite", "cacheWrite1h")
_ASIDES = ("compaction", "branch_summary", "custom_message", "usage")
_QUIET = ("model_change", "thinking_level_", "context_edit", "custom", "label", "queue_", "entry_", "auto_")
_QUIET_STEPS = ("agent_", "turn_", "message_", "tool_execution_", "compaction_", "summarization_")


class Pi(IntroducingAdapter):
    """Reads a session's entries in order. They form a tree, but what was done on any branch stays done."""

    name = "pi"
    title = "Pi session or --mode json"
    patterns = ("*.jsonl",)
    resume = ("pi", "--session")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._forked_at: float | None = None
        self._ids, self._retries = CallIds(), Retries(_ATTEMPTS)
        self._calls: dict[str, ToolCall] = {}

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        if record.get("type") == "session":
            return {"id", "cwd", "timestamp"} <= record.keys() and record.get("session_id") is None
        message = fields.mapping(record.get("message"))
        return record.get("type") in ("message", "message_end") and {"role", "timestamp"} <= message.keys()

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        sessions = PurePath(environ.get("PI_CODING_AGENT_DIR") or home / ".pi" / "agent", "sessions")
        return [PurePath(environ.get("PI_CODING_AGENT_SESSION_DIR") or sessions)]

    def may_hold_calls(self, record: JsonObject) -> bool:
        is_whole = fields.mapping(record.get("message")).get("stopReason") not in ("pending", "error", "aborted")
        return is_whole and record.get("type") not in ("message_start", "message_update", "agent_end")

    def _events_of(self, record: JsonObject) -> Iterator[Event]:
        kind, message = fields.words(record.get("type")), fields.mapping(record.get("message"))
        self._stamp["time"] = fields.seconds(record.get("timestamp") or message.get("timestamp")) or self._stamp["time"]
        events = self._entry(kind, record, message)
        return as_copies(events) if is_copied(self._stamp["time"], self._forked_at) else events

    def _entry(self, kind: str, record: JsonObject, message: JsonObject) -> Iterator[Event]:
        match kind:
            case "session":
                self._stamp["session_id"] = fields.identifier(record.get("id")) or self.origin.session_id
                self._forked_at = self._stamp["time"] if record.get("parentSession") else None
                yield SessionInfo(agent=self.name, cwd=fields.text(record.get("cwd")), **self._stamp)
            case "session_info" | "session_info_changed":
                yield SessionInfo(title=fields.text(record.get("name")), **self._stamp)
            case "message" | "message_end":
                yield from self._message(message)
            case "tool_execution_update" if given := fields.identifier(record.get("toolCallId")):
                if (call_id := self._ids.for_result(given)) in self._calls:
                    output = fields.words(fields.mapping(record.get("partialResult")).get("content"))
                    yield ToolProgress(call_id=call_id, output=output, **self._stamp)
            case _ if kind in _ASIDES:
                text = fields.words(record.get("summary") or record.get("content"))
                yield self._aside(fields.identifier(record.get("id")), text, record)
            case _ if not kind.startswith(_QUIET + _QUIET_STEPS):
                raise UnknownRecord

    def _message(self, message: JsonObject) -> Iterator[Event]:
        role, text = message.get("role"), fields.words(message.get("content"))
        # The stream lacks the entries' ids. This one is the same in both channels.
        message_id = f"{message.get('timestamp')}-{crc32(repr((role, message.get('content'))).encode())}"
        match role:
            case "user":
                self._retries.reset()
                yield Message(id=message_id, role="user", text=text, **self._stamp)
            case "assistant":
                yield from self._reply(message, message_id, text)
            case "toolResult" if given := fields.identifier(message.get("toolCallId")):
                for nested in objects_in(fields.mapping(message.get("nestedCalls")).get("calls")):
                    yield from self._nested(nested, message_id)
                yield from self._result(given, message.get("content"), message.get("isError") is True, message)
                if message.get("usage"):
                    yield self._aside(message_id, "", message)
            case "bashExecution":
                yield self._aside(message_id, f"! {fields.words([message.get('command'), message.get('output')])}", {})
            case "custom" | "hookMessage":
                yield self._aside(message_id, text, {})

    def _reply(self, reply: JsonObject, reply_id: str, text: str) -> Iterator[Event]:
        blocks, model = objects_in(reply.get("content")), fields.text(reply.get("model"))
        if thought := fields.words([block.get("thinking") for block in blocks]):
            yield Message(id=f"{reply_id}:why", role="assistant", text=thought, reasoning=True, **self._stamp)
        yield _charged(Message(id=reply_id, role="assistant", text=text.strip(), model=model, **self._stamp), reply)
        stop = reply.get("stopReason")
        if stop == "error":  # its calls are never run
            error = fields.text(reply.get("errorMessage")) or "Error"
            failed = self._retries.gives_up(error)
            yield Message(id=f"{reply_id}:error", role="system", text=error, failed=failed, **self._stamp)
            return
        self._retries.reset()
        calls = [] if stop == "aborted" else [block for block in blocks if block.get("type") == "toolCall"]
        for block in calls:
            yield from self._call(block, reply_id, model)
        if not calls:
            yield TurnEnd(id=reply_id, **self._stamp)

    def _call(self, block: JsonObject, place: str, model: str | None = None) -> Iterator[ToolCall]:
        if given := fields.identifier(block.get("id")):
            call_id, tool = self._ids.for_call(given, place), fields.text(block.get("name")) or "unknown"
            call = ToolCall(call_id=call_id, tool=tool, arguments=block.get("arguments"), model=model, **self._stamp)
            call.acts_as, self._calls[call_id] = "execute" if tool == "codemode" else None, call
            yield call

    def _nested(self, nested: JsonObject, place: str) -> Iterator[Event]:
        """A call that a script made. Only an error's text is kept."""
        yield from self._call(nested, place)
        given = fields.identifier(nested.get("id")) or ""
        yield from self._result(given, nested.get("error"), nested.get("status") != "ok", {})

    def _result(self, given: str, output: object, is_error: bool, message: JsonObject) -> Iterator[ToolResult]:
        if call := self._calls.pop(self._ids.for_result(given), None):
            result = ToolResult(call_id=call.call_id, output=output, is_error=is_error, **self._stamp)
            tools.complete(result, call, fields.mapping(message.get("details")))
            yield result

    def _aside(self, aside_id: str | None, text: str, holder: JsonObject) -> Message:
        model = fields.text(holder.get("model"))
        aside = Message(id=aside_id, role="system", text=text, housekeeping=True, model=model, **self._stamp)
        return _charged(aside, holder)


def _charged(message: Message, holder: JsonObject) -> Message:
    counts = fields.mapping(holder.get("usage"))
    message.usage = usage_of(*map(counts.get, _COUNTS))
    message.cost = stated_cost(fields.mapping(counts.get("cost")).get("total")) if message.usage else None
    return message
