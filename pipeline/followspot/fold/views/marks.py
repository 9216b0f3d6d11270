"""A session's outline: one character for each row of its feed.

With it a viewer can draw the strips, filter by kind and jump between red actions in a session of
any length, without having the rows.
"""

from followspot.rows import ActionRow, FeedRow, Kind, Status

# Marks are stored, so the order of these two tables is part of the stored format.
_KINDS: tuple[Kind, ...] = (
    "terminal",
    "read",
    "edit",
    "search",
    "code",
    "knowledge",
    "handbook",
    "question",
    "web",
    "subtask",
    "skill",
    "plan",
    "todo",
    "workflow",
    "automation",
    "tool",
)
_STATUSES: tuple[Status, ...] = ("pending", "ok", "failed", "error")
_FIRST_ACTION_MARK = ord("0")

ACTION_MARKS = {
    (kind, status): chr(_FIRST_ACTION_MARK + len(_STATUSES) * kind_number + status_number)
    for kind_number, kind in enumerate(_KINDS)
    for status_number, status in enumerate(_STATUSES)
}
"""From "0" to "o": four statuses for each of sixteen kinds."""
MESSAGE_MARKS = {"user": "u", "assistant": "v", "system": "w"}
HOUSEKEEPING_MARK = "x"


def mark_of(row: FeedRow) -> str:
    if isinstance(row, ActionRow):
        return ACTION_MARKS[row.kind, "failed" if row.hidden else row.status]
    return HOUSEKEEPING_MARK if row.housekeeping else MESSAGE_MARKS[row.role]
