"""How Qwen Code's tools answer. A result's `display` is what the person was shown, and may be missing."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolCall, ToolResult
from followspot.util.jsontext import JsonObject

_OUTPUT = re.compile(r"Command: .*?\nDirectory: [^\n]*\nOutput: ", re.DOTALL)
_FOOTER = re.compile(r"\nExit Code: (-?\d{1,12}|\(none\))\nSignal: ")
_RECEIPT = re.compile(r"(?:Background shell|Foreground command .{0,10000}? promoted).{0,40}?\b(bg_\w+)", re.DOTALL)
_PART = re.compile(r"Showing lines (\d{1,9})-(\d{1,9}) of (?:at least )?(\d{1,9}) total lines\.\n\n---\n\n")
_NO_TEXT = re.compile(r"\[File .{1,4096} unchanged since last read|Unchanged: |Read lines \d|Cannot display content")
_EMPTY = "(read_file completed with no output)"
_NOTIFIED = re.compile(r"<(task-id|status|exit-code)>([^<]{1,200})<")


class Results:
    """Completes the results of one recording, and gives work in the background its outcome when that comes."""

    def __init__(self) -> None:
        self._receipts: dict[str, ToolResult] = {}

    def complete(self, result: ToolResult, call: ToolCall, display: JsonObject) -> ToolResult:
        answer = fields.words(result.output)
        if call.tool == "run_shell_command":
            if not result.is_error and (receipt := _RECEIPT.match(answer)):
                result.background, self._receipts[receipt[1]] = True, result
            else:
                _command(result, answer, fields.integer(display.get("exitCode")))
        elif display.get("type") == "task_execution":
            result.is_error |= display.get("status") == "failed"
            if display.get("status") == "background":
                result.background, self._receipts[agent_id(display, call.call_id)] = True, result
        elif result.is_error or result.refused:
            pass
        elif call.tool == "read_file":
            result.read = _read(answer)
        elif (path := fields.text(display.get("filePath"))) and not display.get("truncatedForSession"):
            is_new, before = answer.startswith(("Successfully created", "Created new")), display.get("originalContent")
            result.files = [FileReport(path, not is_new, before if isinstance(before, str) and not is_new else None)]
        return result

    def notified(self, text: str, time: float | None) -> Iterator[ToolResult]:
        for notification in text.split("<task-notification>")[1:]:
            stated = dict(reversed(_NOTIFIED.findall(notification)))
            code, failed = fields.integer(stated.get("exit-code")), stated.get("status") == "failed"
            if (code is not None or failed) and (receipt := self._receipts.pop(stated.get("task-id", ""), None)):
                yield replace(receipt, exit_code=code, is_error=failed, background=code is not None, time=time)


def agent_id(display: JsonObject, call_id: str) -> str:
    """Returns the id that Qwen Code gives to the subagent of a call."""
    return f"{display.get('subagentName')}-{call_id}"


def _command(result: ToolResult, answer: str, recorded_code: int | None) -> None:
    footer = _FOOTER.match(answer, max(answer.rfind("\nExit Code: "), 0))
    result.exit_code = fields.integer(footer[1]) if footer and recorded_code is None else recorded_code
    if footer:
        start = label.end() if (label := _OUTPUT.match(answer, 0, footer.start())) else 0
        end = max(answer.rfind("\nError: ", 0, footer.start()), start)
        result.printed = (start, start if answer[start:end] == "(empty)" else end)
        result.is_error |= result.exit_code is None  # a signal ended it
    elif result.exit_code is None and not (result.is_error or result.refused):
        result.output = {"output": answer}  # or a command that prints "Error:" would be taken for one


def _read(answer: str) -> ReadReport:
    if part := _PART.match(answer):
        first, last, total = map(int, part.groups())
        return ReadReport(answer[part.end() :], first, partial=last < total or first == 1)
    if _NO_TEXT.match(answer):
        return ReadReport("", 1, partial=True)
    return ReadReport("" if answer == _EMPTY else answer, 1, partial=False)
