"""The parts of one OpenCode session's messages. A part changes in place, so it may be met many times."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from followspot.adapters import fields
from followspot.adapters.call_ids import CallIds
from followspot.adapters.opencode.results import complete, was_cut_off
from followspot.adapters.usage import stated_cost, usage_of
from followspot.events import Event, Message, Role, ToolCall, ToolProgress, ToolResult
from followspot.util.jsontext import JsonObject

_NOTICE = re.compile(r'<(?:shell id|task id|subagent sessionID)="([^"]+)" state="(\w+)".*\n')
_STOPPED_BY_A_PERSON = ("MessageAbortedError", "aborted")


class Parts:
    """Turns one session's parts into events, each only once."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self._call_ids = CallIds()
        self._told: set[str] = set()
        self._output_so_far: dict[str, str | None] = {}
        self._receipts: dict[str, ToolResult] = {}
        """Results of work that went to the background, by the id of its shell or its subagent."""
        self._last_error: str | None = None

    def is_news(self, key: str | None) -> bool:
        """Whether this is met for the first time."""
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
                if text and not typed:
                    yield from self._ended(text, fields.mapping(part.get("metadata")), time)
        if opened:
            self._last_error = None

    def work(
        self, part: JsonObject, model: str | None, time: float | None, *, whole: bool, housekeeping: bool = False
    ) -> Iterator[Event]:
        """A part of a reply. `whole` says that the reply has ended, so that its text will not grow."""
        part_id, span = fields.text(part.get("id")), fields.mapping(part.get("time"))
        if part_id in self._told:
            return
        self._last_error = None
        if part.get("type") == "tool":
            yield from self._tool(part, part_id, model, time)
        elif (text := fields.words(part.get("text")).strip()) and (whole or "end" in span) and self.is_news(part_id):
            aside = housekeeping or part.get("type") != "text"
            began = fields.seconds(span.get("start")) or time
            message = self._message("assistant", text, part_id, began, housekeeping=aside)
            message.model, message.reasoning = model, part.get("type") == "reasoning"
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

    def failure(self, error: JsonObject, message_id: str | None, time: float | None) -> Iterator[Message]:
        """Reads the error that ended a run. OpenCode 2 states it on the reply, and again when the session goes idle."""
        name = fields.text(error.get("name") or error.get("type"))
        text = fields.text(fields.mapping(error.get("data") or error).get("message")) or name or "Error"
        if text != self._last_error:
            self._last_error = text
            message = self._message("system", text, message_id, time, housekeeping=False)
            message.failed = name not in _STOPPED_BY_A_PERSON
            yield message

    def _ended(self, notice: str, metadata: JsonObject, time: float | None) -> Iterator[ToolResult]:
        """Yields the second result of the background work that a notice is about, if it has a code or failed."""
        found = _NOTICE.match(notice)
        if found is None or (receipt := self._receipts.pop(found[1], None)) is None:
            return
        code, output = fields.integer(metadata.get("exit")), notice[found.end() :].rpartition("\n")[0]
        has_failed = code is None and (found[2] == "error" or was_cut_off(metadata))
        if has_failed or code is not None:
            second = replace(receipt, output=output, printed=None, exit_code=code, time=time, backfill=False)
            yield replace(second, is_error=True, background=False) if has_failed else second

    def _tool(self, part: JsonObject, part_id: str | None, model: str | None, time: float | None) -> Iterator[Event]:
        state, given_id = fields.mapping(part.get("state")), fields.identifier(part.get("callID")) or part_id
        is_being_written = state.get("status") == "streaming" or (
            state.get("status") == "pending" and not state.get("input")
        )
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
        metadata = fields.mapping(state.get("metadata"))
        if state.get("status") in ("completed", "error"):
            self.is_news(part_id)
            del self._output_so_far[call_id]
            result = ToolResult(
                session_id=self.session_id, call_id=call_id, time=fields.seconds(span.get("end")) or began
            )
            complete(result, tool, state)
            if result.background and (job := result.child_id or fields.text(metadata.get("shellID"))):
                self._receipts[job] = result
            yield result
            return
        output = fields.text(metadata.get("output"))
        if output != self._output_so_far[call_id]:
            self._output_so_far[call_id] = output
            yield ToolProgress(session_id=self.session_id, call_id=call_id, output=output)

    def _message(
        self, role: Role, text: str, message_id: str | None, time: float | None, *, housekeeping: bool
    ) -> Message:
        return Message(
            session_id=self.session_id, id=message_id, role=role, text=text, time=time, housekeeping=housekeeping
        )
