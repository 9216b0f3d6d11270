"""A session's changes as one patch for `git apply`. What a patch cannot state is named in comments."""

import ntpath
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from followspot.errors import FollowspotError
from followspot.fold.entries import Action
from followspot.fold.files import diff
from followspot.fold.files.known import EditHunk, exact_lines
from followspot.fold.files.paths import identity, is_windows, relative
from followspot.fold.files.shell_changes import last_changes_by
from followspot.fold.files.versions import Versions, changed_files
from followspot.util.text import inert, split_lines
from followspot_ui.documents.whole import WholeSession, actions_of
from followspot_ui.render.diffs import changed_ranges

_NO_FILE = "/dev/null"
_QUOTED_BY_GIT = re.compile(r'[\x00-\x1f\x7f"\\]')
_REFUSED_BY_GIT = re.compile(r"\x00|(?:^|/)\.git(?:/|$)", re.IGNORECASE)
_ANYWHERE = 2
"""The line of a hunk whose place is unknown. Git searches from there; at line 1 it would not."""


class _LeftOut(Exception):
    """A file's change cannot be given, for this reason."""


def as_patch(sessions: Sequence[WholeSession]) -> str:
    """The changes of these sessions and their subagents, in the order in which they were made."""
    changers = [session for session in sessions if _has_changes(session)]
    folders = sorted({session.row.cwd for session in changers or sessions[:1] if session.row.cwd})
    if len(folders) > 1:
        hint = "name one with --session"
        raise FollowspotError(
            f"a diff is of one folder, but these sessions changed {folders[0]} and {folders[1]}; {hint}"
        )
    return patch_of(actions_of(sessions), folders[0] if folders else None)


def _has_changes(session: WholeSession) -> bool:
    return any(file.state != "read" for member in session.family() for file in member.files)


def patch_of(actions: Sequence[Action], folder: str | None) -> str:
    """The changes that these actions, oldest first, made under the folder."""
    files, by_shell = changed_files(actions), last_changes_by(actions)
    notes = []
    if folder is None and (folder := _common_folder(files)):
        notes.append(f"The session names no folder, so paths are from {inert(folder)}.")
    notes += [
        f"{_shown(change.path, folder)} was {'removed' if change.removed else 'changed'} by a shell command, "
        "which is not in this diff."
        for change, _ in by_shell.values()
    ]
    sections: list[str] = []
    unapplied: list[str] = []
    still_there: set[str] = set()
    # Git wants a name to be free before another file takes it.
    for file in sorted(files, key=lambda file: (not file.deleted, file.created)):
        change, command = by_shell.get(identity(file.path), (None, None))
        if file.created and change and change.removed and command and command.time >= file.actions[-1].time:
            continue  # a scratch file
        old = None if file.created else _name(file.origin, folder)
        new = None if file.deleted else _name(file.path, folder)
        try:
            if new in still_there:
                raise _LeftOut("it replaces a file that is left out")
            sections += _sections(file, old, new, by_shell=change is not None)
        except _LeftOut as reason:
            notes.append(f"{_shown(file.path, folder)} is left out: {reason}.")
            if old:
                still_there.add(old)
            if new:
                unapplied += _as_comments(new, file.hunks)
    return "".join([*(f"# {note}\n" for note in notes), *unapplied, *sections])


def _common_folder(files: Sequence[Versions]) -> str | None:
    paths = [path for file in files for path in (file.origin, file.path)]
    flavour = ntpath if any(map(is_windows, paths)) else posixpath
    with suppress(ValueError):  # there is no path, or they have different roots
        common: str = flavour.commonpath([flavour.dirname(path) for path in paths])
        return common if flavour.isabs(common) else None
    return None


def _name(path: str, folder: str | None) -> str | None:
    name = relative(path, folder)
    return None if name is None or _REFUSED_BY_GIT.search(name) else name


def _shown(path: str, folder: str | None) -> str:
    return inert(relative(path, folder) or path)


def _sections(file: Versions, old: str | None, new: str | None, *, by_shell: bool) -> list[str]:
    """One section from the first version to the last; or else one for each hunk, which git applies in turn."""
    if old is None and new is None:
        if file.created and file.deleted:
            return []
        raise _LeftOut("it is outside the session's folder, or in .git")
    first, last = file.first if old else "", file.last if new else ""
    if first is not None and last is not None:
        return [] if (old, first) == (new, last) else [_section(old, new, _whole_hunks(first, last))]
    if old is None or new is None:
        raise _LeftOut("the session does not show all of its text")
    if by_shell or not file.unbroken:
        raise _LeftOut("the session does not show all that happened to it")
    if not all(hunk.applies for hunk in file.hunks):
        raise _LeftOut("the session does not show the lines around every edit")
    renames = [_section(old, new, "")] if old != new else []
    return renames + [_section(new, new, _edit_hunk(hunk)) for hunk in file.hunks if hunk.old != hunk.new]


def _section(old: str | None, new: str | None, hunks: str) -> str:
    lines = [f"diff --git {_quoted(f'a/{old or new}')} {_quoted(f'b/{new or old}')}"]
    if old is None:
        lines.append("new file mode 100644")
    elif new is None:
        lines.append("deleted file mode 100644")
    elif old != new:
        lines += [f"rename from {_quoted(old)}", f"rename to {_quoted(new)}"]
    if hunks:
        lines += [f"--- {_side('a', old)}", f"+++ {_side('b', new)}"]
    return "\n".join([*lines, hunks])


def _side(prefix: str, name: str | None) -> str:
    """A file's name in a `---` or `+++` line. A tab tells where a name with spaces ends."""
    return _NO_FILE if name is None else _quoted(f"{prefix}/{name}") + "\t" * (" " in name)


def _quoted(name: str) -> str:
    escaped = _QUOTED_BY_GIT.sub(lambda found: f"\\{ord(found[0]):03o}", name)
    return name if escaped == name and name == name.strip() else f'"{escaped}"'


def _whole_hunks(first: str, last: str) -> str:
    lines = list(diff.lines(exact_lines(first), exact_lines(last)))
    hunks = []
    for part in changed_ranges([line.sign != " " for line in lines]):
        shown = lines[part.start : part.stop]
        old_start = next((line.old + 1 for line in shown if line.old is not None), 0)
        new_start = next((line.new + 1 for line in shown if line.new is not None), 0)
        hunks.append(_hunk(shown, old_start, new_start))
    return "".join(hunks)


def _edit_hunk(hunk: EditHunk) -> str:
    """An edit as a hunk. A last line that both sides share is context, or git would look only at the file's end."""
    old, new = exact_lines(hunk.old), exact_lines(hunk.new)
    context = [diff.Line(" ", old.pop(), None, None)] if old and old[-1:] == new[-1:] else []
    lines = [*diff.lines(old, new[: len(new) - len(context)]), *context]
    return _hunk(lines, hunk.line or _ANYWHERE, hunk.line or _ANYWHERE)


def _hunk(lines: Sequence[diff.Line], old_start: int, new_start: int) -> str:
    old_length, new_length = (sum(line.sign != sign for line in lines) for sign in "+-")
    body = (
        line.sign + line.text + ("" if line.text.endswith("\n") else "\n\\ No newline at end of file\n")
        for line in lines
    )
    return "".join([f"@@ -{old_start},{old_length} +{new_start},{new_length} @@\n", *body])


def _as_comments(name: str, hunks: Sequence[EditHunk]) -> Iterator[str]:
    for number, hunk in enumerate(hunks, 1):
        yield f"#\n# {_quoted(name)}, edit {number} of {len(hunks)}:\n"
        yield from (f"# {line.sign}{line.text}\n" for line in diff.lines(split_lines(hunk.old), split_lines(hunk.new)))
