"""What Claude Code's tool results say besides their text: exit codes, refusals, and the files as they were."""

import re
from typing import Any

from followspot.adapters import fields
from followspot.adapters.claude_code.background import Background, task_in
from followspot.events import FileReport, ReadReport, ToolResult
from followspot.util.jsontext import JsonObject, objects_in

TERMINALS = frozenset({"Bash", "PowerShell"})
MONITOR = "Monitor"

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,12})(?:\s|$)")
_REFUSALS = ("The user doesn't want to", "[Request interrupted", "User rejected tool use", "Permission to use ")


class Results:
    """Completes the results of one recording from their `detail`, the object beside the text. Subagents lack it."""

    def __init__(self) -> None:
        self.background = Background()
        self._files_reported: set[tuple[str, str]] = set()

    def complete(self, result: ToolResult, tool: str | None, record: JsonObject, detail: JsonObject) -> None:
        """Fills in a result from its record. `tool` is None where the call is not in the recording."""
        if result.is_error:
            _complete_error(result, tool, record)
        elif tool in TERMINALS or (tool is None and "stdout" in detail):
            self._complete_command(result, detail)
            result.files = _changed_by_command(fields.mapping(detail.get("bashEditDiff")))
        elif task_id := _task_started(result, tool, detail):
            self.background.began(task_id, result)
        elif tool == "Read":
            result.read = _read_report(fields.mapping(detail.get("file")))
        elif tool in ("Edit", "MultiEdit", "Write"):
            result.files = self._file_reports(result.session_id, tool, detail)

    def _complete_command(self, result: ToolResult, detail: JsonObject) -> None:
        """Fills in a command's exit code. Success is never stated, so 0 is inferred where nothing speaks against it."""
        if task_id := fields.text(detail.get("backgroundTaskId")) if detail else task_in(fields.words(result.output)):
            self.background.began(task_id, result)
        elif detail.get("interrupted") is True:
            result.is_error = True
        elif not detail.get("returnCodeInterpretation"):
            result.exit_code = 0

    def _file_reports(self, session_id: str, tool: str, detail: JsonObject) -> list[FileReport]:
        path = fields.text(detail.get("filePath"))
        # Every edit repeats the whole file. After the first, it is kept only where the call does not show the change.
        is_local = tool != "Write" and not detail.get("replaceAll")
        if path is None or (is_local and (session_id, path) in self._files_reported):
            return []
        self._files_reported.add((session_id, path))
        before = fields.first_given(detail, "originalFile", "originalFileContents")
        if detail.get("type") == "create" or (detail.get("oldString") == "" and not before):
            return [FileReport(path, existed=False)]
        if isinstance(before, str):
            return [FileReport(path, existed=True, before=before)]
        # A large file's text is left out. The patch is second best, since it shows leading tabs as spaces.
        hunks = _hunks(detail.get("structuredPatch")) if detail.get("replaceAll") else None
        return [FileReport(path, existed=True, hunks=hunks)]


def detail_of(record: JsonObject) -> Any:
    return record.get("toolUseResult") or record.get("tool_use_result")


def _task_started(receipt: ToolResult, tool: str | None, detail: JsonObject) -> str | None:
    """Returns the id of a monitor, agent or workflow that goes on in the background."""
    if tool == MONITOR:
        return fields.text(detail.get("taskId")) or task_in(fields.words(receipt.output))
    is_launch = detail.get("status") == "async_launched"
    return receipt.child_id or fields.text(detail.get("taskId")) if is_launch else None


def _changed_by_command(diff: JsonObject) -> list[FileReport]:
    return [
        FileReport(path, not file.get("created"), hunks=_hunks(file.get("hunks")), deleted=file.get("deleted") is True)
        for file in objects_in(diff.get("files"))
        if (path := fields.text(file.get("filePath")))
    ]


def _hunks(patch: Any) -> str:
    text = []
    for hunk in objects_in(patch):
        numbers = (fields.count(hunk.get(name)) for name in ("oldStart", "oldLines", "newStart", "newLines"))
        text.append("@@ -{},{} +{},{} @@\n".format(*numbers) + fields.words(hunk.get("lines")) + "\n")
    return "".join(text)


def _complete_error(result: ToolResult, tool: str | None, record: JsonObject) -> None:
    words, start = fields.words(result.output), 0
    if (tool is None or tool in TERMINALS) and (stated := _EXIT_CODE.match(words)):
        # A command that is stopped may exit 0 on its way out, and has not passed for that.
        result.exit_code, start = int(stated[1]) or None, stated.end()
        result.printed = start, len(words)
    result.refused = words.startswith(_REFUSALS, start) or _was_rejected(record)


def _was_rejected(record: JsonObject) -> bool:
    if detail_of(record) == "User rejected tool use" or record.get("toolDenialKind") == "user-rejected":
        return True
    return any(
        fields.mapping(meta.get("permission_decision")).get("source") == "user_reject"
        for meta in objects_in(record.get("tool_result_meta"))
    )


def _read_report(file: JsonObject) -> ReadReport | None:
    content = file.get("content")
    if not isinstance(content, str):
        return None
    start = fields.count(file.get("startLine")) or 1
    shown, total = fields.integer(file.get("numLines")), fields.integer(file.get("totalLines"))
    return ReadReport(content, start, None if shown is None or total is None else start - 1 + shown < total)
