"""What comes out: the objects of the routes, the live frames and `report`. See docs/api.md.

Times are Unix seconds. In a row that omits defaults, a field with a default is left out of the
JSON while it has that value.
"""

from typing import Literal

from msgspec import Struct, field

from followspot.events import Role, Usage

Kind = Literal[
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
]
Status = Literal["pending", "ok", "failed", "error"]
Basis = Literal["fragment", "written", "read", "unseen", "patch", "reported"]
SessionState = Literal["running", "waiting", "idle", "silent", "ended"]
FileState = Literal["created", "modified", "read", "deleted"]

RED: frozenset[Status] = frozenset({"failed", "error"})


class Counts(Struct):
    actions: int = 0
    pending: int = 0
    red: int = 0
    files: int = 0
    added: int = 0
    removed: int = 0
    turns: int = 0
    feed: int = 0
    """Actions and messages together: one more than the last `position`."""
    unhandled: int = 0
    """Actions that could not be interpreted, and are shown as a plain call and result."""


class SessionRow(Struct):
    id: str
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    parent_id: str | None = None
    parent_call_id: str | None = None
    labels: dict[str, str] = {}
    state: SessionState = "idle"
    counts: Counts = field(default_factory=Counts)
    model: str | None = None
    prompt: str | None = None
    """The first line of the first prompt, which names a session that has no title."""
    started: float | None = None
    updated: float | None = None
    usage: Usage | None = None
    exit_codes: bool = True


class ActionRow(Struct, omit_defaults=True, tag="action", tag_field="type"):
    id: str
    position: int
    """Its place in the session's feed, from 0. It never changes."""
    tool: str
    kind: Kind
    verb: str
    object: str | None
    status: Status
    exit_code: int | None
    error: str | None
    added: int
    removed: int
    turn: int
    time: float
    model: str | None = None
    finished: float | None = None
    waiting: bool = False
    """It waits for a person's permission."""
    refused: bool = False
    child_id: str | None = None


class MessageRow(Struct, omit_defaults=True, tag="message", tag_field="type"):
    id: str
    position: int
    role: Role
    text: str
    turn: int
    time: float
    housekeeping: bool = False
    clipped: bool = False
    """`text` is only the beginning."""


FeedRow = ActionRow | MessageRow


class TurnRow(Struct):
    id: int
    """The turn's number, from 1."""
    position: int
    """Where in the feed it begins. It runs up to the next turn's position."""
    started: float
    ended: float | None = None
    model: str | None = None
    prompt: str | None = None


class FileRow(Struct, frozen=True):
    path: str
    state: FileState
    edits: int
    reads: int
    added: int
    removed: int
    last_action: str
    order: int
    """Sorts the ledger by first access."""


class Diff(Struct):
    path: str
    basis: Basis
    added: int
    removed: int
    partial: bool
    approximate: bool
    """The texts were too large for a minimal diff, so the counts may be too high."""
    moved_from: str | None
    deleted: bool


class ReadView(Struct):
    path: str
    start_line: int
    lines: list[str]


class Raw(Struct):
    call: str | None
    result: str | None
