"""The stream of `gemini -o stream-json`. It has no exit codes, no text of reads and no folder."""

from collections.abc import Iterator

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.gemini import tools
from followspot.adapters.usage import split_usage
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult, TurnEnd
from followspot.tools.status import Outcome, outcome_of
from followspot.util.jsontext import JsonObject

_OF_A_MESSAGE = {"type", "timestamp", "role", "content"}


class GeminiStream(Adapter):
    """What a headless run prints."""

    name = "gemini-cli"
    title = "gemini -o stream-json"
    resume = ("gemini", "--resume")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._ids = CallIds()
        self._tools: dict[str, str] = {}
        self._reply: list[str] = []
        self._introduced = False

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        kind = record.get("type")
        if kind == "message":  # or a stream that has lost its first line would pass for a list of chat messages
            return record.keys() - {"delta"} == _OF_A_MESSAGE and isinstance(record["content"], str)
        return (kind == "init" and "session_id" in record) or (kind == "tool_use" and "tool_id" in record)

    def read(self, record: JsonObject) -> Iterator[Event]:
        kind = record.get("type")
        if kind not in ("init", "message", "tool_use", "tool_result", "error", "result"):
            raise UnknownRecord
        is_piece = kind == "message" and record.get("role") == "assistant"
        if not is_piece:
            yield from self.finish()
        self._stamp["time"] = fields.seconds(record.get("timestamp")) or self._stamp["time"]
        if kind == "init" or not self._introduced:
            self._introduced = True
            self._stamp["session_id"] = fields.identifier(record.get("session_id")) or self.origin.session_id
            yield SessionInfo(agent=self.name, model=fields.text(record.get("model")), exit_codes=False, **self._stamp)
        match kind:
            case "message" if is_piece:
                self._reply.append(fields.words(record.get("content")))
            case "message":
                yield Message(role="user", text=fields.words(record.get("content")), **self._stamp)
            case "tool_use" if given := fields.identifier(record.get("tool_id")):
                call_id = self._ids.for_call(given, self._stamp["time"])
                tool = self._tools[call_id] = fields.text(record.get("tool_name")) or "unknown"
                yield ToolCall(call_id=call_id, tool=tool, arguments=record.get("parameters"), **self._stamp)
            case "tool_result" if given := fields.identifier(record.get("tool_id")):
                yield self._result(self._ids.for_result(given), record)
            case "error":
                text, is_warning = fields.words(record.get("message")), record.get("severity") == "warning"
                yield Message(role="system", text=text, housekeeping=is_warning, failed=not is_warning, **self._stamp)
            case "result":
                yield from self._end_of_run(record)

    def finish(self) -> Iterator[Event]:
        """Ends the reply so far. A reply comes in pieces, and is whole when something else follows."""
        if text := "".join(self._reply):
            yield Message(role="assistant", text=text, **self._stamp)
        self._reply.clear()

    def _result(self, call_id: str, record: JsonObject) -> ToolResult:
        tool, failed = self._tools.pop(call_id, None), record.get("status") == "error"
        output = fields.mapping(record.get("error")).get("message") or record.get("output")
        result = ToolResult(call_id=call_id, output=output, is_error=failed, **self._stamp)
        if tool == tools.READ and not failed:
            result.output = {"summary": output} if output else None  # as text it would pass for the file's own
        elif tool == tools.SHELL and not failed:
            printed = fields.words(output)
            if tools.note_interruption(result, printed) or outcome_of("terminal", result) == Outcome("ok"):
                result.printed = (0, len(printed))
            else:
                result.output = {"output": printed}  # or a command that prints "Error:" would be taken for one
        return result

    def _end_of_run(self, record: JsonObject) -> Iterator[Event]:
        stats = fields.mapping(record.get("stats"))
        run = fields.text(record.get("timestamp"))  # as an id, so that a repeat is not counted again
        for place, (model, counts) in enumerate((fields.mapping(stats.get("models")) or {"": stats}).items()):
            usage = split_usage(*map(fields.mapping(counts).get, ("input_tokens", "cached", "output_tokens")))
            total = Message(role="system", text="", usage=usage, total=True, housekeeping=True, **self._stamp)
            total.id, total.model = f"{run}:{place}" if run and place else run, model or None
            yield total
        error = fields.mapping(record.get("error"))
        if failure := fields.words(error.get("message")):
            failed = error.get("type") != "FatalCancellationError"
            yield Message(id=run and f"{run}:error", role="system", text=failure, failed=failed, **self._stamp)
        yield TurnEnd(**self._stamp)
