"""Derives an action's status from the tool's result, never from what the model says."""

from typing import Any

from msgspec import Struct

from followspot.events import ToolResult
from followspot.rows import Kind, Status
from followspot.tools import arguments as spelt
from followspot.util.jsontext import as_object, as_text

_EXIT_CODE = ("exit_code", "exitCode", "exit")
_ERROR_OPENINGS = ("Error:", "Unknown tool")


class Outcome(Struct, frozen=True):
    """How a tool call ended."""

    status: Status
    exit_code: int | None = None
    error: str | None = None


_DONE = Outcome("ok")


def outcome_of(kind: Kind, result: ToolResult) -> Outcome:
    code = exit_code_of(kind, result)
    if code is None:
        goes_on = kind == "terminal" and result.background and not result.refused
        error = None if goes_on else _error_in(result)
        return _DONE if error is None else Outcome("error", error=error)
    if kind == "terminal":
        return Outcome("failed" if code else "ok", code)
    if code:
        return Outcome("error", error=_error_in(result) or readable(result.output).strip() or f"exit code {code}")
    return _DONE


def flagged_outcome(result: ToolResult) -> Outcome:
    """The outcome by a result's flags alone, for one whose output could not be interpreted."""
    return Outcome("error") if result.is_error or result.exit_code else _DONE


def exit_code_of(kind: Kind, result: ToolResult) -> int | None:
    if result.exit_code is not None or kind != "terminal":
        return result.exit_code
    answer = as_object(result.output)
    code = spelt.number(answer, _EXIT_CODE)
    return spelt.number(as_object(answer.get("metadata")), _EXIT_CODE) if code is None else code


def readable(output: Any) -> str:
    """A result's output as text. Content blocks that are not text are only named."""
    if isinstance(output, list) and output and all(_is_block(item) for item in output):
        return "\n".join(spelt.text(block, ("text",)) or f"[{block['type']}]" for block in output)
    return "" if output is None else as_text(output)


def printed_by(result: ToolResult) -> str:
    """What a command printed, without the tool's header and footer."""
    if result.printed is not None:
        return readable(result.output)[slice(*result.printed)]
    wrapped = spelt.text(as_object(result.output), ("output",)) if result.exit_code is None else None
    return readable(result.output) if wrapped is None else wrapped


def _is_block(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("type"), str) and ("text" in item or "image" in item["type"])


def _error_in(result: ToolResult) -> str | None:
    flagged = result.is_error or result.refused
    if result.read is not None and not flagged:
        return None  # the output is a file's text, which may well begin with "Error:"
    words = readable(result.output)
    if stated := as_object(result.output if isinstance(result.output, dict) else words).get("error"):
        return spelt.text(as_object(stated), ("message",)) or as_text(stated)
    if flagged or words[:200].lstrip().startswith(_ERROR_OPENINGS):
        words = words[slice(*result.printed)].strip() or words if result.printed else words
        return words.strip().removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return None
