"""How Pi's tools answer. A command that fails is an error whose last line has the code, and any other exited 0."""

import re

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolCall, ToolResult
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, as_object

_SHELLS = ("bash", "powershell")

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,12})")
_NO_OUTPUT = "(no output)"
_GOES_ON = re.compile(r"\[(?:Showing lines \d|\d+ more lines in file)[^\n]*\]")
_NOT_TEXT = re.compile(r"Read image file \[|\[Line \d+ is [^\n]*, exceeds ")


def complete(result: ToolResult, call: ToolCall, details: JsonObject) -> None:
    answer, arguments = fields.words(result.output), as_object(call.arguments)
    if call.tool in _SHELLS:
        _command(result, answer)
    elif call.tool == "read" and not result.is_error:
        result.read = _read(answer, result.output is None, spelt.number(arguments, spelt.FIRST_LINE))
    elif (path := spelt.text(arguments, spelt.PATH)) and (patch := fields.text(details.get("patch"))):
        result.files = [FileReport(path, existed=True, hunks="@@" + patch.partition("\n@@")[2])]


def _command(result: ToolResult, answer: str) -> None:
    printed, _, status = answer.rpartition("\n\n")
    if not result.is_error:
        result.exit_code, printed = 0, answer
    elif stated := _EXIT_CODE.fullmatch(status):
        result.exit_code = int(stated[1])
    else:
        return
    result.printed = (0, 0 if printed == _NO_OUTPUT else len(printed))


def _read(answer: str, is_missing: bool, first_line: int | None) -> ReadReport:
    if is_missing or _NOT_TEXT.match(answer):
        return ReadReport("", 1, partial=True)
    text, _, footer = answer.rpartition("\n\n")
    partial = _GOES_ON.fullmatch(footer) is not None
    return ReadReport(text + "\n" if partial else answer, max(first_line or 1, 1), partial)
