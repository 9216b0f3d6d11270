"""The actions of a Codex rollout, merged from the model's calls and from Codex's own items.

A direct call and its item share an id. The commands and patches of a Code Mode script have only items.
"""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from followspot.adapters import fields
from followspot.adapters.base import Stamp
from followspot.adapters.call_ids import CallIds
from followspot.adapters.codex import tools
from followspot.events import Event, ToolCall, ToolResult
from followspot.util.jsontext import JsonObject, as_object

_NAMELESS = {"local_shell_call": "local_shell", "tool_search_call": "tool_search", "web_search_call": "web_search"}
_FILE_URL = re.compile(r"file://(?:/(?=[A-Za-z]:))?(.*)", re.DOTALL)
_POLLED_LENGTH = 1024 * 1024


@dataclass(slots=True)
class _Call:
    tool: str
    polls: str | None = None
    """The process that it asks after."""
    child_id: str | None = None
    background: bool = False


@dataclass(slots=True)
class _Process:
    call_id: str
    printed: str


class CodexActions:
    def __init__(self) -> None:
        self._ids = CallIds()
        self._calls: dict[str, _Call] = {}
        self._running: dict[str, _Process] = {}
        self._polls_answered: set[str] = set()

    def call(self, item: JsonObject, stamp: Stamp, fallback_id: str) -> Iterator[Event]:
        given = fields.identifier(item.get("call_id")) or fields.identifier(item.get("id")) or fallback_id
        call_id = self._ids.for_call(given, stamp["time"])
        tool = fields.text(item.get("name")) or _NAMELESS.get(item["type"], item["type"].removesuffix("_call"))
        if (namespace := fields.text(item.get("namespace")) or "").startswith("mcp__"):
            tool = f"{namespace.rstrip('_')}__{tool.lstrip('_')}"  # or a connector's `search` would pass for ours
        arguments = fields.first_given(item, "arguments", "input", "action")
        call = ToolCall(call_id=call_id, tool=tool, arguments=arguments, **stamp)
        if tool in tools.SHELLS and (patch := tools.patch_in_shell(arguments)):
            call.acts_as, call.cwd = tools.PATCH, patch.folder
            if isinstance(argv := as_object(arguments).get("command"), list) and argv[:1] == [tools.PATCH]:
                call.arguments = argv[-1]  # quoted for a shell, the patch would not be the same text
        polls = fields.identifier(as_object(arguments).get("session_id")) if tool == tools.POLL else None
        self._calls[call_id] = _Call(call.acts_as or tool, polls)
        yield call
        if item["type"] in ("web_search_call", "image_generation_call"):  # run by the model's server, with no output
            yield ToolResult(call_id=call_id, is_error=item.get("status") == "failed", **stamp)

    def output(self, item: JsonObject, stamp: Stamp) -> Iterator[Event]:
        call_id = self._ids.for_result(fields.identifier(item.get("call_id")) or "")
        if not call_id:
            return
        call = self._calls.get(call_id) or _Call("")
        result = ToolResult(call_id=call_id, output=_content(item), child_id=call.child_id, **stamp)
        tools.interpret(call.tool, result)
        if call.tool == "spawn_agent":
            result.child_id = result.child_id or fields.text(as_object(result.output).get("agent_id"))
        answer = fields.words(result.output)
        if header := tools.header_of(answer):
            printed = answer[header.end :]
            if call_id in self._polls_answered:  # written again
                return
            if call.polls in self._running:
                self._polls_answered.add(call_id)
                yield from self._polled(call.polls, printed, result, stamp)
            elif header.process is not None and call.polls is None:
                call.background = True
                self._running[header.process] = _Process(call_id, printed)
        yield result

    def command(self, item: JsonObject, stamp: Stamp, started: float | None) -> Iterator[Event]:
        arguments = {"command": item.get("command")}
        call_id = yield from self._call_of(item, "exec_command", arguments, stamp, started)
        if call_id and self._calls[call_id].polls is None:
            output = item.get("aggregated_output") or item.get("formatted_output") or _streams(item)
            result = ToolResult(call_id=call_id, output=output, background=self._calls[call_id].background, **stamp)
            yield tools.settle(result, item)

    def patch(self, item: JsonObject, stamp: Stamp, started: float | None) -> Iterator[Event]:
        changes = fields.mapping(item.get("changes"))
        call_id = yield from self._call_of(item, tools.PATCH, tools.patch_of(changes), stamp, started)
        if call_id:
            files = tools.file_reports(changes)
            result = tools.settle(ToolResult(call_id=call_id, output=_streams(item), files=files, **stamp), item)
            if not (result.is_error or result.refused):
                result.exit_code = 0  # as the call's own answer will say, which would otherwise replace this one
            yield result

    def connector(self, item: JsonObject, stamp: Stamp, started: float | None) -> Iterator[Event]:
        call_id = yield from self._call_of(item, tools.mcp_name(item), item.get("arguments"), stamp, started)
        if call_id:
            output = item.get("error") or item.get("result")
            yield tools.settle(ToolResult(call_id=call_id, output=output, **stamp), item)

    def spawned(self, item: JsonObject) -> None:
        if call := self._calls.get(self._id_of(item)):
            call.child_id = fields.text(item.get("agent_thread_id"))

    def awaits_answer(self, item: JsonObject) -> bool:
        """Whether the item is of a direct call that did not go on in the background."""
        call = self._calls.get(self._id_of(item))
        return call is not None and not call.background

    def _id_of(self, item: JsonObject) -> str:
        return self._ids.for_result(fields.identifier(item.get("call_id")) or fields.identifier(item.get("id")) or "")

    def _call_of(
        self, item: JsonObject, tool: str, arguments: Any, stamp: Stamp, started: float | None
    ) -> Generator[Event, None, str]:
        """Returns the id of the item's call, having yielded the call if the model did not make it itself."""
        call_id = self._id_of(item)
        if call_id and call_id not in self._calls:
            self._calls[call_id] = _Call(tool)
            call = ToolCall(call_id=call_id, tool=tool, arguments=arguments, cwd=_folder(item.get("cwd")), **stamp)
            call.time = started or call.time
            yield call
        return call_id

    def _polled(self, number: str, printed: str, poll: ToolResult, stamp: Stamp) -> Iterator[Event]:
        """The exit code that a poll brings belongs to the command, and is shown only there."""
        process = self._running[number]
        process.printed = (process.printed + printed)[-_POLLED_LENGTH:]
        code, poll.exit_code, poll.background = poll.exit_code, None, False
        if code is not None:
            del self._running[number]
            yield ToolResult(call_id=process.call_id, output=process.printed, exit_code=code, background=True, **stamp)


def _content(item: JsonObject) -> Any:
    output = fields.first_given(item, "output", "tools")
    return output["content"] if isinstance(output, dict) and "content" in output else output


def _streams(item: JsonObject) -> str:
    return (fields.text(item.get("stdout")) or "") + (fields.text(item.get("stderr")) or "")


def _folder(value: Any) -> str | None:
    folder = fields.text(value)
    return unquote(url[1]) if folder and (url := _FILE_URL.fullmatch(folder)) else folder
