"""An action in full. Only counts are worked out when events come; the rest waits until someone looks."""

from dataclasses import dataclass
from typing import Any

import msgspec

from followspot.events import FileReport
from followspot.fold.entries import Action, Comparison
from followspot.fold.files.baselines import pieces_of
from followspot.fold.files.changes import Delete, Edit, Fragment, Hunk, Operation, Read, Write
from followspot.fold.files.history import operations_in, reports_of
from followspot.fold.files.paths import identity, resolve
from followspot.fold.files.reads import excerpt_of
from followspot.rows import Diff, Raw, ReadView
from followspot.util.jsontext import as_text
from followspot.util.text import split_lines


@dataclass(slots=True)
class FileDiff:
    summary: Diff
    hunks: list[Hunk]
    """The old and new lines to compare: a whole file as one hunk, or a hunk for each fragment."""


def detail_of(action: Action) -> dict[str, Any]:
    """The public `action` object: the row, the raw texts, and the diffs or the read."""
    detail: dict[str, Any] = msgspec.to_builtins(action.row)
    detail["raw"] = raw_of(action)
    if action.progress is not None:
        detail["progress"] = action.progress
    if action.row is not None and (action.row.kind == "edit" or (action.row.kind == "terminal" and action.touches)):
        detail["diffs"] = [file_diff.summary for file_diff in diffs_of(action)]
    if read := read_of(action):
        detail["read"] = read
    return detail


def raw_of(action: Action) -> Raw:
    arguments = action.call.arguments if action.call else None
    output = action.result.output if action.result else None
    return Raw(None if arguments is None else as_text(arguments), None if output is None else as_text(output))


def read_of(action: Action) -> ReadView | None:
    if not (action.row and action.call and action.result and action.row.status == "ok"):
        return None
    match operations_in(action):
        case [Read()] if excerpt := excerpt_of(action.call, action.result):
            return ReadView(action.touches[0].path, excerpt.start_line, split_lines(excerpt.text))
    return None


def diffs_of(action: Action) -> list[FileDiff]:
    diffs, reports = [], reports_of(action)
    for operation, touch in zip(operations_in(action), action.touches, strict=False):
        if (comparison := touch.comparison) is None:
            continue
        moved_from = operation.moved_from if isinstance(operation, Edit) else None
        summary = Diff(
            path=touch.path,
            basis=comparison.basis,
            added=comparison.added,
            removed=comparison.removed,
            partial=comparison.partial,
            approximate=comparison.approximate,
            moved_from=moved_from and resolve(moved_from, action.cwd),
            deleted=isinstance(operation, Delete),
        )
        diffs.append(FileDiff(summary, _hunks(operation, comparison, reports.get(identity(touch.path)))))
    return diffs


def _hunks(operation: Operation, comparison: Comparison, report: FileReport | None) -> list[Hunk]:
    if isinstance(operation, Edit) and comparison.before is None:
        line = comparison.line
        return [
            Hunk(*piece.sides(), old_line=line, new_line=line) if isinstance(piece, Fragment) else piece
            for piece in pieces_of(operation, report)
        ]
    before = comparison.before or ""
    after = operation.text if isinstance(operation, Write) else ""
    if isinstance(operation, Edit):
        after = operation.applied(before)[0]
    return [Hunk(split_lines(before), split_lines(after), old_line=1, new_line=1)]
