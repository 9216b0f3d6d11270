"""What OpenCode's tool results say besides their text: exit codes, refusals, reads and changed files."""

import re
from typing import Any

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolResult
from followspot.tools.kinds import kind_of
from followspot.util.jsontext import JsonObject, objects_in
from followspot.util.text import join_lines, split_lines

_CUT_OFF = re.compile(r"<(?:shell|bash)_metadata>[^<]*(?:terminated command|aborted)")
_REFUSALS = (
    "The user rejected permission",
    "The user dismissed",
    "The user has specified a rule",
    "Permission denied: ",
)
_READ = re.compile(r"Read (?:(directory) .*|file .*, (?:0 lines|lines (\d{1,9})-\d+))(?:\n|$)")
_NUMBERED = re.compile(r"^\d+: ?(.*)", re.MULTILINE)
_WRITTEN = re.compile(r"(Created|Wrote) file successfully: (.+)")


def complete(result: ToolResult, tool: str, state: JsonObject) -> None:
    """Fills in a result. The status says "completed" for a failed command, a timeout and a tool that does not exist."""
    metadata, kind = fields.mapping(state.get("metadata")), kind_of(tool)
    if kind == "subtask":
        result.child_id = fields.text(fields.first_given(metadata, "sessionId", "sessionID"))
    if state.get("status") == "error":
        error = fields.mapping(state.get("error"))
        result.output, result.is_error = error.get("message") or state.get("error"), True
        is_refusal = fields.words(result.output).removeprefix("Error: ").startswith(_REFUSALS)
        result.refused = is_refusal or error.get("type") == "permission.rejected"
        return
    blocks = objects_in(state.get("content"))
    result.output, result.exit_code = fields.words(blocks) or state.get("output"), fields.integer(metadata.get("exit"))
    answer = fields.words(result.output)
    result.background = metadata.get("status") == "running" or metadata.get("background") is True
    result.is_error = tool == "invalid" or metadata.get("error") is True
    if kind == "terminal":
        result.is_error = result.exit_code is None and (was_cut_off(metadata) or bool(_CUT_OFF.search(answer)))
        if len(blocks) > 1 and not result.is_error:  # the others are remarks to the model
            result.printed = (0, len(fields.words(blocks[:1])))
    elif kind == "read":
        result.read = _displayed(fields.mapping(metadata.get("display"))) or _headed(answer, metadata)
    elif kind == "edit":
        result.files = _files(metadata, answer, fields.mapping(state.get("input")))


def was_cut_off(metadata: JsonObject) -> bool:
    return bool(metadata.get("timeout") or metadata.get("signal"))


def _displayed(display: JsonObject) -> ReadReport | None:
    if display.get("type") != "file" or not isinstance(text := display.get("text"), str):
        return None
    last, total = fields.count(display.get("lineEnd")), fields.count(display.get("totalLines"))
    # The lines are joined, not ended, so a blank last line would be lost without one more line end.
    return ReadReport(text + "\n" if text or last else "", fields.count(display.get("lineStart")) or 1, last < total)


def _headed(answer: str, metadata: JsonObject) -> ReadReport | None:
    """Reads a file's text from OpenCode 2's answer, which has a heading and numbered lines."""
    heading = _READ.match(answer)
    if heading is None:
        return None
    if heading[1]:
        return ReadReport(folder=True)
    lines = _NUMBERED.findall(answer, heading.end())
    return ReadReport(join_lines(lines), int(heading[2] or 1), metadata.get("truncated") is True)


def _files(metadata: JsonObject, answer: str, arguments: JsonObject) -> list[FileReport]:
    if isinstance(existed := metadata.get("exists"), bool) and (path := fields.text(metadata.get("filepath"))):
        return [FileReport(path, existed)]
    if written := _WRITTEN.match(answer):
        return [FileReport(written[2], existed=written[1] == "Wrote")]
    files = objects_in(metadata.get("files")) or objects_in([metadata.get("filediff")])
    named = ((fields.text(file.get("filePath") or file.get("file")), file) for file in files)
    return [_changed(path, file, arguments.get("replaceAll") is True) for path, file in named if path]


def _changed(path: str, file: JsonObject, replaces_all: bool) -> FileReport:
    change, before = file.get("type") or file.get("status"), fields.text(file.get("before"))
    if change in ("add", "added") or file.get("before") == "":
        return FileReport(path)
    hunks = _hunks(file.get("patch"))
    if change not in ("delete", "deleted"):
        # OpenCode 1, which gives no `status`, strips its patches of indentation, so they are a last resort.
        is_useful = before is None and ("status" in file or replaces_all)
        return FileReport(path, existed=True, before=before, hunks=hunks if is_useful else None)
    removed = [line[1:] for line in split_lines(hunks or "") if line.startswith("-")]
    return FileReport(path, existed=True, before=before or join_lines(removed))


def _hunks(patch: Any) -> str | None:
    _, first, rest = fields.words(patch).partition("\n@@")
    return first[1:] + rest or None
