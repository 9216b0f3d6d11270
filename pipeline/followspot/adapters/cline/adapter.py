"""Cline's messages: one JSON document for a session or a subagent, which is rewritten as it grows."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.cline import tools
from followspot.adapters.usage import split_usage, stated_cost
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject, as_object, objects_in

_COUNTS = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")
_WRAPPER = re.compile(r"\A<user_(?:input|command)\b[^>]{0,200}>|</user_(?:input|command)>\s{0,10}\Z")
_LAST_CALL = "submit_and_exit"
"""It ends an unattended run, and its summary is the agent's last word."""


class Cline(Adapter):
    """Reads a session's messages. The folder, the title and the branch are in a manifest beside them."""

    name = "cline"
    title = "Cline messages"
    patterns = ("*.messages.json",)
    resume = ("cline", "--id")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._ids = CallIds()
        self._calls: dict[str, list[ToolCall]] = {}

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return {"sessionId", "agent", "updated_at", "messages"} <= record.keys()

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        data = environ.get("CLINE_DATA_DIR") or PurePath(environ.get("CLINE_DIR") or home / ".cline", "data")
        return [PurePath(environ.get("CLINE_SESSION_DATA_DIR") or PurePath(data, "sessions"))]

    def read(self, record: JsonObject) -> Iterator[Event]:
        if not self.recognises(record):
            raise UnknownRecord
        messages = objects_in(record["messages"])
        session_id = fields.identifier(record["sessionId"]) or self.origin.session_id
        self._stamp = Stamp(session_id=session_id, time=fields.seconds(messages[0].get("ts")) if messages else None)
        if messages:  # it writes a file as it starts, even if nothing is ever asked
            yield self._describe(fields.identifier(fields.mapping(record.get("origin")).get("parentThreadId")))
        for place, message in enumerate(messages):
            self._stamp["time"] = fields.seconds(message.get("ts")) or self._stamp["time"]
            read = self._reply if message.get("role") == "assistant" else self._prompt_or_results
            yield from read(message, fields.identifier(message.get("id")) or str(place))

    def _describe(self, parent_id: str | None) -> SessionInfo:
        path, neighbours = self.origin.path, self.origin.neighbours
        manifest = as_object(neighbours.text(path.with_name(f"{path.parent.name}.json"))) if path and neighbours else {}
        about = fields.mapping(manifest.get("metadata"))
        return SessionInfo(
            agent=self.name,
            title=None if parent_id else fields.text(about.get("title")),
            cwd=fields.text(manifest.get("cwd")),
            branch=fields.text(fields.mapping(about.get("git")).get("branch")),
            parent_id=parent_id,
            **self._stamp,
        )

    def _prompt_or_results(self, message: JsonObject, message_id: str) -> Iterator[Event]:
        for block in objects_in(message.get("content")):
            calls = self._calls.pop(self._ids.for_result(fields.words(block.get("tool_use_id"))), [])
            for call, answer in zip(calls, tools.answers_in(block.get("content"), len(calls)), strict=True):
                result = ToolResult(call_id=call.call_id, is_error=block.get("is_error") is True, **self._stamp)
                yield tools.complete(result, call, answer)
                if call.tool == _LAST_CALL and not result.is_error:
                    summary = fields.words(fields.mapping(call.arguments).get("summary"))
                    yield Message(id=call.call_id, role="assistant", text=summary, **self._stamp)
                    yield TurnEnd(id=message_id, **self._stamp)
        if text := fields.words(message.get("content")):
            about = fields.mapping(message.get("metadata"))
            injected = about.get("userRunSpan") == 0 or about.get("displayRole") == "system"
            yield Message(id=message_id, role="user", text=_WRAPPER.sub("", text), housekeeping=injected, **self._stamp)

    def _reply(self, reply: JsonObject, reply_id: str) -> Iterator[Event]:
        blocks, text = objects_in(reply.get("content")), fields.words(reply.get("content")).strip()
        if fields.mapping(reply.get("metadata")).get("displayRole") == "error":
            yield Message(id=reply_id, role="system", text=text, failed=True, **self._stamp)
            return
        if thought := fields.words([block.get("thinking") for block in blocks]):
            yield Message(id=f"{reply_id}:why", role="assistant", text=thought, reasoning=True, **self._stamp)
        counts, model = fields.mapping(reply.get("metrics")), fields.mapping(reply.get("modelInfo")).get("id")
        message = Message(id=reply_id, role="assistant", text=text, model=fields.text(model), **self._stamp)
        message.usage = split_usage(*map(counts.get, _COUNTS))
        message.cost = stated_cost(counts.get("cost")) if message.usage else None
        yield message
        asked = [block for block in blocks if block.get("type") == "tool_use"]
        for block in asked:
            yield from self._call(block, reply_id)
        if not asked:
            yield TurnEnd(id=reply_id, **self._stamp)

    def _call(self, block: JsonObject, reply_id: str) -> list[ToolCall]:
        call_id = self._ids.for_call(fields.identifier(block.get("id")) or reply_id, reply_id)
        tool = fields.text(block.get("name")) or "unknown"
        calls = self._calls[call_id] = []
        for number, (job, arguments) in enumerate(tools.actions_in(tool, block.get("input")), 1):
            action_id = call_id if number == 1 else f"{call_id}.{number}"
            calls.append(ToolCall(call_id=action_id, tool=tool, acts_as=job, arguments=arguments, **self._stamp))
        return calls
