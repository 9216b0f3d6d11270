"""How Gemini CLI's tools answer. A command is a "success" whatever its exit code, which only a footer tells."""

import re
from typing import Any

from followspot.adapters import fields
from followspot.events import ReadReport, ToolResult

SHELL = "run_shell_command"
READ = "read_file"

_MASKED = "<tool_output_masked>"
"""To save room, Gemini CLI later puts this around a short form of an old result, in the chat's file too."""
_OPENINGS = re.compile(r"(?:(?:<untrusted_context>|<tool_output_masked>|Output too large\. Showing .*)\n){1,4}")
_CLOSINGS = ("</untrusted_context>", "</tool_output_masked>", "Output too large. Full output available at: ")
_OUTPUT = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ", re.DOTALL)
_FOOTER_FIELDS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
"""From the last line up. Each may be missing."""
_NONE = ("(none)", "0", "null")
_CANCELLED = ("Command was automatically cancelled", "Command was cancelled", "Command cancelled")
_BACKGROUND = ("Command moved to background", "Command is running in background")
_TRUNCATED = re.compile(
    r"\s*IMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d{1,9})-(\d{1,9}) of (\d{1,9})"
    r".{0,1000}?--- FILE CONTENT \(truncated\) ---\n",
    re.DOTALL,
)
_NOT_TEXT = ("Binary content ", "Cannot display content of binary file")


def note_interruption(result: ToolResult, answer: str) -> bool:
    """Marks a command that was cut off or sent to the background, and says whether it was."""
    result.is_error |= answer.startswith(_CANCELLED)
    result.background = answer.startswith(_BACKGROUND)
    return answer.startswith(_CANCELLED + _BACKGROUND)


def interpret_shell(result: ToolResult, displayed: Any = None) -> None:
    """Completes a command's result from its footer. `displayed`, the bare output, tells a real footer from a copy."""
    answer = fields.text(result.output) or ""
    start, end = 0, len(answer)
    if opening := _OPENINGS.match(answer):
        start, end = result.printed = (opening.end(), _before_closings(answer, opening.end()))
    if note_interruption(result, answer[start:end]):
        return
    label = _OUTPUT.match(answer, start)
    start = label.end() if label else start
    bare = fields.text(displayed)
    known_end = start + len(bare) if bare and answer.startswith(bare, start) else start
    footer, end = _footer(answer, known_end, end)
    if not (label or "Process Group PGID" in footer):
        return
    result.printed = (start, start if answer[start:end] == "(empty)" else end)
    code = footer.get("Exit Code")
    if code is not None and re.fullmatch(r"-?[0-9]{1,10}", code) and (int(code) or not _was_killed(footer)):
        result.exit_code = int(code)
    elif code is not None or _was_killed(footer) or (known_end > start and answer.startswith("\nError: ", known_end)):
        result.is_error = True
    elif not result.is_error:
        result.exit_code = 0  # newer versions leave a zero out


def _before_closings(answer: str, floor: int) -> int:
    end = len(answer)
    for _ in _CLOSINGS:
        line = answer.rfind("\n", floor, end)
        if line < 0 or not answer.startswith(_CLOSINGS, line + 1):
            break
        end = line - 1 if answer.endswith("\n", floor, line) else line
    return end


def _was_killed(footer: dict[str, str]) -> bool:
    return footer.get("Signal", "0") not in _NONE


def _footer(answer: str, floor: int, end: int) -> tuple[dict[str, str], int]:
    """The fields of the footer that lies between two places in the answer, and where it starts."""
    footer = {}
    for name in _FOOTER_FIELDS:
        line = answer.rfind("\n", floor, end)
        if line >= 0 and answer.startswith(f"\n{name}: ", line):
            footer[name], end = answer[line + len(name) + 3 : end], line
    return footer, end - len("\nError: (none)") if answer.endswith("\nError: (none)", floor, end) else end


def read_report(answer: Any) -> ReadReport | None:
    """What a read returned. The text comes bare, so none of it is a line number or an error, whatever its looks."""
    if not isinstance(answer, str) or answer.startswith(_NOT_TEXT):
        return None
    if answer.startswith(_MASKED):
        return ReadReport("", 1, partial=True)
    if preamble := _TRUNCATED.match(answer):
        first, last, total = map(int, preamble.groups())
        return ReadReport(answer[preamble.end() :], first, partial=last < total or first == 1)
    return ReadReport(answer, 1, partial=False)
