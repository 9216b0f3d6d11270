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
RunState = Literal["running", "waiting", "idle", "silent", "ended"]
FileState = Literal["created", "modified", "read", "deleted"]
BlindSpot = Literal["unread_calls", "no_exit_codes"]
RuleName = Literal["red_exit", "ended_red", "failure_loop", "stuck", "tool_error"]
AlertState = Literal["firing", "resolved"]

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
    failures: int = 0
    """Red actions that are commands which failed. Exit code 1 from grep and the like is no failure."""
    still_red: int = 0
    """Commands that exited non-zero and have not exited 0 since. Repeats of one command count once."""
    no_exit_code: int = 0
    """Commands that are done without an exit code or an error, and so may have failed."""


class Doing(Struct, frozen=True):
    """The newest action, or the newest that is pending if there is one."""

    id: str
    kind: Kind
    verb: str
    object: str | None
    status: Status
    time: float


class LastRed(Struct, frozen=True):
    """The newest action of those that `still_red` counts."""

    id: str
    command: str | None
    exit_code: int | None


class SessionRow(Struct):
    id: str
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    parent_id: str | None = None
    parent_call_id: str | None = None
    labels: dict[str, str] = {}
    state: RunState = "idle"
    counts: Counts = field(default_factory=Counts)
    model: str | None = None
    prompt: str | None = None
    """The first line of the first prompt, which names a session that has no title."""
    started: float | None = None
    updated: float | None = None
    usage: Usage | None = None
    exit_codes: bool = True
    doing: Doing | None = None
    marks: str = ""
    """The marks of the newest actions, oldest first."""
    last_red: LastRed | None = None
    branch: str | None = None
    repository: str | None = None
    """The main checkout's folder, or else the repository's name, where `cwd` lies in a worktree."""
    resume: str | None = None
    """The shell command that reopens it in its agent."""
    stated_cost: float | None = None
    """The sum of the dollars that the agent itself stated."""
    error: str | None = None
    """Why the run stopped by itself, until the agent works again."""
    blind_spot: BlindSpot | None = None
    """Why a lack of red proves nothing here."""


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
    reasoning: bool = False
    """It is the model's thinking. Then `housekeeping` is set too."""
    failed: bool = False
    """The run stopped on this error."""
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


class AlertRow(Struct):
    id: str
    rule: RuleName
    state: AlertState
    session_id: str
    action_id: str | None
    """The newest action that it is about. None for a permission prompt whose call is not recorded yet."""
    command: str | None
    """For an action that is no command, its object."""
    exit_code: int | None
    time: float
    """When it fired."""
    updated: float
    reason: str
    """Why it is in this state, in words that hold none of the agent's text."""
    count: int = 1
    """How many failures it groups; for `ended_red`, how many commands were still red."""
    tool: str | None = None
    last_words: str | None = None
    expired: bool = False
    """It is `resolved` only in that it can no longer resolve: nothing was seen to be fixed."""
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    labels: dict[str, str] = {}
    # The fold leaves the rest empty. They are filled in when the alert is read.
    url: str = ""
    acknowledged: bool = False
    muted: bool = False
    """Its session sends no notices."""
    failures: dict[str, str] = {}
    """By destination, why a notice has not got through."""


class DestinationRow(Struct):
    name: str
    kind: str
    waiting: int = 0
    sent: int = 0
    dropped: int = 0
    """Notices that were refused for good, or that waited too long."""
    error: str | None = None
    """Why the last attempt failed, if it did."""
    retry_at: float | None = None
