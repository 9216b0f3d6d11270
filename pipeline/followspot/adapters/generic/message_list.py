"""Lists of OpenAI chat or Anthropic messages: request bodies, and the logs of SWE-agent, mini-swe-agent and OpenHands.

One adapter reads both kinds, since a list of either may open with any number of messages that look the same.
"""

import re
from collections.abc import Iterator
from typing import Any

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.generic.message_dialects import as_chat
from followspot.adapters.result_text import StatedActions
from followspot.adapters.unmarked import QUIET_END
from followspot.adapters.usage import api_usage, stated_cost
from followspot.events import Event, Message, Role, SessionEnd, SessionInfo, ToolResult
from followspot.util.jsontext import JsonObject, objects_in

_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "exit")
_OF_A_MESSAGE = ("content", "tool_calls", "function_call", "tool_call_id")
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_FENCED_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n(.*?)\r?\n```", re.DOTALL)

_Call = tuple[str | None, Any, Any]
"""Its id, its tool and its arguments."""


class MessageList(Adapter):
    name = "chat"
    title = "OpenAI chat or Anthropic messages (SWE-agent, mini-swe-agent, OpenHands)"
    last_resort = True

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._sessions = 0
        self._loose: _Conversation | None = None

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return _is_message(record) or bool(_messages_in(record))

    def read(self, record: JsonObject) -> Iterator[Event]:
        """Reads a record, which is a whole conversation, or the next message of the only one."""
        if messages := _messages_in(record):
            conversation = _Conversation(self._next_id(), next(filter(None, map(_time, messages)), None))
            yield from conversation.whole(record, messages)
        elif _is_message(message := as_chat(record)):
            if self._loose is None:
                self._loose = _Conversation(self._next_id(), _time(record))
                yield self._loose.introduce({})
            yield from self._loose.message(message)
        else:
            raise UnknownRecord

    def _next_id(self) -> str:
        self._sessions += 1
        return self.origin.session_id if self._sessions == 1 else f"{self.origin.session_id}#{self._sessions}"


class _Conversation:
    def __init__(self, session_id: str, started: float | None) -> None:
        self._stamp = Stamp(session_id=session_id, time=started)
        self._actions = StatedActions()
        self._place = 0
        self._last_reply: tuple[int, JsonObject] | None = None
        self._unanswered: list[str] = []
        self._acts_in_prose = False
        """The agent takes its command from the reply's text, and sends the output as the user's."""
        self._fenced: str | None = None
        """The one command in the text of the last reply."""

    def introduce(self, document: JsonObject) -> SessionInfo:
        config = fields.mapping(fields.mapping(document.get("info")).get("config"))
        is_mini = fields.words(document.get("trajectory_format")).startswith("mini-swe-agent")
        is_swe_agent = "history" in document and "trajectory" in document
        self._acts_in_prose = is_mini
        return SessionInfo(
            id="conversation",
            agent="mini-swe-agent" if is_mini else "swe-agent" if is_swe_agent else MessageList.name,
            title=fields.text(document.get("instance_id")),
            cwd=fields.text(fields.mapping(config.get("environment")).get("cwd")),
            model=fields.text(document.get("model") or fields.mapping(config.get("model")).get("model_name")),
            exit_codes=False,
            **self._stamp,
        )

    def whole(self, document: JsonObject, messages: list[JsonObject]) -> Iterator[Event]:
        yield self.introduce(document)
        for message in messages:
            yield from self.message(message)
        info = fields.mapping(document.get("info"))
        stats = fields.mapping(info.get("model_stats"))
        if usage := api_usage(
            {"prompt_tokens": stats.get("tokens_sent"), "completion_tokens": stats.get("tokens_received")}
        ):
            cost = stated_cost(stats.get("instance_cost"))
            yield Message(id="totals", role="assistant", text="", usage=usage, cost=cost, total=True, **self._stamp)
        if info.get("exit_status"):
            yield SessionEnd(id="exit", **self._stamp)

    def message(self, message: JsonObject) -> Iterator[Event]:
        self._place += 1
        self._stamp["time"] = _time(message) or self._stamp["time"]
        if message.get("is_demo"):
            return
        match message.get("role"):
            case "assistant":
                yield from self._reply(message)
            case "tool" if results := _result_blocks(message):
                yield from self._results(results)
            case "tool" | "function":
                named = fields.identifier(message.get("tool_call_id")) or fields.words(message.get("tool_call_ids"))
                yield from self._result(named.partition("\n")[0], message)
            case "user" if self._acts_in_prose and self._unanswered:
                yield from self._result(None, message)
            case "user" if self._fenced and not self._acts_in_prose and _is_observation(message):
                self._acts_in_prose = True  # mini-swe-agent's messages, without the document that would have said so
                yield from self._calls([(None, "bash", {"command": self._fenced})], self._place - 1)
                yield from self._result(None, message)
            case "user":
                yield from self._prompt(message)
            case "exit":
                yield SessionEnd(id="exit", **self._stamp)
            case _:
                yield self._say("system", fields.words(message.get("content")))

    def _prompt(self, message: JsonObject) -> Iterator[Event]:
        """Reads a user's message. Anthropic's results come in one, as does whatever the agent adds beside them."""
        answered = False
        for event in self._results(_result_blocks(message)):
            answered = True
            yield event
        content = message.get("content")
        parts = [fields.words([part]) for part in (content if isinstance(content, list) else [content])]
        typed = fields.words([part for part in parts if not part.lstrip().startswith("<system-reminder>")])
        if typed and not answered:
            self._last_reply = None
            yield self._say("user", typed)
        elif text := fields.words(parts):
            yield self._say("system", text)

    def _reply(self, message: JsonObject) -> Iterator[Event]:
        text, calls = fields.words(message.get("content")), self._calls_in(message)
        # A reply with calls, logged twice running, is a replay. Elsewhere a known id is a new call's.
        if not (calls and self._last_reply and self._last_reply[1] == message and all(call[0] for call in calls)):
            self._last_reply = (self._place, message)
            said = self._say("assistant", text)
            extra = fields.mapping(message.get("extra"))
            response = fields.mapping(extra.get("response")) or message
            said.model, said.usage = fields.text(response.get("model")), api_usage(response.get("usage"))
            said.cost = stated_cost(extra.get("cost")) if said.usage else None
            said.ends_turn_after = None if calls else QUIET_END
            yield said
        yield from self._calls(calls, self._last_reply[0])
        yield from self._results(_result_blocks(message))  # of tools that the model's server runs

    def _calls(self, calls: list[_Call], place: int) -> Iterator[Event]:
        self._unanswered = [given or f"call-{place}-{n}" for n, (given, _, _) in enumerate(calls)]
        for call_id, (_, tool, arguments) in zip(self._unanswered, calls, strict=True):
            yield self._actions.call(call_id, place, tool, arguments, self._stamp)

    def _calls_in(self, message: JsonObject) -> list[_Call]:
        blocks = [block for block in objects_in(message.get("content")) if block.get("type") in _CALL_BLOCKS]
        calls = []
        for call in blocks + (objects_in(message.get("tool_calls")) or objects_in([message.get("function_call")])):
            inner = fields.mapping(call.get("function") or call.get("custom")) or call
            arguments = fields.first_given(inner, "arguments", "input", "args")
            calls.append((fields.identifier(call.get("id")), inner.get("name"), arguments))
        if calls:
            self._acts_in_prose, self._fenced = False, None
            return calls
        fenced = _FENCED_COMMAND.findall(fields.words(message.get("content")))
        self._fenced = fenced[0] if len(fenced) == 1 else None
        if command := fields.text(message.get("action")) or (self._acts_in_prose and self._fenced):
            self._acts_in_prose = True
            return [(None, "bash", {"command": command})]
        return []

    def _results(self, blocks: list[JsonObject]) -> Iterator[Event]:
        for block in blocks:
            yield from self._result(fields.identifier(block.get("tool_use_id")), block)

    def _result(self, named: str | None, answer: JsonObject) -> Iterator[Event]:
        """Reads a result. One that names no call answers the oldest that is waiting."""
        call_id = named or next(iter(self._unanswered), None)
        if call_id is None:
            return
        if call_id in self._unanswered:
            self._unanswered.remove(call_id)
        code = fields.integer(fields.mapping(answer.get("extra")).get("returncode"))
        result = ToolResult(call_id=call_id, output=answer.get("content"), exit_code=code, **self._stamp)
        yield from self._actions.result(result, answer.get("is_error"))

    def _say(self, role: Role, text: str) -> Message:
        return Message(id=f"message-{self._place}", role=role, text=text, housekeeping=role == "system", **self._stamp)


def _result_blocks(message: JsonObject) -> list[JsonObject]:
    blocks = objects_in(message.get("content"))
    return [block for block in blocks if fields.words(block.get("type")).endswith("tool_result")]


def _is_observation(message: JsonObject) -> bool:
    return fields.words(message.get("content")).startswith("<returncode>")


def _is_message(record: JsonObject) -> bool:
    return record.get("role") in _ROLES and not record.keys().isdisjoint(_OF_A_MESSAGE)


def _messages_in(document: JsonObject) -> list[JsonObject]:
    lists = ([*map(as_chat, objects_in(document.get(name)))] for name in ("messages", "history", "input"))
    return next((messages for messages in lists if any(map(_is_message, messages))), [])


def _time(message: JsonObject) -> float | None:
    return fields.seconds(message.get("timestamp") or fields.mapping(message.get("extra")).get("timestamp"))
