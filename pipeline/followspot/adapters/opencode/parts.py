"""The parts of one OpenCode session's messages. A part changes in place, so it may be met many times."""

import re
from collections.abc import Iterator

from followspot.adapters import fields
from followspot.adapters.call_ids import CallIds
from followspot.adapters.usage import stated_cost, usage_of
from followspot.events import Event, FileReport, Message, ReadReport, Role, ToolCall, ToolProgress, ToolResult
from followspot.tools.kinds import kind_of
from followspot.util.jsontext import JsonObject, objects_in
from followspot.util.text import join_lines, split_lines

_CUT_OFF = re.compile(r"<(?:shell|bash)_metadata>[^<]*(?:terminated command|aborted)")
_REFUSALS = ("The user rejected permission", "The user dismissed", "The user has specified a rule")


class Parts:
    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self._call_ids = CallIds()
        self._told: set[str] = set()
        self._output_so_far: dict[str, str | None] = {}

    def is_news(self, key: str | None) -> bool:
        """True the first time only."""
        if key in self._told:
            return False
        if key is not None:
            self._told.add(key)
        return True

    def prompt(self, content: list[JsonObject], time: float | None) -> Iterator[Event]:
        opened = False
        for part in content:
            part_id, text = fields.text(part.get("id")), fields.text(part.get("text"))
            is_compaction = part.get("type") == "compaction"
            typed = text is not None and not (part.get("synthetic") or part.get("ignored") or opened)
            opened = opened or typed
            if (text or is_compaction) and self.is_news(part_id):
                role: Role = "system" if is_compaction else "user"
                yield self._message(role, text or "Conversation compacted", part_id, time, housekeeping=not typed)

    def work(
        self, part: JsonObject, model: str | None, time: float | None, *, whole: bool, housekeeping: bool = False
    ) -> Iterator[Event]:
        """A part of a reply. `whole` says that the reply has ended, so that its text will not grow."""
        part_id, span = fields.text(part.get("id")), fields.mapping(part.get("time"))
        if part_id in self._told:
            return
        if part.get("type") == "tool":
            yield from self._tool(part, part_id, model, time)
        elif (text := fields.words(part.get("text")).strip()) and (whole or "end" in span) and self.is_news(part_id):
            aside = housekeeping or part.get("type") != "text"
            began = fields.seconds(span.get("start")) or time
            message = self._message("assistant", text, part_id, began, housekeeping=aside)
            message.model = model
            yield message

    def usage(
        self, message_id: str | None, holder: JsonObject, model: str | None, time: float | None
    ) -> Iterator[Message]:
        """Reads the `tokens` and `cost` of a reply, or of the part that finishes it."""
        tokens = fields.mapping(holder.get("tokens"))
        cache = fields.mapping(tokens.get("cache"))
        output = fields.count(tokens.get("output")) + fields.count(tokens.get("reasoning"))
        if usage := usage_of(tokens.get("input"), cache.get("read"), output, cache.get("write")):
            message = self._message("assistant", "", message_id, time, housekeeping=False)
            message.usage, message.cost, message.model = usage, stated_cost(holder.get("cost")), model
            yield message

    def failure(self, error: JsonObject, message_id: str | None, time: float | None) -> Message:
        text = fields.text(fields.mapping(error.get("data")).get("message")) or fields.text(error.get("name"))
        return self._message("system", text or "Error", message_id, time, housekeeping=False)

    def _tool(self, part: JsonObject, part_id: str | None, model: str | None, time: float | None) -> Iterator[Event]:
        state, given_id = fields.mapping(part.get("state")), fields.identifier(part.get("callID")) or part_id
        is_being_written = state.get("status") == "pending" and not state.get("input")
        if given_id is None or is_being_written:
            return
        call_id, span = self._call_ids.for_call(given_id, part_id), fields.mapping(state.get("time"))
        began = fields.seconds(span.get("start")) or time
        tool, arguments = fields.text(part.get("tool")) or "unknown", state.get("input")
        if call_id not in self._output_so_far:
            self._output_so_far[call_id] = None
            asked_for = fields.text(fields.mapping(arguments).get("tool")) if tool == "invalid" else None
            yield ToolCall(
                session_id=self.session_id,
                call_id=call_id,
                tool=asked_for or tool,
                acts_as=tool if asked_for else None,
                arguments=arguments,
                model=model,
                time=began,
            )
        if state.get("status") in ("completed", "error"):
            self.is_news(part_id)
            del self._output_so_far[call_id]
            result = ToolResult(
                session_id=self.session_id, call_id=call_id, time=fields.seconds(span.get("end")) or began
            )
            _complete(result, tool, state)
            yield result
            return
        output = fields.text(fields.mapping(state.get("metadata")).get("output"))
        if output != self._output_so_far[call_id]:
            self._output_so_far[call_id] = output
            yield ToolProgress(session_id=self.session_id, call_id=call_id, output=output)

    def _message(
        self, role: Role, text: str, message_id: str | None, time: float | None, *, housekeeping: bool
    ) -> Message:
        return Message(
            session_id=self.session_id, id=message_id, role=role, text=text, time=time, housekeeping=housekeeping
        )


def _complete(result: ToolResult, tool: str, state: JsonObject) -> None:
    """The status says "completed" for a failed command, a timeout and a tool that does not exist."""
    metadata = fields.mapping(state.get("metadata"))
    result.child_id = fields.text(metadata.get("sessionId")) if tool == "task" else None
    if state.get("status") == "error":
        result.output, result.is_error = state.get("error"), True
        result.refused = fields.words(result.output).removeprefix("Error: ").startswith(_REFUSALS)
        return
    result.output, result.exit_code = state.get("output"), fields.integer(metadata.get("exit"))
    cut_off = kind_of(tool) == "terminal" and result.exit_code is None and _CUT_OFF.search(fields.words(result.output))
    result.is_error = tool == "invalid" or bool(cut_off)
    result.read = _read_report(fields.mapping(metadata.get("display")))
    result.files = [_patched(file) for file in objects_in(metadata.get("files")) if fields.text(file.get("filePath"))]
    if isinstance(existed := metadata.get("exists"), bool) and (path := fields.text(metadata.get("filepath"))):
        result.files = [FileReport(path, existed)]


def _read_report(display: JsonObject) -> ReadReport | None:
    if display.get("type") != "file" or not isinstance(text := display.get("text"), str):
        return None
    last, total = fields.count(display.get("lineEnd")), fields.count(display.get("totalLines"))
    # The lines are joined, not ended, so a blank last line would be lost without one more line end.
    return ReadReport(text + "\n" if text else "", fields.count(display.get("lineStart")) or 1, last < total)


def _patched(file: JsonObject) -> FileReport:
    if file.get("type") == "add":
        return FileReport(file["filePath"])
    before = fields.text(file.get("before"))
    if before is None and file.get("type") == "delete":
        hunks = fields.words(file.get("patch")).partition("\n@@")[2]
        before = join_lines([line[1:] for line in split_lines(hunks) if line.startswith("-")])
    return FileReport(file["filePath"], existed=True, before=before)
