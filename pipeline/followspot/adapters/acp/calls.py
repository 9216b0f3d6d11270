"""A tool call in ACP. Each update replaces some of its fields, and few of those are the same in any two agents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from followspot.adapters import fields
from followspot.adapters.base import Stamp
from followspot.adapters.claude_code.background import task_in
from followspot.adapters.copilot import tools as copilot_tools
from followspot.events import Event, FileReport, ReadReport, ToolCall, ToolProgress, ToolResult
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, objects_in

_SUBJECTS = {"read": "path", "search": "query", "fetch": "url"}
_OUTPUT = ("aggregated_output", "formatted_output", "output", "content", "stdout", "error", "message")
_CLAUDE_CODE = re.compile(r"Exit code (-?\d{1,12})(?:\n|$)")
_LONGEST_OUTPUT = 1024 * 1024


@dataclass(slots=True)
class Terminal:
    """What is known of a command that runs in the editor, or whose output the agent streams to it."""

    output: str | None = None
    exit_code: int | None = None
    killed: bool = False

    def learn(self, facts: JsonObject) -> None:
        status = fields.mapping(facts.get("exitStatus")) or facts
        if (code := fields.integer(fields.first_given(status, "exitCode", "exit_code"))) is not None:
            self.exit_code = code
        self.killed |= bool(status.get("signal"))
        self.output = fields.text(facts.get("output")) or self.output
        if more := fields.text(facts.get("data")):
            self.output = ((self.output or "") + more)[-_LONGEST_OUTPUT:]


@dataclass(slots=True)
class Call:
    """One call from its first mention to its end. It gives an action for each file that it changes."""

    call_id: str
    state: JsonObject = field(default_factory=dict)
    terminal: Terminal = field(default_factory=Terminal)
    refused: bool = False
    actions: list[ToolCall] = field(default_factory=list)

    @property
    def has_ended(self) -> bool:
        return self.state.get("status") in ("completed", "failed")

    def update(
        self, update: JsonObject, terminals: dict[str, Terminal], stamp: Stamp, *, asks: bool
    ) -> Iterator[Event]:
        """Takes an update. With `asks` it is a request for permission, written for a person, and only fills gaps."""
        given = {name: value for name, value in update.items() if value not in (None, {}, [])}
        self.state = given | self.state if asks and self.actions else self.state | given
        for item in objects_in(update.get("content")):
            self.terminal = terminals.get(fields.words(item.get("terminalId")), self.terminal)
        for name in ("terminal_output", "terminal_exit"):
            self.terminal.learn(fields.mapping(fields.mapping(update.get("_meta")).get(name)))
        if not self.actions:
            self.actions = self._actions(stamp, is_under_way=asks or self.state.get("status") not in (None, "pending"))
            yield from self.actions
        if self.has_ended:
            yield from (self._result(action, stamp) for action in self.actions)
        elif self.actions and (asks or update.get("sessionUpdate") != "tool_call"):
            output = None if asks else self.terminal.output or _text_of(update.get("content"))
            yield ToolProgress(call_id=self.call_id, output=output, waiting=asks, **stamp)

    def _actions(self, stamp: Stamp, *, is_under_way: bool) -> list[ToolCall]:
        """Returns the call's actions, or none while its input may still be streaming in."""
        state, meta = self.state, fields.mapping(self.state.get("_meta"))
        kind, title, given = fields.words(state.get("kind")), fields.text(state.get("title")), state.get("rawInput")
        arguments = fields.mapping(given)
        jobs: list[tuple[str | None, Any]]
        if spelt.command(arguments) and kind in ("execute", "read", "search"):
            jobs = [("bash", arguments)]
        elif kind == "execute":
            jobs = [("bash", arguments | {"command": title})] if is_under_way else []
        elif kind == "edit" and (edits := _edits(given, state.get("content"))):
            jobs = [*edits]
        elif self.has_ended or (kind != "edit" and (arguments or is_under_way)):
            place = next(iter(objects_in(state.get("locations"))), {}).get("path") if kind == "read" else title
            jobs = [(kind, given or {_SUBJECTS[kind]: place})] if kind in _SUBJECTS else [(None, given)]
        else:
            jobs = []
        named = state.get("name") or (fields.mapping(meta.get("claudeCode")) or meta).get("toolName")
        tool = fields.text(named) or (kind if jobs and jobs[0][0] else title) or "unknown"
        ids = [self.call_id, *(f"{self.call_id}.{number}" for number in range(2, len(jobs) + 1))]
        return [
            ToolCall(call_id=call_id, tool=tool, acts_as=job, arguments=own, **stamp)
            for call_id, (job, own) in zip(ids, jobs, strict=False)
        ]

    def _result(self, action: ToolCall, stamp: Stamp) -> ToolResult:
        raw, failed = self.state.get("rawOutput"), self.state.get("status") == "failed"
        stated = raw if isinstance(raw, str) else spelt.text(fields.mapping(raw), _OUTPUT)
        output = stated or self.terminal.output or _text_of(self.state.get("content")) or raw
        result = ToolResult(call_id=action.call_id, output=output, is_error=failed, refused=self.refused, **stamp)
        if action.acts_as == "bash":
            self._complete_command(result, fields.mapping(action.arguments), fields.mapping(raw))
        elif action.acts_as == "read":
            result.read = ReadReport()
        elif action.acts_as == "write":
            written = spelt.text(fields.mapping(action.arguments), spelt.CONTENT)
            result.files = [
                FileReport(diff["path"], existed=True, before=diff["oldText"])
                for diff in _diffs(self.state.get("content"))
                if fields.text(diff.get("oldText")) and diff["newText"] == written
            ]
        return result

    def _complete_command(self, result: ToolResult, arguments: JsonObject, raw: JsonObject) -> None:
        """Finds a command's exit code by each agent's habit.

        The protocol has none, and "completed" may be a failure.
        """
        answer = result.output if isinstance(result.output, str) else ""
        recorded = spelt.number(fields.mapping(raw.get("metadata")) | raw, ("exit_code", "exitCode", "exit"))
        result.exit_code = self.terminal.exit_code if recorded is None else recorded
        result.is_error |= self.terminal.killed
        if result.exit_code is not None:
            result.output = answer
        elif "claudeCode" not in fields.mapping(self.state.get("_meta")):
            copilot_tools.interpret_shell(result)
        elif result.is_error and (found := _CLAUDE_CODE.match(answer)):
            result.exit_code, result.printed = int(found[1]), (found.end(), len(answer))
        elif not (result.is_error or spelt.flag(arguments, spelt.BACKGROUND) or task_in(answer)):
            result.exit_code = 0  # Claude Code fails the call for any other
        if result.exit_code is None and not (result.is_error or result.refused):
            result.output = {"output": answer}  # or a command that prints "Error:" would be taken for one


def _edits(given: Any, content: Any) -> list[tuple[str, Any]]:
    """Returns `acts_as` and the arguments of each change. A diff is the fallback, since it may be whole or a part."""
    arguments = fields.mapping(given)
    if spelt.text(arguments, spelt.PATH):
        if spelt.text(arguments, spelt.OLD_TEXT) is not None or arguments.get("edits"):
            return [("edit", arguments)]
        if spelt.text(arguments, spelt.CONTENT) is not None:
            return [("write", arguments)]
    if "*** Begin Patch" in (spelt.free_text(given, spelt.PATCH) or ""):
        return [("apply_patch", given)]
    return [
        ("edit", {"path": diff["path"], "oldText": diff["oldText"], "newText": diff["newText"]})
        if fields.text(diff.get("oldText"))
        else ("write", {"path": diff["path"], "content": diff["newText"]})
        for diff in _diffs(content)
    ]


def _diffs(content: Any) -> list[JsonObject]:
    return [
        item for item in objects_in(content) if fields.text(item.get("path")) and isinstance(item.get("newText"), str)
    ]


def _text_of(content: Any) -> str | None:
    return fields.words([item.get("content") for item in objects_in(content)]) or None
