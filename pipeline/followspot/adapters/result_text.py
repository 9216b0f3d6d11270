"""Calls and results in formats that seldom have a field for an exit code or an error, so the tool's words must tell.

Such formats carry the work of many agents, so the habits of each are tried in turn.
"""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from followspot.adapters import fields
from followspot.adapters.base import Stamp
from followspot.adapters.call_ids import CallIds
from followspot.adapters.claude_code import background, results
from followspot.adapters.codex import tools as codex_tools
from followspot.adapters.gemini import tools as gemini_tools
from followspot.events import Event, ReadReport, ToolCall, ToolResult
from followspot.tools.kinds import kind_of, name_of
from followspot.util.jsontext import as_object
from followspot.util.text import join_lines, split_lines

_CODE = r"(-?[0-9]{1,10})"
_MINI_SWE_AGENT = re.compile(
    rf"\s*(?:<exception>.*?</exception>\s*)?<returncode>{_CODE}</returncode>\s*(<output>\n?)?", re.DOTALL
)
_OPENHANDS = re.compile(rf"\[(?:Command finished|The command completed) with exit code {_CODE}\.?[^\n]*\]")
_OPENHANDS_NOTE = re.compile(r"\[(?:Command finished|The command|Current working directory|Python interpreter)\b.*\]")
_CLAUDE_CODE = re.compile(rf"(?:\[ERROR\] |Error: )?Exit code {_CODE}(?:\n|$)")
_ERROR_OPENINGS = ("[ERROR]", "<tool_use_error>")
_ERROR_ENDING = "[error] tool reported failure"
_TIMEOUT = re.compile(r"The (?:last )?command .{0,2000}?(?:was cancelled because it took more|timed out)", re.DOTALL)

_EDITORS = frozenset({"str_replace_editor", "str_replace_based_edit_tool", "file_editor"})
_EDITOR_JOBS = {"view": "read", "create": "write", "str_replace": "edit", "insert": "edit", "undo_edit": "edit"}
_FILE_ERROR = re.compile(
    r"ERROR:|Ran into |Invalid `|Parameter `|No replacement was performed|File already exists|The path "
    r"|\[An error occurred|Your proposed edit has introduced|apply_patch verification failed"
)
_FILE_VIEW = re.compile(r"Here's the result of running `cat -n` on [^\n]*\n")
_FOLDER_VIEW = "Here's the files and directories"
_NUMBERED = re.compile(r" *([0-9]{1,9})\t(.*)", re.DOTALL)


class StatedActions:
    """The calls and results of one session."""

    def __init__(self) -> None:
        self._ids = CallIds()
        self._calls: dict[str, ToolCall] = {}

    def call(self, given_id: str, place: Hashable, tool: Any, arguments: Any, stamp: Stamp) -> ToolCall:
        """Takes a call. An id that was used at another place in the recording is made unique."""
        call_id = self._ids.for_call(given_id, place)
        call = ToolCall(call_id=call_id, tool=fields.text(tool) or "unknown", arguments=arguments, **stamp)
        if call.tool in _EDITORS:
            call.acts_as = _EDITOR_JOBS.get(fields.words(as_object(arguments).get("command")))
        self._calls[call_id] = call
        return call

    def result(self, result: ToolResult, error_flag: Any) -> Iterator[Event]:
        """Takes a result under the id that the recording gives it. The flag is None where there is none."""
        result.call_id = self._ids.for_result(result.call_id)
        call = self._calls.get(result.call_id)
        if call is None:
            return
        kind, answer = kind_of(name_of(call)), fields.words(result.output)
        result.is_error = error_flag is True or answer.startswith(_ERROR_OPENINGS) or answer.endswith(_ERROR_ENDING)
        if kind == "terminal":
            recorded = result.exit_code
            _interpret_command(call.tool, answer, error_flag, result)
            if recorded is not None:  # a field outranks words, which the command may have printed itself
                result.exit_code = recorded
        elif kind == "edit" or call.tool in _EDITORS:
            result.is_error |= _FILE_ERROR.match(answer) is not None
            result.read = _view(answer, call) if kind == "read" else None
        yield result


def _interpret_command(tool: str, answer: str, error_flag: Any, result: ToolResult) -> None:
    if found := _MINI_SWE_AGENT.match(answer):
        result.exit_code = int(found[1])
        if found[2] and answer.rstrip().endswith("</output>") and "<exception>" not in found[0]:
            result.printed = (found.end(), answer.rindex("</output>"))
    elif (code := fields.integer(as_object(answer).get("returncode"))) is not None:
        result.exit_code = code
    elif tool in results.TERMINALS:
        _interpret_claude_code(answer, error_flag, result)
    elif tool == gemini_tools.SHELL:
        gemini_tools.interpret_shell(result)
    elif tool in codex_tools.SHELLS and codex_tools.header_of(answer):
        codex_tools.interpret(tool, result)
    elif _TIMEOUT.match(answer):
        result.is_error = True
    else:
        _read_openhands_footer(answer, result)


def _interpret_claude_code(answer: str, error_flag: Any, result: ToolResult) -> None:
    """Completes a result of Claude Code's. It states no 0, but clears the flag on success and in the background."""
    if error_flag is False:
        result.background = background.task_in(answer) is not None
        result.exit_code = None if result.background else 0
    elif found := _CLAUDE_CODE.match(answer):
        result.exit_code, result.printed = int(found[1]), (found.end(), len(answer))


def _read_openhands_footer(answer: str, result: ToolResult) -> None:
    """Reads the notes in brackets that follow the output. The last to state a code is OpenHands' own."""
    end, code = len(answer.rstrip()), None
    for _ in range(4):
        start = answer.rfind("\n", 0, end) + 1
        if not _OPENHANDS_NOTE.fullmatch(answer, start, end):
            break
        if code is None and (found := _OPENHANDS.fullmatch(answer, start, end)):
            code = int(found[1])
        end = max(start - 1, 0)
    if code is not None:
        result.exit_code, result.printed = code, (0, end)


def _view(answer: str, call: ToolCall) -> ReadReport | None:
    if answer.startswith(_FOLDER_VIEW):
        return ReadReport(folder=True)
    heading = _FILE_VIEW.match(answer)
    if heading is None:
        return None
    lines = [found for line in split_lines(answer[heading.end() :]) if (found := _NUMBERED.fullmatch(line))]
    bare = [line[2] for line in lines]
    if bare and not bare[-1]:
        bare.pop()  # the nothing after the last line end has a number too
    asked = as_object(call.arguments).get("view_range")
    partial = "<response clipped>" in answer or (isinstance(asked, list) and asked[-1:] != [-1])
    return ReadReport(join_lines(bare), int(lines[0][1]) if lines else 1, partial)
