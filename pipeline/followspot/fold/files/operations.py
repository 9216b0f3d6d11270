"""What an action does to files: read from a call's arguments, or from what the agent reports of a command."""

from followspot.events import FileReport, ToolCall
from followspot.fold.files.changes import Cell, Delete, Edit, Fragment, Hunk, Operation, Read, Write
from followspot.fold.files.patch import parse_hunks, parse_patch
from followspot.rows import Kind
from followspot.tools import arguments as spelt
from followspot.tools.kinds import FILE_KINDS, PATCH_TOOLS, WRITE_TOOLS, name_of
from followspot.util.jsontext import JsonObject, as_object, objects_in
from followspot.util.text import join_lines, split_lines

_LONGEST_PATH = 32_767  # no system has a longer one, and a file's row rides in live frames


def operations_of(kind: Kind, call: ToolCall) -> list[Operation]:
    """The call's file operations, with paths as it spelt them. Arguments of the wrong shape give none."""
    if kind not in FILE_KINDS:
        return []
    operations = _stated(kind, call)
    return [] if any(len(operation.path) > _LONGEST_PATH for operation in operations) else operations


def reported_operations(reports: list[FileReport]) -> list[Operation]:
    """The changes that the agent saw while a command ran."""
    operations: list[Operation] = []
    for report in reports:
        if len(report.path) > _LONGEST_PATH:
            continue
        hunks = parse_hunks(report.hunks or "")
        if report.deleted:
            operations.append(Delete(report.path, join_lines([line for hunk in hunks for line in hunk.old]) or None))
        elif report.existed is False:
            text = join_lines([line for hunk in hunks for line in hunk.new])
            operations.append(Write(report.path, text, by_patch=True))
        elif hunks:
            operations.append(Edit(report.path, [*hunks], by_patch=True))
    return operations


def _stated(kind: Kind, call: ToolCall) -> list[Operation]:
    name, arguments = name_of(call), as_object(call.arguments)
    if name in PATCH_TOOLS:
        return parse_patch(spelt.free_text(call.arguments, spelt.PATCH) or spelt.command(arguments) or "")
    path = spelt.text(arguments, spelt.PATH)
    if not path:
        return []
    if kind == "read":
        return [] if path.endswith(("/", "\\")) else [Read(path)]
    if name in WRITE_TOOLS:
        content = spelt.text(arguments, spelt.CONTENT)
        return [] if content is None else [Write(path, content)]
    fragments = _fragments(objects_in(arguments.get("edits")) or [arguments])
    if not fragments and (source := spelt.text(arguments, spelt.CELL_SOURCE)) is not None:
        fragments = [Cell(new=[] if arguments.get("edit_mode") == "delete" else split_lines(source))]
    return [Edit(path, fragments)] if fragments else []


def _fragments(edits: list[JsonObject]) -> list[Fragment | Hunk]:
    fragments: list[Fragment | Hunk] = []
    for edit in edits:
        old, new = spelt.text(edit, spelt.OLD_TEXT), spelt.text(edit, spelt.NEW_TEXT)
        if old is not None and new is not None:
            fragments.append(Fragment(old, new, spelt.flag(edit, spelt.REPLACE_ALL)))
    return fragments
