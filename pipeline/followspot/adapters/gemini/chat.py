"""Gemini CLI's chats: one JSON document that is rewritten, or lines on which each changed message comes again."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any
from zlib import crc32

from followspot.adapters import fields
from followspot.adapters.base import Origin, Stamp, UnknownRecord
from followspot.adapters.call_ids import CallIds
from followspot.adapters.gemini import tools
from followspot.adapters.hook_payloads import named_hook
from followspot.adapters.injected import split_injected
from followspot.adapters.unmarked import QUIET_END, IntroducingAdapter
from followspot.adapters.usage import split_usage
from followspot.events import Event, FileReport, Message, SessionInfo, ToolCall, ToolProgress, ToolResult, TurnEnd
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, objects_in

_CONTEXT = ("<session_context>", "This is the Gemini CLI. We are setting up the context")
_FROM_AN_EDITOR = ("Here is the user's editor context", "Here is a summary of changes in the user's editor context")
_FOLDER = re.compile(r"(?:Workspace Directories:\*\*\s+- |working in the directory: )([^\r\n]+)")
_MESSAGES = ("user", "gemini", "info", "warning", "error")
_API_ERROR = "[API Error"
_SETTLED = ("success", "error", "cancelled")


class GeminiChat(IntroducingAdapter):
    """A session's or a subagent's file under ~/.gemini/tmp."""

    name = "gemini-cli"
    title = "Gemini CLI chat"
    patterns = ("session-*.json", "????????-????-????-????-????????????.json", "*.jsonl")
    hook = named_hook
    resume = ("gemini", "--resume")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._ids = CallIds()
        self._cwd = origin.sidecars.get("project_root", "").strip() or None
        self._is_subagent = False

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        if record.get("sessionId") is not None and record.get("type") is None:
            return "projectHash" in record or ("startTime" in record and "messages" in record)
        return record.get("type") == "gemini" and "id" in record

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        """Its usual folder, and the cache, where it writes under the sandbox of macOS."""
        root = PurePath(environ.get("GEMINI_CLI_HOME") or home)
        return [root / ".gemini" / "tmp", root / ".cache" / ".gemini" / "tmp"]

    @classmethod
    def sidecars(cls, path: PurePath) -> dict[str, PurePath]:
        chats = next((folder for folder in path.parents[:2] if folder.name == "chats"), None)
        return {"project_root": chats.parent / ".project_root"} if chats else {}

    def _events_of(self, record: JsonObject) -> Iterator[Event]:
        if record.get("type") in _MESSAGES or record.get("toolCalls"):
            yield from self._message(record)
        elif record.get("sessionId") is not None:
            yield self._header(record)
            yield from self._contents(record)
        elif "$set" in record:
            yield from self._contents(fields.mapping(record["$set"]))
        # These two change what the model is told from now on. What was done stays done.
        elif "$rewindTo" in record:  # also all that a headless run writes when a request fails
            yield TurnEnd(**self._stamp)
        elif "$patch" not in record:
            raise UnknownRecord

    def _header(self, header: JsonObject) -> SessionInfo:
        session_id = fields.identifier(header["sessionId"]) or self.origin.session_id
        self._stamp = Stamp(session_id=session_id, time=fields.seconds(header.get("startTime")))
        self._cwd = self._cwd or fields.words(header.get("directories")).partition("\n")[0] or None
        self._is_subagent = header.get("kind") == "subagent"
        path = self.origin.path
        nested = self._is_subagent and path is not None and path.parent.parent.name == "chats"
        parent_id = path.parent.name if path and nested else None
        return SessionInfo(agent=self.name, cwd=self._cwd, parent_id=parent_id, **self._stamp)

    def _contents(self, chat: JsonObject) -> Iterator[Event]:
        # Of the copies of one message the last wins, in the place of the first.
        messages = objects_in(chat.get("messages"))
        latest = {fields.identifier(message.get("id")) or place: message for place, message in enumerate(messages)}
        for message in latest.values():
            yield from self._message(message)
        if (summary := fields.text(chat.get("summary"))) and not self._is_subagent:  # a subagent's is its answer
            yield SessionInfo(id=f"title-{crc32(summary.encode())}", title=summary, **self._stamp)

    def _message(self, message: JsonObject) -> Iterator[Event]:
        self._stamp["time"] = fields.seconds(message.get("timestamp")) or self._stamp["time"]
        message_id, text = fields.identifier(message.get("id")), _text(message)
        if message.get("type") == "gemini" or message.get("toolCalls"):
            yield from self._reply(message, message_id, text)
        elif text.startswith(_CONTEXT):
            yield from self._learn_folder(found[1] if (found := _FOLDER.search(text)) else None)
        elif text and message.get("type") == "user":  # those with no text repeat the tools' results
            yield from self._prompt(message_id, text)
        elif text:
            is_error = message.get("type") == "error"
            failed = is_error and text.startswith(_API_ERROR)  # the others answer a person's slash command
            yield Message(
                id=message_id, role="system", text=text, housekeeping=not is_error, failed=failed, **self._stamp
            )

    def _prompt(self, message_id: str | None, text: str) -> Iterator[Event]:
        injected, typed = ([text], "") if text.startswith(_FROM_AN_EDITOR) else split_injected(text, ("hook_context",))
        if typed:
            yield Message(id=message_id, role="user", text=typed, **self._stamp)
        if injected:
            aside_id = message_id and f"{message_id}:injected"
            yield Message(id=aside_id, role="user", text="\n".join(injected), housekeeping=True, **self._stamp)

    def _reply(self, reply: JsonObject, reply_id: str | None, text: str) -> Iterator[Event]:
        calls, model = objects_in(reply.get("toolCalls")), fields.text(reply.get("model"))
        tokens = fields.mapping(reply.get("tokens"))
        written = fields.count(tokens.get("output")) + fields.count(tokens.get("thoughts"))
        prompt = fields.count(tokens.get("input")) + fields.count(tokens.get("tool"))  # what Google's own tools fetched
        if usage := split_usage(prompt, tokens.get("cached"), written):
            usage_id = reply_id and f"{reply_id}:tokens"  # they may come with a copy that has no text yet
            yield Message(id=usage_id, role="assistant", text="", usage=usage, model=model, **self._stamp)
        for place, thought in enumerate(objects_in(reply.get("thoughts"))):
            words = fields.words([thought.get("subject"), thought.get("description")])
            thought_id = reply_id and f"{reply_id}:thought:{place}"
            yield Message(id=thought_id, role="assistant", text=words, reasoning=True, **self._stamp)
        if text:
            yield Message(
                id=reply_id, role="assistant", text=text, model=model, ends_turn_after=QUIET_END, **self._stamp
            )
        for place, call in enumerate(calls):
            given = fields.identifier(call.get("id")) or f"{reply_id}:{place}"
            yield from self._call(call, self._ids.for_call(given, reply_id), model)

    def _call(self, call: JsonObject, call_id: str, model: str | None) -> Iterator[Event]:
        tool, status = fields.text(call.get("name")) or "unknown", call.get("status")
        display = fields.mapping(call.get("resultDisplay"))
        path, spelling = fields.text(display.get("filePath")), spelt.text(fields.mapping(call.get("args")), spelt.PATH)
        if path and spelling and path.replace("\\", "/").endswith("/" + spelling.replace("\\", "/")):
            yield from self._learn_folder(path[: -len(spelling) - 1])  # older chats name their folder nowhere else
        yield ToolCall(call_id=call_id, tool=tool, arguments=call.get("args"), model=model, **self._stamp)
        if status == "awaiting_approval":
            yield ToolProgress(call_id=call_id, waiting=True, **self._stamp)
        if status not in _SETTLED and not call.get("result"):
            return
        result = _result(call, tool, ToolResult(call_id=call_id, **self._stamp))
        result.time = fields.seconds(call.get("timestamp")) or result.time
        if (changed := path or spelling) and "originalContent" in display:
            result.files = [_file_report(changed, display)]
        yield result
        if tool == "complete_task" and status == "success":
            yield TurnEnd(id=call_id, session_id=result.session_id, time=result.time)

    def _learn_folder(self, folder: str | None) -> Iterator[Event]:
        if folder and not self._cwd:
            self._cwd = folder
            yield SessionInfo(cwd=folder, **self._stamp)


def _text(message: JsonObject) -> str:
    """A message's text. `displayContent` is a prompt as it was typed, before the files it names were pasted in."""
    content = message.get("displayContent") or message.get("content")
    parts = content if isinstance(content, list) else [content]
    return fields.words([part for part in parts if not fields.mapping(part).get("thought")])


def _result(call: JsonObject, tool: str, result: ToolResult) -> ToolResult:
    response = _response(call.get("result"))
    result.output = response.get("error") or response.get("output", call.get("result") or call.get("resultDisplay"))
    result.is_error = call.get("status") == "error" or bool(response.get("error"))
    result.refused = call.get("status") == "cancelled"
    result.child_id = fields.identifier(call.get("agentId"))
    if tool == tools.SHELL and not result.refused:
        tools.interpret_shell(result, call.get("resultDisplay"))
    elif tool == tools.READ and not (result.is_error or result.refused):
        result.read = tools.read_report(result.output)
    return result


def _response(parts: Any) -> JsonObject:
    answers = (fields.mapping(part.get("functionResponse")) for part in objects_in(parts) or [fields.mapping(parts)])
    return next((fields.mapping(answer.get("response")) for answer in answers if answer), {})


def _file_report(path: str, display: JsonObject) -> FileReport:
    before, is_new = display["originalContent"], display.get("isNewFile")
    if is_new is True or not isinstance(before, str):
        return FileReport(path, existed=False)
    # Before `isNewFile`, a new file and an empty one were reported alike.
    return FileReport(path, existed=True, before=before) if before or is_new is False else FileReport(path)
