"""What Claude Code's tool results say besides their text: exit codes, refusals, and the files as they were."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from followspot.adapters import fields
from followspot.events import FileReport, ReadReport, ToolResult
from followspot.jsontext import JsonObject

TERMINALS = frozenset({"Bash", "PowerShell"})

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,12})(?:\s|$)")
_RECEIPT = re.compile(r"Command running in background with ID: (\w+)")
_REFUSALS = ("The user doesn't want to", "[Request interrupted", "User rejected tool use")
_NOTIFICATION = re.compile(r"<task-id>([^<]*)</task-id>.*?<summary>(.*?)</summary>", re.DOTALL)
_LATE_EXIT_CODE = re.compile(r"(?:failed with exit code|completed \(exit code) (-?\d{1,12})")


class Results:
    """Serves a whole recording, since a subagent's background command can end in its parent's records."""

    def __init__(self) -> None:
        self._in_background: dict[str, ToolResult] = {}
        self._files_reported: set[tuple[str, str]] = set()

    def complete(self, result: ToolResult, tool: str | None, record: JsonObject) -> None:
        """Fills in a result from its record. `tool` is None where the call is not in the recording."""
        detail = fields.mapping(detail_of(record))
        if result.is_error:
            words = fields.words(result.output)
            if (tool is None or tool in TERMINALS) and (stated := _EXIT_CODE.match(words)):
                result.exit_code, result.printed = int(stated[1]), (stated.end(), len(words))
            else:
                result.refused = words.startswith(_REFUSALS) or _was_rejected(record)
        elif tool in TERMINALS or (tool is None and "stdout" in detail):
            self._complete_command(result, detail)
        elif tool == "Read":
            result.read = _read_report(fields.mapping(detail.get("file")))
        elif tool in ("Edit", "Write"):
            result.files = self._file_reports(result.session_id, tool, detail)

    def notified(self, text: str, time: float | None) -> Iterator[ToolResult]:
        """The second results that the task notifications in this text stand for."""
        for notification in text.split("<task-notification>")[1:]:
            if parts := _NOTIFICATION.match(notification.lstrip()):
                yield from self.summarised(parts[1], parts[2], time)

    def summarised(self, task_id: str | None, summary: str, time: float | None) -> Iterator[ToolResult]:
        # The summary quotes the command first, so only its last such phrase counts.
        if codes := _LATE_EXIT_CODE.findall(summary):
            yield from self._ended(task_id, int(codes[-1]), summary, time)

    def polled(self, record: JsonObject, time: float | None) -> Iterator[ToolResult]:
        """BashOutput and TaskOutput tell the exit code of the command that they look at."""
        if not self._in_background:
            return
        detail = fields.mapping(detail_of(record))
        task = fields.mapping(detail.get("task")) or detail
        if (code := fields.integer(task.get("exitCode"))) is not None:
            output = fields.words([task.get("output"), task.get("stdout"), task.get("stderr")])
            yield from self._ended(fields.text(task.get("task_id") or task.get("shellId")), code, output, time)

    def _ended(self, task_id: str | None, code: int, output: str, time: float | None) -> Iterator[ToolResult]:
        if task_id and (receipt := self._in_background.pop(task_id, None)):
            output = fields.words([fields.words(receipt.output), output])
            # The receipt may since have been marked as history, which the end of its command is not.
            yield replace(receipt, exit_code=code, output=output, time=time, backfill=False)

    def _complete_command(self, result: ToolResult, detail: JsonObject) -> None:
        """Success is never stated as a number, so 0 is inferred wherever nothing speaks against it."""
        task_id = fields.text(detail.get("backgroundTaskId"))
        if not detail and (receipt := _RECEIPT.match(fields.words(result.output))):
            task_id = receipt[1]
        if task_id:
            result.background = True
            self._in_background[task_id] = result
        elif detail.get("interrupted") is True:
            result.is_error = True
        elif not detail.get("returnCodeInterpretation"):
            result.exit_code = 0

    def _file_reports(self, session_id: str, tool: str, detail: JsonObject) -> list[FileReport]:
        path, before = fields.text(detail.get("filePath")), detail.get("originalFile")
        # Every edit repeats the whole file. After the first, the session's own baseline is as good.
        if path is None or (tool == "Edit" and (session_id, path) in self._files_reported):
            return []
        self._files_reported.add((session_id, path))
        if detail.get("type") == "create" or (detail.get("oldString") == "" and not before):
            return [FileReport(path, existed=False)]
        return [FileReport(path, existed=True, before=before if isinstance(before, str) else None)]


def detail_of(record: JsonObject) -> Any:
    return record.get("toolUseResult") or record.get("tool_use_result")


def _was_rejected(record: JsonObject) -> bool:
    return detail_of(record) == "User rejected tool use" or any(
        fields.mapping(meta.get("permission_decision")).get("source") == "user_reject"
        for meta in fields.objects(record.get("tool_result_meta"))
    )


def _read_report(file: JsonObject) -> ReadReport | None:
    content = file.get("content")
    if not isinstance(content, str):
        return None
    start = fields.count(file.get("startLine")) or 1
    shown, total = fields.integer(file.get("numLines")), fields.integer(file.get("totalLines"))
    return ReadReport(content, start, None if shown is None or total is None else start - 1 + shown < total)
