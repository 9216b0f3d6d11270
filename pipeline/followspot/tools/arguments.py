"""Reads a call's arguments under the names that each agent gives them. A missing or malformed one is None."""

import re
import shlex
from typing import Any, NamedTuple

from followspot.tools.programs import SCRIPT_FLAG, SHELLS, name_of
from followspot.util.jsontext import JsonObject, as_object, objects_in

PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "dir_path", "filename", "file")
CONTENT = ("content", "file_text", "contents", "text")
OLD_TEXT = ("old_string", "oldString", "old_str", "old_text", "oldText")
NEW_TEXT = ("new_string", "newString", "new_str", "new_text", "newText")
CELL_SOURCE = ("new_source",)
REPLACE_ALL = ("replace_all", "replaceAll", "allow_multiple")
PATCH = ("patchText", "patch", "patch_text", "input", "diff")
CODE = ("code", "script", "input", "source")
COMMAND = ("command", "cmd", "keystrokes", "script")
FOLDER = ("workdir", "cwd", "dir_path", "directory")
BACKGROUND = ("background", "run_in_background", "is_background")
FIRST_LINE = ("offset", "start_line")
QUERY = ("pattern", "query", "search_term", "regex", "q", "file_name")

_DONE = frozenset({"completed", "complete", "done", "finished"})


class Todo(NamedTuple):
    """One item of an agent's to-do list."""

    text: str
    status: str

    @property
    def done(self) -> bool:
        return self.status in _DONE


def text(arguments: JsonObject, spellings: tuple[str, ...]) -> str | None:
    for spelling in spellings:
        if isinstance(value := arguments.get(spelling), str):
            return value
    return None


def number(arguments: JsonObject, spellings: tuple[str, ...]) -> int | None:
    for spelling in spellings:
        value = arguments.get(spelling)
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}", value):
            return int(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53:
            return int(value)
    return None


def flag(arguments: JsonObject, spellings: tuple[str, ...]) -> bool:
    return not arguments.keys().isdisjoint(spellings) and any(arguments.get(one) in (True, "true") for one in spellings)


def free_text(raw: Any, spellings: tuple[str, ...]) -> str | None:
    """The argument of a tool that takes either an object or bare text, as Codex's do."""
    if isinstance(raw, str) and not raw.lstrip().startswith('{"') and not as_object(raw):
        return raw
    return text(as_object(raw), spellings)


def command(arguments: JsonObject) -> str | None:
    """The command as a person would type it: an argv list is joined, and a `bash -c` around it is dropped."""
    for spelling in COMMAND:
        value = arguments.get(spelling)
        if isinstance(value, str):
            return value
        if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
            words: list[str] = value
            wrapped = len(words) >= 3 and name_of(words[0]) in SHELLS and SCRIPT_FLAG.fullmatch(words[-2])
            return words[-1] if wrapped else shlex.join(words)
    return None


def questions(arguments: JsonObject) -> list[JsonObject]:
    """The questions that a call asks, each with its text under `question`."""
    asked = objects_in(arguments.get("questions")) or [arguments]
    return [question for question in asked if isinstance(question.get("question"), str)]


def todos(arguments: JsonObject) -> list[Todo] | None:
    """The whole to-do list, or the one item of a tool that changes them one at a time."""
    for spelling in ("todos", "plan", "items"):
        if isinstance(arguments.get(spelling), list):
            return [_todo(item) for item in objects_in(arguments[spelling])]
    return [_todo(arguments)] if "subject" in arguments or "taskId" in arguments else None


def _todo(item: JsonObject) -> Todo:
    words = text(item, ("content", "step", "subject", "title", "text", "description"))
    status = text(item, ("status",)) or ("completed" if flag(item, ("done", "completed")) else "pending")
    return Todo(words or (f"#{item['taskId']}" if "taskId" in item else ""), status.lower())
