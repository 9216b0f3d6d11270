"""Cline's tools. One call can run several commands, reads or searches, and each of those becomes an action."""

import re
import shlex
from typing import Any, NamedTuple

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolCall, ToolResult
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, as_object, objects_in
from followspot.util.text import join_lines, split_lines


class _Batch(NamedTuple):
    """A tool that takes a list."""

    job: str
    lists: tuple[str, ...]
    """The names under which it accepts the list."""
    item: str
    """The argument that an item is, if it is bare text."""


_BATCHES = {
    "run_commands": _Batch("bash", ("commands",), "command"),
    "read_files": _Batch("read", ("files", "file_paths", "paths"), "path"),
    "search_codebase": _Batch("search", ("queries",), "query"),
    "fetch_web_content": _Batch("fetch", ("requests",), "url"),
}
_JOBS = {"ask_question": "question", "skills": "skill"}
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,12})")
_NUMBERED = re.compile(r" *(\d{1,9}) \| ?(.*)", re.DOTALL)


def actions_in(tool: str, given: Any) -> list[tuple[str | None, Any]]:
    """Returns `acts_as` and the arguments for each action of a call."""
    arguments = fields.mapping(given)
    if batch := _BATCHES.get(tool):
        listed = fields.first_given(arguments, *batch.lists) or given
        return [(batch.job, _item(item, batch.item)) for item in (listed if isinstance(listed, list) else [listed])]
    if tool == "editor" and arguments.get("insert_line") is not None:
        return [("edit", arguments | {"old_text": ""})]
    if tool == "editor" and not arguments.get("old_text"):
        return [("write", {"path": arguments.get("path"), "content": arguments.get("new_text")})]
    if tool == "spawn_agent":
        return [(None, {"prompt": arguments.get("task"), "system_prompt": arguments.get("systemPrompt")})]
    return [("edit" if tool == "editor" else _JOBS.get(tool), given)]


def answers_in(content: Any, count: int) -> list[JsonObject]:
    """Returns each action's `result`, `error` and `success`. A call that fails as a whole has one answer for all."""
    answers = [answer for answer in objects_in(content) if "success" in answer]
    if len(answers) == count:
        return answers
    whole = as_object(content)
    return [whole if {"success", "error"} & whole.keys() else {"result": whole.get("text") or content}] * count


def complete(result: ToolResult, call: ToolCall, answer: JsonObject) -> ToolResult:
    text, error = fields.words(answer.get("result")), fields.words(answer.get("error"))
    result.output = error or answer.get("result")
    result.is_error |= bool(error) or answer.get("success") is False
    arguments = fields.mapping(call.arguments)
    path, line = fields.text(arguments.get("path")), fields.integer(arguments.get("insert_line"))
    if call.acts_as == "bash" and (stated := _EXIT_CODE.fullmatch(error)):
        result.exit_code, result.output = int(stated[1]), text
        result.printed = (len(text) - len(text.removeprefix(f"[{error}]").removeprefix("\n")), len(text))
    elif call.acts_as == "bash" and result.is_error:
        result.output = text or result.output
    elif call.acts_as == "bash":
        result.exit_code = 0 if answer.get("success") is True else None
    elif result.is_error:
        pass
    elif call.acts_as == "read":
        result.read = _read(text, fields.count(arguments.get("end_line")))
    elif call.acts_as == "write" and path:
        result.files = [FileReport(path, existed=False)]  # the editor refuses to overwrite
    elif call.acts_as == "edit" and path and line:
        added = [f"+{one}" for one in (spelt.text(arguments, spelt.NEW_TEXT) or "").split("\n")]
        result.files = [FileReport(path, True, hunks=join_lines([f"@@ -{line - 1},0 +{line},{len(added)} @@", *added]))]
    return result


def _item(item: Any, name: str) -> Any:
    if not isinstance(item, dict):
        return {name: item}
    if isinstance(item.get("args"), list) and item["args"]:
        return {name: shlex.join(map(str, [item.get(name), *item["args"]]))}
    return item


def _read(answer: str, last_asked: int) -> ReadReport:
    lines = split_lines(answer)
    numbered = [found for line in lines if (found := _NUMBERED.fullmatch(line))]
    first = int(numbered[0][1]) if numbered else 1
    partial = len(numbered) < len(lines) or 0 < last_asked < first + len(numbered)  # a footer says that it goes on
    return ReadReport(join_lines([line[2] for line in numbered]), first, partial)
