"""Parses the two patch syntaxes: `*** Begin Patch` envelopes and unified diffs."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from followspot.fold.files.changes import Delete, Edit, Hunk, MoveAway, Operation, Write
from followspot.util.text import join_lines, split_lines

_ENVELOPE = re.compile(r"(?m)(?:^|\A[ \t]++|['\"])\*\*\* Begin Patch[ \t\r]*$")
_SECTION = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_RANGES = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)")
_GIT_HEADER = re.compile(r'diff --git ("?a/.+?) ("?b/.+)')
_NO_FILE = "/dev/null"


@dataclass(slots=True)
class _Section:
    """What a patch says about one file."""

    verb: Literal["add", "update", "delete"]
    path: str
    moved_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)


def parse_patch(text: str) -> list[Operation]:
    """What a patch does, a file at a time. Text that is no patch does nothing."""
    envelope = _ENVELOPE.search(text)
    lines = deque(split_lines(text[envelope.end() :] if envelope else text))
    sections = _envelope_sections(lines) if envelope else _unified_sections(lines)
    return _operations([section for section in sections if section.path])


def parse_hunks(text: str) -> list[Hunk]:
    """The hunks of one file's unified diff, which need not have a header."""
    lines, hunks = deque(split_lines(text)), []
    while lines:
        if (line := lines.popleft()).startswith("@@"):
            hunks.append(_unified_hunk(line, lines))
    return hunks


def _operations(sections: list[_Section]) -> list[Operation]:
    operations: list[Operation] = []
    latest: dict[str, int] = {}
    for section in sections:
        path = section.path
        earlier = operations[latest[path]] if path in latest else None
        if section.verb == "add":
            text = join_lines([line for hunk in section.hunks for line in hunk.new])
            if isinstance(earlier, Delete):  # deleting a file and adding it again is how a patch rewrites one
                operations[latest[path]] = Write(path, text, by_patch=True, existed=True)
                continue
            operations.append(Write(path, text, by_patch=True))
        elif section.verb == "delete":
            operations.append(Delete(path, join_lines([line for hunk in section.hunks for line in hunk.old]) or None))
        elif section.moved_to and section.moved_to != path:
            operations += [MoveAway(path), Edit(section.moved_to, [*section.hunks], True, moved_from=path)]
        elif isinstance(earlier, Edit):
            earlier.pieces += section.hunks
            continue
        else:
            operations.append(Edit(path, [*section.hunks], by_patch=True))
        latest.pop(path, None)
        latest[operations[-1].path] = len(operations) - 1
    return operations


def _add_line(hunk: Hunk, line: str) -> None:
    sign = line[:1]
    content = line[1:] if sign in " +-" else line  # models often drop the space before a line of context
    if sign != "+":
        hunk.old.append(content)
    if sign != "-":
        hunk.new.append(content)


def _envelope_sections(lines: deque[str]) -> list[_Section]:
    sections: list[_Section] = []
    for line in lines:
        if line.startswith("*** End Patch"):
            break
        if header := _SECTION.match(line):
            verb: Literal["add", "update", "delete"] = (
                "add" if header[1] == "Add" else "delete" if header[1] == "Delete" else "update"
            )
            sections.append(_Section(verb, header[2].strip()))
        elif not sections or line.startswith("*** End of File"):
            continue
        elif line.startswith("*** Move to: "):
            sections[-1].moved_to = line.removeprefix("*** Move to: ").strip()
        elif line.startswith("@@"):
            sections[-1].hunks.append(_open_hunk(line))
        elif line or sections[-1].verb == "update":
            if not sections[-1].hunks:
                sections[-1].hunks.append(Hunk())
            _add_line(sections[-1].hunks[-1], line)
    for section in sections:
        section.hunks = [hunk for hunk in section.hunks if hunk.old or hunk.new]
    return sections


def _open_hunk(header: str) -> Hunk:
    if ranges := _RANGES.match(header):
        return Hunk(heading=ranges[5].strip(), old_line=int(ranges[1]), new_line=int(ranges[3]))
    return Hunk(heading=header.strip("@ \t"))


def _unified_sections(lines: deque[str]) -> list[_Section]:
    sections: list[_Section] = []
    announced = False  # the last section came from a `diff --git` line, and its ---/+++ lines may still follow
    while lines:
        line = lines.popleft()
        if header := _GIT_HEADER.fullmatch(line):
            sections.append(_section_between(header[1], header[2]))
            announced = True
        elif line.startswith("--- ") and lines and lines[0].startswith("+++ "):
            if announced:
                sections.pop()
            sections.append(_section_between(line[4:], lines.popleft()[4:]))
            announced = False
        elif announced and line.startswith(("new file mode", "deleted file mode")):
            sections[-1].verb = "add" if line.startswith("new") else "delete"
        elif sections and line.startswith("@@"):
            sections[-1].hunks.append(_unified_hunk(line, lines))
    return sections


def _section_between(old_name: str, new_name: str) -> _Section:
    old, new = _file_name(old_name), _file_name(new_name)
    from_git = (old == _NO_FILE or old.startswith("a/")) and (new == _NO_FILE or new.startswith("b/"))
    if from_git:
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    if old == _NO_FILE:
        return _Section("add", new)
    if new == _NO_FILE:
        return _Section("delete", old)
    # Outside git, two names are a file and its backup (`x.orig`, `x`) rather than a move.
    return _Section("update", old, moved_to=new) if from_git else _Section("update", new)


def _file_name(header: str) -> str:
    name = header.partition("\t")[0].strip()
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    try:  # git writes unusual bytes as octal escapes, inside quotes
        return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return name


def _unified_hunk(header: str, lines: deque[str]) -> Hunk:
    """Takes one hunk's lines. Its stated lengths tell a removed `-- comment` from the next file's header."""
    hunk, ranges = _open_hunk(header), _RANGES.match(header)
    old_length, new_length = (int(ranges[2] or 1), int(ranges[4] or 1)) if ranges else (0, 0)
    while lines and lines[0][:1] in " +-\\":
        line = lines[0]
        expected = len(hunk.old) < old_length or len(hunk.new) < new_length
        # Models miscount, so past the stated lengths the hunk goes on for as long as it looks like one.
        if not expected and (line.startswith("--- ") or line == "-- " or (ranges and not line)):
            break
        if line.startswith("--- ") and len(lines) > 2 and lines[1].startswith("+++ ") and lines[2].startswith("@@"):
            closes_hunk = (len(hunk.old) + 1, len(hunk.new) + 1) == (old_length, new_length)
            if not closes_hunk:
                break
        lines.popleft()
        if not line.startswith("\\"):
            _add_line(hunk, line)
    return hunk
