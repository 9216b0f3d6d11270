"""How Copilot's tools answer. A command is a "success" whatever its exit code, which a closing tag tells."""

import re
from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolCall, ToolResult
from followspot.tools.kinds import kind_of, name_of
from followspot.util.jsontext import JsonObject, as_object

_JOBS = {"view": "read", "create": "write", "str_replace": "edit", "rg": "grep"}
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_REFUSALS = ("rejected", "denied")

_TAG = re.compile(r"^<(?:exited with|shellId:|(?:detached )?command (?:with|started in)) [^\n]*", re.MULTILINE)
_SHELL_ID = re.compile(r"\b(?:shellId|sessionId|id): ([^\s>]+)")
_EXIT_CODE = re.compile(r"(?:exited|completed) with exit code (-?\d{1,12})>")
_GOES_ON = ("command started in", " is still running", " moved to background")
_HUNK = re.compile(r"^@@ -(\d{1,9})[^\n]*\n", re.MULTILINE)


def job_of(tool: str, arguments: object) -> str | None:
    """Returns `ToolCall.acts_as`. Older versions have one editor, whose `command` names the job."""
    return _JOBS.get(fields.words(as_object(arguments).get("command")) if tool == "str_replace_editor" else tool)


class Results:
    """Completes the results of one recording, and gives a command in the background its exit code when that comes."""

    def __init__(self) -> None:
        self._receipts: dict[str, ToolResult] = {}

    def complete(self, result: ToolResult, call: ToolCall, data: JsonObject) -> Iterator[ToolResult]:
        answer, error = fields.mapping(data.get("result")), fields.mapping(data.get("error"))
        result.output = error.get("message") or answer.get("content")
        result.is_error, result.refused = data.get("success") is False, error.get("code") in _REFUSALS
        name, arguments = name_of(call), as_object(call.arguments)
        diff = fields.words(answer.get("detailedContent") or answer.get("content"))
        path = fields.text(arguments.get("path"))
        if kind_of(name) == "terminal":
            result.exit_code = fields.integer(fields.mapping(data.get("shellExecution")).get("exitCode"))
            if shell_id := interpret_shell(result):
                self._receipts[shell_id] = result
        elif result.is_error:
            pass
        elif name == "read":
            result.read = _view(fields.words(result.output), diff, arguments.get("view_range"))
        elif name == "write" and path:
            result.files = [FileReport(path, existed=False)]  # `create` refuses to overwrite
        elif name == "edit" and path and (hunk := _HUNK.search(diff)):
            # Its diffs take the nothing after a file's last line end for a line.
            result.files = [FileReport(path, True, hunks=diff[hunk.start() :].rstrip("\n").removesuffix("\n ") + "\n")]
        yield result
        if name in _POLLS:
            printed, tag = _split(fields.words(result.output))
            if (shell := _SHELL_ID.search(tag)) and (code := _EXIT_CODE.search(tag)):
                yield from self._ended(shell[1], int(code[1]), printed, result.time)

    def notified(self, notice: JsonObject, time: float | None) -> Iterator[ToolResult]:
        shell, code = fields.identifier(notice.get("shellId")), fields.integer(notice.get("exitCode"))
        if shell and code is not None:
            yield from self._ended(shell, code, "", time)

    def _ended(self, shell: str, code: int, printed: str, time: float | None) -> Iterator[ToolResult]:
        if receipt := self._receipts.pop(shell, None):
            yield replace(receipt, exit_code=code, output=printed or receipt.output, time=time)


def interpret_shell(result: ToolResult) -> str | None:
    """Completes a command's result from its closing tag. Returns the shell's id if the command goes on."""
    printed, tag = _split(fields.words(result.output))
    if stated := _EXIT_CODE.search(tag):
        result.exit_code = int(stated[1]) if result.exit_code is None else result.exit_code
        result.printed = (0, len(printed))
    elif result.exit_code is None and (shell := _SHELL_ID.search(tag)) and any(words in tag for words in _GOES_ON):
        result.background = True
        return shell[1]
    elif result.exit_code is None and tag:  # it could not be started, or its shell died
        result.is_error = True
    return None


def _split(answer: str) -> tuple[str, str]:
    """Returns a command's output and the closing tag. That is the last, since a command can print one too."""
    tags = deque(_TAG.finditer(answer), maxlen=1)
    return (answer[: max(tags[0].start() - 1, 0)], tags[0][0]) if tags else (answer, "")


def _view(answer: str, diff: str, asked: object) -> ReadReport | None:
    """Reads the diff that comes with a view, since only some versions number the lines of the answer."""
    hunk = _HUNK.search(diff)
    if hunk is None:
        return ReadReport("", 1, partial=True) if answer.startswith("File too large to read") else None
    if "\ncreate file mode" in diff[: hunk.start()]:
        return ReadReport(folder=True)
    lines = [line[1:] for line in diff[hunk.end() :].split("\n") if line.startswith(" ")]
    first = max(int(hunk[1]), 1)
    last_asked = fields.count(asked[-1]) if isinstance(asked, list) and asked else 0
    partial = 0 < last_asked < first + len(lines) or "\n[Output truncated" in answer[-500:]
    return ReadReport("\n".join(lines), first, partial)
