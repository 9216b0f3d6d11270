"""What a whole session did to a file: its first version against its last, or else its edits in order."""

from followspot.fold.files import diff
from followspot.fold.files.changes import Hunk
from followspot.fold.files.versions import Versions
from followspot.util.text import split_lines
from followspot_ui.render.bodies import Body
from followspot_ui.render.diffs import DiffSheet

_HISTORY_ROWS = 200


def file_body(versions: Versions, *, side_by_side: bool = False) -> Body:
    """The file's newest actions and its diff. `net` is the diff's size, or None if the diff is of single edits."""
    history = versions.actions[-_HISTORY_ROWS:]
    body = Body({"history": history, "earlier": len(versions.actions) - len(history), "net": None})
    hunks = hunks_of(versions)
    if versions.is_known_whole:
        body.facts["net"] = diff.count(*hunks[0].sides())._asdict()
    if hunks:
        body.sheets["net"] = DiffSheet(versions.path, hunks, side_by_side=side_by_side)
    return body


def hunks_of(versions: Versions) -> list[Hunk]:
    """One hunk for the whole file if both its versions are known, or else one for each edit."""
    if versions.is_known_whole:
        return [Hunk(split_lines(versions.first or ""), split_lines(versions.last or ""), old_line=1, new_line=1)]
    return [
        Hunk(split_lines(hunk.old), split_lines(hunk.new), hunk.heading, hunk.line, hunk.line)
        for hunk in versions.hunks
        if hunk.old != hunk.new
    ]
