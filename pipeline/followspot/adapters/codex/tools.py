"""How Codex's tools are called and how they answer. No answer has an error flag, so the text has to tell."""

import re
from typing import Any, NamedTuple

from followspot.adapters import fields
from followspot.events import FileReport, ToolResult
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, as_object
from followspot.util.text import split_lines

SHELLS = frozenset({"shell", "shell_command", "exec_command", "local_shell", "container.exec"})
PATCH = "apply_patch"
POLL = "write_stdin"
SCRIPT = "exec"
WAIT = "wait"
"""Waits for a script that has yielded."""

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID:|Wall time))?"  # some versions repeat the command, on as many lines as it has
    r"(?=Chunk ID:|Wall time|Exit code:|Process |Script |Original token|Total output|Warning:)"
    r"((?:.*\n){1,8}?)Output:\n?"
)
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?[0-9]{1,10})\s*$")
_PROCESS = re.compile(r"(?m)^Process running with session ID (\S+)")
_CELL = re.compile(r"Script running with cell ID (\S+)")
_REFUSAL = re.compile(r"(?:Wall time.*\n)?(?:[\w ]{0,20} )?(?:rejected|aborted|cancelled) by user|user rejected")
_FAILURE = re.compile(
    r"unsupported (?:custom tool )?call|failed to parse|tool call (?:error|failed)|\w+(?: \w+)? failed:|err: |aborted$"
)
_PATCH_COMMAND = re.compile(r"\s*(?:cd\s+(\S+|'[^']*'|\"[^\"]*\")\s*&&\s*)?apply_?patch\s[^\n]*\n?\*\*\* Begin Patch")


class Header(NamedTuple):
    """The lines above `Output:`. A command can print the same words below it."""

    text: str
    end: int
    """Where in the answer the output begins."""

    @property
    def exit_code(self) -> int | None:
        return int(stated[1]) if (stated := _EXIT_CODE.search(self.text)) else None

    @property
    def process(self) -> str | None:
        """The number under which a command that is still running can be polled."""
        return running[1] if (running := _PROCESS.search(self.text)) else None

    @property
    def cell(self) -> str | None:
        """The id under which a script that is still running can be waited for."""
        return running[1] if (running := _CELL.match(self.text)) else None


class ShellPatch(NamedTuple):
    folder: str | None


def header_of(answer: str) -> Header | None:
    return Header(found[1], found.end()) if (found := _HEADER.match(answer)) else None


def patch_in_shell(arguments: Any) -> ShellPatch | None:
    """A shell call that only runs `apply_patch`, which Codex carries out itself."""
    given = as_object(arguments)
    found = _PATCH_COMMAND.match(spelt.command(given) or "")
    if found is None:
        return None
    steps = (spelt.text(given, spelt.FOLDER), found[1] and found[1].strip("'\""))
    return ShellPatch(steps[1] if (steps[1] or "").startswith("/") else "/".join(filter(None, steps)) or None)


def interpret(tool: str, result: ToolResult) -> None:
    """Fills in what the answer of a tool says of its outcome."""
    answer = fields.words(result.output)
    if header := header_of(answer):
        result.exit_code = header.exit_code
        result.printed = (header.end, len(answer))
        result.background = header.process is not None
        result.is_error = header.text.startswith("Script failed")
    elif _REFUSAL.match(answer):
        result.refused = True
    elif tool == PATCH and (metadata := fields.mapping(as_object(answer).get("metadata"))):
        result.exit_code = fields.integer(metadata.get("exit_code"))
    elif tool in SHELLS or tool == PATCH:
        # Whatever ran has a header or comes as JSON, so bare words say why it did not.
        result.is_error = bool(answer) and not answer.startswith(("{", "Success"))
    else:
        result.is_error = _FAILURE.match(answer) is not None


def patch_of(changes: JsonObject) -> str:
    """The patch that makes these changes, for where Codex records the changes and not the patch."""
    lines = ["*** Begin Patch"]
    for path, listed in changes.items():
        change = fields.mapping(listed)
        match change.get("type"):
            case "add":
                lines.append(f"*** Add File: {path}")
                lines += (f"+{line}" for line in split_lines(fields.text(change.get("content")) or ""))
            case "delete":
                lines.append(f"*** Delete File: {path}")
            case _:
                lines.append(f"*** Update File: {path}")
                if moved_to := fields.text(change.get("move_path")):
                    lines.append(f"*** Move to: {moved_to}")
                diff = split_lines(fields.text(change.get("unified_diff")) or "")
                lines += (line for line in diff if not line.startswith("\\"))
    return "\n".join([*lines, "*** End Patch"])


def file_reports(changes: JsonObject) -> list[FileReport]:
    """The text of each file that a patch deleted, and the hunks of each that it updated."""
    reports = []
    for path, stated in changes.items():
        change = fields.mapping(stated)
        if change.get("type") == "delete":
            reports.append(FileReport(path, existed=True, before=fields.text(change.get("content"))))
        elif hunks := fields.text(change.get("unified_diff")):
            reports.append(FileReport(fields.text(change.get("move_path")) or path, existed=True, hunks=hunks))
    return reports


def mcp_name(item: JsonObject) -> str:
    return f"mcp__{fields.text(item.get('server')) or 'server'}__{fields.text(item.get('tool')) or 'tool'}"


def settle(result: ToolResult, item: JsonObject) -> ToolResult:
    """Adds the outcome that an item, Codex's own account of a piece of work, states."""
    result.refused = item.get("status") == "declined"
    if not result.refused:  # a declined command is given -1, though it never ran
        result.exit_code = fields.integer(item.get("exit_code"))
        result.is_error = result.exit_code is None and (item.get("status") == "failed" or item.get("success") is False)
    return result
