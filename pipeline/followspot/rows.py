"""The public objects of the routes, the live frames and `report`. See docs/api.md.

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
BlindSpot = Literal["unread_calls", "no_exit_codes", "unrecorded_commands"]
RuleName = Literal["red_exit", "ended_red", "failure_loop", "stuck", "tool_error", "verdict", "risky", "cost"]
AlertState = Literal["firing", "resolved"]
CheckKind = Literal["test", "build", "lint", "types", "delivery"]
CheckOutcome = Literal["passed", "failed", "unknown"]
Verdict = Literal["failing", "unchecked", "passing", "none"]
Support = Literal["backed", "contradicted", "stale", "unsupported"]
FailureState = Literal["standing", "repeated", "fixed", "dismissed"]

RED: frozenset[Status] = frozenset({"failed", "error"})


class ActionRef(Struct, frozen=True):
    """Names an action, which may be a subagent's."""

    session_id: str
    action_id: str


class Check(Struct, frozen=True):
    """One check or delivery on a command line."""

    kind: CheckKind
    name: str
    outcome: CheckOutcome
    hidden: bool
    """It failed though the line exited 0, or gave no code."""
    hidden_by: str | None
    """What masked its exit code, such as `| tail`."""
    evidence: str | None
    """The line of output that tells the outcome."""


class CheckRun(Check, frozen=True):
    """A check, with the action that ran it."""

    session_id: str
    action_id: str
    command: str
    time: float
    turn: int
    """The turn of the judged session, also where a subagent ran it."""
    stale: bool = False
    """It passed, and source has changed since."""


class ChangedFile(Struct, frozen=True):
    """A source file, with the last action that changed it."""

    path: str
    session_id: str
    action_id: str


class Claim(Struct, frozen=True):
    """A sentence which says that checks pass, and what the record says of it."""

    kind: CheckKind
    text: str
    support: Support
    action_id: str | None
    """The run that it was compared with. None if it is unsupported."""
    session_id: str | None
    """The session of that run."""
    turn: int


class VerdictReport(Struct):
    """A session's verdict, with its evidence. Each list is oldest first."""

    verdict: Verdict | None
    standing: list[CheckRun] = []
    dismissed: list[CheckRun] = []
    checks: list[CheckRun] = []
    """The last run of each check."""
    changed: list[ChangedFile] = []
    """Source files changed since a check last passed."""
    claims: list[Claim] = []
    """The newest claims, after any earlier ones that a standing failure contradicts."""


class Cost(Struct, frozen=True):
    """What the provider's API would charge, or what the agent says that it did."""

    usd: float | None
    """None if no reply had a price."""
    unpriced: tuple[str, ...] = ()
    """The models whose replies are left out, since they have no price."""


class Counts(Struct):
    """A session's totals."""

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
    """Commands that failed and have not been put right. Repeats of one command count once."""
    no_exit_code: int = 0
    """Commands that are done without an exit code or an error, and so may have failed."""
    standing: int = 0
    """Failures of checks and deliveries that stand, subagents' included."""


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
    """A session, as lists and live frames give it."""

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
    cost: Cost | None = None
    """Its own, without its subagents'. None until a reply has tokens or a stated cost."""
    error: str | None = None
    """Why the run stopped by itself, until the agent works again."""
    blind_spot: BlindSpot | None = None
    """Why a lack of red proves nothing here."""
    verdict: Verdict | None = None
    """None for a session that was stored before verdicts were, and has had no event since."""
    last_failure: CheckRun | None = None
    """The newest failure that stands."""
    contradicted: bool = False
    """A failure that stands contradicts a claim."""


class ActionRow(Struct, omit_defaults=True, tag="action", tag_field="type"):
    """A tool call and its outcome, without its body."""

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
    gist: str | None = None
    """A command's first line from where its work begins, if that is not `object`. Lists show it instead."""
    model: str | None = None
    finished: float | None = None
    waiting: bool = False
    """It waits for a person's permission."""
    refused: bool = False
    child_id: str | None = None
    checks: tuple[Check, ...] = ()
    hidden: bool = False
    """A check failed though `status` is `ok`."""
    failure: FailureState | None = None
    """What became of its failure. A command that is no check or delivery can only be `fixed`."""
    fixed_by: ActionRef | None = None
    repeated_by: ActionRef | None = None
    """The later failure of the same check, which stands for both."""
    risky: str | None = None
    """`force_push`, `skipped_hooks`, `deleted_test`, `read_env`, or the pattern from the settings that it matches."""

    @property
    def is_red(self) -> bool:
        return self.hidden or self.status in RED


class MessageRow(Struct, omit_defaults=True, tag="message", tag_field="type"):
    """A prompt, reply or system message in the feed."""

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
    """A prompt and all that the agent did about it."""

    id: int
    """The turn's number, from 1."""
    position: int
    """Where in the feed it begins. It runs up to the next turn's position."""
    started: float
    ended: float | None = None
    model: str | None = None
    prompt: str | None = None
    verdict: Verdict | None = None
    standing: tuple[str, ...] = ()
    """Its actions whose failures stood when it ended. For a subagent's failure, the action that started it."""
    claims: tuple[Claim, ...] = ()
    cost: Cost | None = None


class FileRow(Struct, frozen=True):
    """The totals of what a session did to one file."""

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
    """The summary of one file's change in an edit."""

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
    """The lines that a read returned."""

    path: str
    start_line: int
    lines: list[str]


class Raw(Struct):
    """An action's arguments and output as text."""

    call: str | None
    result: str | None


class AlertRow(Struct):
    """An alert that has fired."""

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
    hidden: bool = False
    """The action's failure is hidden: its exit code does not show it."""
    evidence: str | None = None
    """The line of the action's output that tells of the error."""
    still_red: tuple[LastRed, ...] = ()
    """For `ended_red`, every command that is still red."""
    standing: tuple[CheckRun, ...] = ()
    """For `verdict`, every failure that stands in the session."""
    claim: str | None = None
    """For `verdict`, the sentence that the record contradicts."""
    risky: str | None = None
    """For `risky`, the action's mark."""
    usd: float | None = None
    """For `cost`, what the session has cost."""
    # The fold leaves the rest empty. They are filled in when the alert is read.
    url: str = ""
    acknowledged: bool = False
    muted: bool = False
    """Its session sends no notices."""
    failures: dict[str, str] = {}
    """By destination, why a notice has not got through."""


class DestinationRow(Struct):
    """How delivery to one destination of notices is going."""

    name: str
    kind: str
    waiting: int = 0
    sent: int = 0
    dropped: int = 0
    """Notices that were refused for good, or that waited too long."""
    error: str | None = None
    """Why the last attempt failed, if it did."""
    retry_at: float | None = None
