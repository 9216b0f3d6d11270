"""Claude Code's background commands, monitors and agents. The call gets a receipt, and the outcome comes later."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from followspot.adapters import fields
from followspot.events import ToolResult
from followspot.util.jsontext import JsonObject

NOTIFICATIONS = ("<task-notification>", "<bash-notification>")

_RECEIPT = re.compile(
    r"^(?:Command [^\n]{0,120}?background[^\n]{0,40}?\bID:|Monitor started \(task) (\w+)", re.MULTILINE
)
_NOTIFICATION = re.compile("|".join(NOTIFICATIONS))
_TASK_ID = re.compile(r"<(?:task|shell)[-_]id>([^<]*)<")
_STATUS = re.compile(r"<status>(\w+)<")
_SUMMARY = re.compile(r"<summary>((?:(?!<summary>).){0,10000}?)</summary>", re.DOTALL)
_SUMMARISED_CODE = re.compile(r"(?:failed with exit code|\(exit code|\(exit) (-?\d{1,12})")
_POLLED_CODE = re.compile(r"<exit_code>(-?\d{1,12})</exit_code>")


def task_in(receipt: str) -> str | None:
    """Returns the task's id in a receipt. Its wording depends on who sent the command to the background."""
    found = _RECEIPT.search(receipt)
    return found[1] if found else None


class _Ending(NamedTuple):
    code: int | None
    """None for a failure that states no code."""
    output: str


class Background:
    """Pairs receipts with outcomes over a whole recording: a subagent's command can end in its parent's records."""

    def __init__(self) -> None:
        self._receipts: dict[str, ToolResult] = {}
        self._summaries: dict[str, _Ending] = {}

    def began(self, task_id: str, receipt: ToolResult) -> None:
        receipt.background = True
        if ending := self._summaries.get(task_id):  # a quick command is over before its receipt is written
            _settle(receipt, *ending)
        else:
            self._receipts[task_id] = receipt

    def notified(self, text: str, time: float | None) -> Iterator[ToolResult]:
        """The second results that the notifications in this text stand for."""
        for notification in _NOTIFICATION.split(text)[1:]:
            if (task := _TASK_ID.match(notification.lstrip())) and (summary := _SUMMARY.search(notification)):
                status = _STATUS.search(notification, 0, summary.start())
                yield from self.summarised(task[1], status and status[1], summary[1], time)

    def summarised(self, task_id: str | None, status: object, summary: str, time: float | None) -> Iterator[ToolResult]:
        # The summary quotes the command first, and what is inside the quotes is no outcome.
        stated = _SUMMARISED_CODE.search(summary.rpartition('"')[2])
        if task_id and (stated or status == "failed"):
            ending = self._summaries[task_id] = _Ending(int(stated[1]) if stated else None, summary)
            yield from self._ended(task_id, *ending, time)

    def polled(self, poll: ToolResult, detail: JsonObject) -> Iterator[ToolResult]:
        """Reads the exit code of the command that a BashOutput or TaskOutput call looks at."""
        task = (fields.mapping(detail.get("task")) or detail) if detail else _as_tagged(fields.words(poll.output))
        task_id, code = fields.text(task.get("task_id") or task.get("shellId")), fields.integer(task.get("exitCode"))
        if task_id and code is not None:
            output = fields.words([task.get("output"), task.get("stdout"), task.get("stderr")])
            yield from self._ended(task_id, code, output, poll.time)

    def _ended(self, task_id: str, code: int | None, output: str, time: float | None) -> Iterator[ToolResult]:
        if receipt := self._receipts.pop(task_id, None):
            # The receipt may since have been marked as history, which the end of its command is not.
            second = replace(receipt, time=time, backfill=False)
            _settle(second, code, output)
            yield second


def _as_tagged(answer: str) -> JsonObject:
    """What a poll's detail would hold, from the tags in its text."""
    header, _, output = answer.removesuffix("\n</output>").partition("<output>\n")
    task_id, code = _TASK_ID.search(header), _POLLED_CODE.search(header)
    return {"task_id": task_id[1], "exitCode": code[1], "output": output} if task_id and code else {}


def _settle(result: ToolResult, code: int | None, output: str) -> None:
    receipt = fields.words(result.output)
    result.exit_code, result.output = code, fields.words([receipt, output])
    if code is None:
        result.is_error, result.background = True, False
        result.printed = (len(result.output) - len(output), len(result.output))
