"""What a whole session did to its files: each one's first version against its last."""

from followspot.fold.files import diff
from followspot.fold.files.changes import Hunk
from followspot.fold.files.versions import Versions
from followspot.rows import FileRow
from followspot.util.text import split_lines
from followspot_ui.render.bodies import Body
from followspot_ui.render.diffs import DiffSheet, unified

_HISTORY_ROWS = 200


def file_body(path: str, versions: Versions, *, side_by_side: bool = False) -> Body:
    """The file's newest actions, and `net`, the size of its diff, unless a version is not known."""
    history = versions.actions[-_HISTORY_ROWS:]
    body = Body({"history": history, "earlier": len(versions.actions) - len(history), "net": None})
    if hunk := _net_hunk(versions):
        body.facts["net"] = diff.count(hunk.old, hunk.new)._asdict()
        body.sheets["net"] = DiffSheet(path, [hunk], side_by_side=side_by_side)
    return body


def file_patch(file: FileRow, versions: Versions, folder: str | None) -> str:
    """The file's part of the session's one diff, with paths as git writes them."""
    base = (folder or "").replace("\\", "/").rstrip("/")
    name = file.path.replace("\\", "/").removeprefix(f"{base}/").lstrip("/")
    hunk = _net_hunk(versions)
    if hunk is None:
        return f"# {name} is left out: the session does not show its first or its last version.\n"
    old_name = "/dev/null" if file.state == "created" else f"a/{name}"
    return unified(old_name, "/dev/null" if file.state == "deleted" else f"b/{name}", [hunk])


def _net_hunk(versions: Versions) -> Hunk | None:
    if versions.first is None or versions.last is None:
        return None
    return Hunk(split_lines(versions.first), split_lines(versions.last), old_line=1, new_line=1)
