"""The actions of a Codex rollout, merged from the model's calls and from Codex's own items.

A direct call and its item share an id. The commands and patches of a Code Mode script have only items.
A poll of a running command is no action: what it brings belongs to that command.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from followspot.adapters import fields
from followspot.adapters.base import Stamp
from followspot.adapters.call_ids import CallIds
from followspot.adapters.codex import scripts, tools
from followspot.events import Event, SessionInfo, ToolCall, ToolProgress, ToolResult
from followspot.util.jsontext import JsonObject, as_object

_NAMELESS = {"local_shell_call": "local_shell", "tool_search_call": "tool_search", "web_search_call": "web_search"}
_FILE_URL = re.compile(r"file://(?:/(?=[A-Za-z]:))?(.*)", re.DOTALL)
_POLLED_LENGTH = 1024 * 1024
_PROGRESS_LENGTH = 64 * 1024


@dataclass(slots=True)
class _Call:
    tool: str
    polls: str | None = None
    """The process that it asks after."""
    is_shown: bool = True
    child_id: str | None = None
    background: bool = False
    steps: Sequence[scripts.Step] = ()
    """For a script whose commands have no items."""


@dataclass(slots=True)
class _Process:
    call_id: str
    printed: str = ""
    is_pending: bool = True


class CodexActions:
    """The calls of one rollout, and the processes and subagents that they have left running."""

    def __init__(self) -> None:
        self.has_items = False
        """The rollout records each command as an item."""
        self._ids = CallIds()
        self._calls: dict[str, _Call] = {}
        self._running: dict[str, _Process] = {}
        self._answered: set[str] = set()
        self._spawned: dict[str, str] = {}
        """The call that started each subagent, by its id and by its path."""
        self._cells: dict[str, Sequence[scripts.Step]] = {}
        """The steps of the scripts that have yielded, by the id under which they are waited for."""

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
        if call_id not in self._calls:
            self._calls[call_id] = self._noted(call.acts_as or tool, arguments)
        if self._calls[call_id].is_shown:
            yield call
        if item["type"] in ("web_search_call", "image_generation_call"):  # run by the model's server, with no output
            yield ToolResult(call_id=call_id, is_error=item.get("status") == "failed", **stamp)

    def output(self, item: JsonObject, stamp: Stamp) -> Iterator[Event]:
        call_id = self._ids.for_result(fields.identifier(item.get("call_id")) or "")
        if not call_id or call_id in self._answered:
            return
        call = self._calls.get(call_id) or _Call("")
        result = ToolResult(call_id=call_id, output=_content(item), child_id=call.child_id, **stamp)
        tools.interpret(call.tool, result)
        if call.tool == "wait_agent":
            yield from self.subagents_seen(fields.mapping(as_object(result.output).get("status")), stamp)
        elif call.tool == "spawn_agent":
            result.child_id = result.child_id or fields.text(as_object(result.output).get("agent_id"))
            if result.child_id:
                self._spawned[result.child_id], result.background = call_id, True
        answer = fields.words(result.output)
        header = tools.header_of(answer)
        printed = scripts.Printed(answer[header.end :], header.exit_code, header.process) if header else None
        if call.polls or call.steps or (printed and printed.process):
            self._answered.add(call_id)  # read again, its output would be added twice
        if printed and call.polls:
            if call.is_shown:
                result.exit_code, result.background = None, False
                yield result
            yield from self._polled(call.polls, printed, stamp)
        elif printed and printed.process and call.tool != tools.POLL:
            yield from self._started(call_id, printed, stamp)
        elif header and call.steps and header.cell:
            self._cells[header.cell] = call.steps
            yield result
        elif call.steps:
            yield from self._script_ended(result, call.steps, stamp)
        elif call.is_shown:
            yield result

    def end_turn(self, stamp: Stamp) -> Iterator[Event]:
        """Settles a command that outlives its turn, such as a server, as done. A later poll may still end it."""
        for process in self._running.values():
            if process.is_pending:
                process.is_pending = False
                yield ToolResult(call_id=process.call_id, output=process.printed, background=True, **stamp)

    def subagents_seen(self, states: JsonObject, stamp: Stamp) -> Iterator[Event]:
        """Turns red the calls whose subagents have failed."""
        for child_id, state in states.items():
            if "errored" in fields.mapping(state) and (call_id := self._spawned.pop(child_id, None)):
                yield ToolResult(call_id=call_id, output=state["errored"], is_error=True, **stamp)

    def command(self, item: JsonObject, stamp: Stamp, started: float | None) -> Iterator[Event]:
        self.has_items, arguments = True, {"command": item.get("command")}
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
            if call.tool == "spawn_agent" and (path := fields.text(item.get("agent_path"))):
                self._spawned[path] = self._id_of(item)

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

    def _noted(self, tool: str, arguments: Any) -> _Call:
        given = as_object(arguments) if tool in (tools.POLL, tools.WAIT) else {}
        if tool == tools.POLL and (process := fields.identifier(given.get("session_id"))) in self._running:
            return _Call(tool, polls=process, is_shown=bool(given.get("chars")))  # typing into it is an action
        if tool == tools.WAIT:
            return _Call(tool, steps=self._cells.pop(fields.identifier(given.get("cell_id")) or "", ()))
        return _Call(tool, steps=scripts.steps_in(arguments) if tool == tools.SCRIPT and not self.has_items else ())

    def _started(self, call_id: str, printed: scripts.Printed, stamp: Stamp) -> Iterator[Event]:
        assert printed.process is not None
        self._calls.setdefault(call_id, _Call("")).background = True
        self._running[printed.process] = _Process(call_id)
        return self._polled(printed.process, printed, stamp)

    def _polled(self, number: str, printed: scripts.Printed, stamp: Stamp) -> Iterator[Event]:
        if (process := self._running.get(number)) is None:
            return
        call_id, code = process.call_id, printed.exit_code
        output = process.printed = (process.printed + printed.output)[-_POLLED_LENGTH:]
        if code is not None:
            del self._running[number]
            yield ToolResult(call_id=call_id, output=output, exit_code=code, background=True, **stamp)
        elif process.is_pending:
            yield ToolProgress(call_id=call_id, output=output[-_PROGRESS_LENGTH:], background=True, **stamp)

    def _script_ended(self, script: ToolResult, steps: Sequence[scripts.Step], stamp: Stamp) -> Iterator[Event]:
        """Gives each command the answer that the script printed for it, if it printed one for every step."""
        if self.has_items:
            yield script
            return
        answers = scripts.answers_in(script.output)
        is_paired = len(answers) == len(steps) and all(step.subject for step in steps)
        if not is_paired:  # a failure that cannot be traced to its command is the script's
            script.exit_code = next((answer.exit_code for answer in answers if answer.exit_code), None)
        yield script
        if not (is_paired or all(step.is_poll for step in steps)):
            yield SessionInfo(id="unrecorded-commands", unrecorded_commands=True, **stamp)
        for place, step in enumerate(steps):
            answer, call_id = answers[place] if is_paired else None, f"{script.call_id}:{place}"
            if step.subject and step.is_poll and answer:
                yield from self._polled(step.subject, answer, stamp)
            elif step.subject and not step.is_poll:
                yield ToolCall(call_id=call_id, tool="exec_command", arguments={"cmd": step.subject}, **stamp)
                if answer and answer.process and answer.exit_code is None:
                    yield from self._started(call_id, answer, stamp)
                else:
                    output, code = (answer.output, answer.exit_code) if answer else (None, None)
                    yield ToolResult(call_id=call_id, output=output, exit_code=code, **stamp)


def _content(item: JsonObject) -> Any:
    output = fields.first_given(item, "output", "tools")
    return output["content"] if isinstance(output, dict) and "content" in output else output


def _streams(item: JsonObject) -> str:
    return (fields.text(item.get("stdout")) or "") + (fields.text(item.get("stderr")) or "")


def _folder(value: Any) -> str | None:
    folder = fields.text(value)
    return unquote(url[1]) if folder and (url := _FILE_URL.fullmatch(folder)) else folder
