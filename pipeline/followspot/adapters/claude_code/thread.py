"""The messages of one Claude Code session or subagent, which its transcript and its stream write alike."""

import re
from collections.abc import Iterator
from zlib import crc32

import orjson

from followspot.adapters import fields
from followspot.adapters.call_ids import CallIds
from followspot.adapters.claude_code.background import NOTIFICATIONS
from followspot.adapters.claude_code.results import MONITOR, Results, detail_of
from followspot.adapters.claude_code.usage import Charge, Replies, cost_of_run
from followspot.adapters.injected import split_injected
from followspot.adapters.usage import api_usage, stated_cost
from followspot.events import Event, Message, Role, ToolCall, ToolProgress, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, objects_in

_INTERRUPTED = "[Request interrupted"
_NOT_PROMPTS = (
    _INTERRUPTED,
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-memory-input>",
    "<user-prompt-submit-hook>",
    *NOTIFICATIONS,
    "<agent-notification>",
    "[SYSTEM NOTIFICATION",
    "<ide_",
    "<teammate-message",
    "Another Claude session sent a message",
    "<ci-monitor-event>",
)
_BESIDE_A_PROMPT = ("system-reminder", "ide_opened_file", "ide_selection")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSynthetic")
_COMMAND_PART = re.compile(r"<command-(?:name|args)>([^<]*)")
_POLLS = ("BashOutput", "TaskOutput")
_LAST_WORDS = ("end_turn", "stop_sequence", "refusal")


class Thread:
    """Turns the user and assistant records of one session into events."""

    def __init__(self, session_id: str, cwd: str | None, results: Results, ends_turn_after: float | None) -> None:
        """`ends_turn_after` is for replies that do not say why they stopped."""
        self.session_id = session_id
        self._call_ids = CallIds()
        self.children: dict[str, str] = {}
        """The subagents whose records are in this recording, by the call that started each."""
        self.delegated: dict[str, str] = {}
        """The calls that started a subagent, by their prompt."""
        self._cwd = cwd
        self._results = results
        self._ends_turn_after = ends_turn_after
        self._tools: dict[str, str] = {}
        self._replies = Replies()
        self._model: str | None = None
        self._has_failed = False
        """The last reply was an error of the API's."""
        self._runs_ended: set[str] = set()

    def read(self, record: JsonObject, time: float | None) -> Iterator[Event]:
        message = fields.mapping(record.get("message"))
        if record.get("type") == "assistant":
            self._has_failed = bool(record.get("isApiErrorMessage") or fields.text(record.get("error")))
            if self._has_failed:
                yield self._failure(record, fields.words(message.get("content")) or "API error", time)
            else:
                yield from self._assistant(record, message, time)
        else:
            yield from self._user(record, _blocks(message.get("content", message)), time)

    def awaits(self, given_id: str) -> bool:
        return self._call_ids.for_result(given_id) in self._tools

    def progress(
        self, given_id: str, time: float | None, *, output: str | None = None, waiting: bool = False
    ) -> ToolProgress:
        call_id = self._call_ids.for_result(given_id)
        return ToolProgress(session_id=self.session_id, call_id=call_id, output=output, waiting=waiting, time=time)

    def note(self, record: JsonObject, text: str, time: float | None) -> Message:
        return self._message("system", text, fields.text(record.get("uuid")), time, housekeeping=True)

    def end_turn(self, record: JsonObject, time: float | None) -> TurnEnd:
        return TurnEnd(session_id=self.session_id, id=fields.text(record.get("uuid")), time=time)

    def end_run(self, record: JsonObject, time: float | None) -> Iterator[Event]:
        """Reads the stream's `result`. Its tokens matter, since there a reply's count of output is a placeholder."""
        run = fields.text(record.get("uuid")) or f"{crc32(orjson.dumps(record, option=orjson.OPT_SORT_KEYS)):08x}"
        if run in self._runs_ended:
            return
        self._runs_ended.add(run)
        if usage := api_usage(record.get("usage")):
            total = self._charge(Charge(f"{run}:tokens", self._model, usage), time, cost_of_run(record))
            total.total = True
            yield total
        if (error := _error_of_run(record)) and not self._has_failed:
            yield self._failure(record, error, time)
        self._has_failed = False
        yield self.end_turn(record, time)

    def said(self, record: JsonObject, texts: list[str], time: float | None) -> Iterator[Event]:
        """Reads text in the user's name, of which only some was typed by a person."""
        uuid = fields.text(record.get("uuid"))
        origin = fields.mapping(record.get("origin")).get("kind")
        injected = origin == "task-notification" or any(record.get(flag) for flag in _NOT_TYPED)
        typed = []
        for number, text in enumerate(texts):
            blocks, rest = split_injected(text, _BESIDE_A_PROMPT)
            if rest and not (injected or rest.lstrip().startswith(_NOT_PROMPTS)):
                typed.append(_as_typed(rest))
                if not (text := "\n".join(blocks)):
                    continue
            yield from self._results.background.notified(text, time)
            yield self._message("user", text, uuid and f"{uuid}:{number}", time, housekeeping=True)
            if text.startswith(_INTERRUPTED):
                yield self.end_turn(record, time)
        if typed:
            yield self._message("user", "\n".join(typed), uuid, time)

    def _user(self, record: JsonObject, blocks: list[JsonObject], time: float | None) -> Iterator[Event]:
        texts = []
        for block in blocks:
            if call_id := fields.identifier(block.get("tool_use_id")):
                yield from self._result(record, block, self._call_ids.for_result(call_id), time)
            elif block.get("type") == "image":
                texts.append("[image]")
            elif text := fields.text(block.get("text")):
                texts.append(text)
        if texts:
            yield from self.said(record, texts, time)

    def _result(self, record: JsonObject, block: JsonObject, call_id: str, time: float | None) -> Iterator[Event]:
        detail = fields.mapping(detail_of(record))
        result = ToolResult(
            session_id=self.session_id,
            call_id=call_id,
            time=time,
            output=block.get("content"),
            is_error=block.get("is_error") is True,
            child_id=fields.text(detail.get("agentId")) or self.children.get(call_id),
        )
        tool = self._tools.pop(call_id, None)
        self._results.complete(result, tool, record, detail)
        yield result
        if tool in _POLLS:
            yield from self._results.background.polled(result, detail)
        if call_id in self.children and not detail.get("isAsync"):
            yield TurnEnd(session_id=self.children[call_id], id=call_id, time=time)

    def _assistant(self, record: JsonObject, message: JsonObject, time: float | None) -> Iterator[Event]:
        uuid, reply_id = fields.text(record.get("uuid")), fields.text(message.get("id"))
        model = None if message.get("model") == "<synthetic>" else fields.text(message.get("model"))
        stop_reason, spoke = message.get("stop_reason"), False
        for number, block in enumerate(_blocks(message.get("content", message))):
            block_id = uuid and f"{uuid}:{number}"
            if block.get("type") in ("tool_use", "server_tool_use", "mcp_tool_use"):
                if call_id := fields.identifier(block.get("id")) or block_id:
                    yield self._call(record, block, call_id, reply_id, model, time)
            elif call_id := fields.identifier(block.get("tool_use_id")):
                yield from self._result(record, block, self._call_ids.for_result(call_id), time)
            elif thought := fields.text(block.get("thinking")):
                reasoning = self._message("assistant", thought, block_id, time, housekeeping=True)
                reasoning.reasoning = True
                yield reasoning
            elif text := (fields.text(block.get("text")) or "").strip():
                words, spoke = self._message("assistant", text, block_id, time), True
                words.model, words.ends_turn_after = model, None if stop_reason else self._ends_turn_after
                yield words
        self._model = model or self._model
        for charge in self._replies.charges(reply_id or uuid, model, fields.mapping(message.get("usage"))):
            yield self._charge(charge, time, stated_cost(record.get("costUSD")))
        if spoke and stop_reason in _LAST_WORDS:
            yield self.end_turn(record, time)

    def _call(
        self,
        record: JsonObject,
        block: JsonObject,
        given_id: str,
        reply_id: str | None,
        model: str | None,
        time: float | None,
    ) -> ToolCall:
        tool, arguments = fields.text(block.get("name")) or "unknown", block.get("input")
        call_id = self._call_ids.for_call(given_id, hash((reply_id, tool, orjson.dumps(arguments))))
        self._tools[call_id] = tool
        if tool in ("Task", "Agent") and (prompt := fields.text(fields.mapping(arguments).get("prompt"))):
            self.delegated[prompt] = call_id
        cwd = fields.text(record.get("cwd"))
        return ToolCall(
            session_id=self.session_id,
            call_id=call_id,
            tool=tool,
            arguments=arguments,
            acts_as="bash" if tool == MONITOR and "command" in fields.mapping(arguments) else None,
            cwd=None if cwd == self._cwd else cwd,
            model=model,
            time=time,
        )

    def _charge(self, charge: Charge, time: float | None, cost: float | None = None) -> Message:
        tokens = self._message("assistant", "", charge.id, time, housekeeping=charge.is_aside)
        tokens.usage, tokens.model, tokens.cost = charge.usage, charge.model, cost
        return tokens

    def _failure(self, record: JsonObject, text: str, time: float | None) -> Message:
        uuid = fields.text(record.get("uuid"))
        failure = self._message("system", text, uuid and f"{uuid}:0", time)
        failure.failed = True
        return failure

    def _message(
        self, role: Role, text: str, message_id: str | None, time: float | None, *, housekeeping: bool = False
    ) -> Message:
        return Message(
            session_id=self.session_id, id=message_id, role=role, text=text, time=time, housekeeping=housekeeping
        )


def _error_of_run(result: JsonObject) -> str | None:
    """The error that ended a run. One that a person interrupted is marked as an error too, and has none."""
    subtype = fields.words(result.get("subtype"))
    has_failed = result.get("is_error") is True or subtype.startswith("error")
    if not has_failed or fields.words(result.get("terminal_reason")).startswith("aborted"):
        return None
    return fields.words(result.get("errors") or result.get("result")) or subtype.replace("_", " ")


def _blocks(content: object) -> list[JsonObject]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, dict):  # one block, or a list that was saved with numbered keys
        numbered = [value for key, value in content.items() if key.isdecimal()]
        if numbered and all(isinstance(value, str) for value in numbered):
            return _blocks("".join(numbered))
        return objects_in(numbered) or [content]
    return objects_in(content)


def _as_typed(text: str) -> str:
    """A prompt as it was typed. A slash command is recorded in tags."""
    if text.startswith("<command-message>"):
        return " ".join(_COMMAND_PART.findall(text)).strip() or text
    return text
