"""What the fold remembers of a session.

These records are stored as they are, so they are part of the stored format: a new field needs a
default, and any other change needs a new format version.
"""

from typing import Literal

from msgspec import Struct, field

from followspot.events import (
    Dismissal,
    Message,
    SessionEnd,
    SessionInfo,
    ToolCall,
    ToolProgress,
    ToolResult,
    TurnEnd,
    Usage,
)
from followspot.fold.facts import Job, Journal, JournalPage
from followspot.rows import ActionRow, Basis, FileRow, Kind, LastRed, RuleName, SessionRow, TurnRow


class Baseline(Struct, frozen=True, omit_defaults=True):
    """A file's text as the session last saw it, with LF line ends."""

    text: str
    basis: Literal["read", "written"]
    partial: bool = False


class Comparison(Struct, frozen=True, omit_defaults=True):
    """The size of one file's diff, and what is needed besides the call to draw it later."""

    basis: Basis
    added: int
    removed: int
    partial: bool = False
    approximate: bool = False
    before: str | None = None
    """The text that a write or a deletion replaced."""
    line: int | None = None
    """Where a lone fragment began in the file."""


class Touch(Struct, omit_defaults=True):
    """One of an action's operations, as a step in that file's history."""

    path: str
    step: int
    comparison: Comparison | None = None
    inherited: Baseline | None = None
    """For the new path of a move: the old path's baseline."""


class Action(Struct, omit_defaults=True, tag="action"):
    """A call and its result. Until the call comes it has no row, and only keeps what came early."""

    call: ToolCall | None = None
    result: ToolResult | None = None
    progress: str | None = None
    waiting: bool = False
    row: ActionRow | None = None
    cwd: str | None = None
    touches: list[Touch] = []
    plain: bool = False
    """Interpreting it failed, so it is shown as a call and a result and no more."""
    number: int = 0
    """How many actions came before it."""
    answered: tuple[int, int] = (0, 0)
    """The length of the feed, and the number of notes, when its result came."""
    clock: float = 0
    """The head's `clock` when it was called."""
    stashed: bool = False
    """The session's changes were stashed when it began."""
    is_failure: bool = False
    """It is among `counts.failures`."""
    dismissed: bool = False
    subagents: tuple[str, ...] = ()
    """The sessions that it started, of those that have reported."""
    revisions: int = 0
    """How many times it has been entered in the journal."""


class Charge(Struct, omit_defaults=True):
    """What one reply added to its session's cost."""

    model: str
    time: float
    usd: float | None = None
    """None if the model has no price."""
    usage: Usage | None = None
    """The tokens that it added, where a run's total and its replies overlap. Otherwise it added all its own."""


class Note(Struct, omit_defaults=True, tag="note"):
    """Any other event, kept to know a repeat of it, to show a message whole, and for export."""

    event: SessionInfo | Message | ToolProgress | TurnEnd | SessionEnd | Dismissal
    position: int
    """The length of the feed when it came."""
    number: int
    """How many notes came before it."""
    charge: Charge | None = None


class FileView(Struct, frozen=True, omit_defaults=True):
    """All that some first steps of a file's history add up to."""

    baseline: Baseline | None = None
    row: FileRow | None = None
    created: bool = False


class File(Struct, omit_defaults=True, tag="file"):
    steps: int = 0
    row: FileRow | None = None
    anchor: int = 0
    """Replays begin at this step, unless an earlier one has changed."""
    at_anchor: FileView = field(default_factory=FileView)


class Page(Struct, tag="page"):
    """A part of a list of call ids that is too long to rewrite whole."""

    call_ids: list[str]


class OpenCall(Struct, omit_defaults=True):
    kind: Kind
    since: float | None
    """When this wait began, by the log. None if it is not being timed: it is history, or was found stuck."""
    waiting: bool = False


class Subagent(Struct, omit_defaults=True, tag="subagent"):
    """What a session knows of one of its subagents."""

    call_ids: tuple[str, ...] = ()
    """The calls that started or resumed it."""
    has_reported: bool = False


class PastTurn(Struct, tag="turn"):
    """A turn that is over, kept because late news can change its verdict."""

    row: TurnRow


class Red(Struct, omit_defaults=True):
    """A failure that had not been put right, as the first release stored it."""

    job: Job
    position: int
    shown: LastRed
    unreported: bool = False
    """It was live, and no turn has ended since."""


class RedList(Struct, tag="reds"):
    reds: list[Red]
    """Oldest first."""


class Concern(Struct, omit_defaults=True):
    """An alert that is firing, or that will if the trouble goes on."""

    rule: RuleName
    group: str
    origin: str
    """What first raised it. The alert's id comes from this."""
    call_id: str | None
    waits_on: list[str]
    """The tasks, failures, tools or calls that must come right for it to resolve."""
    touched: float
    reason: str
    count: int = 1
    last_words: str | None = None
    due: float | None = None
    fired: float | None = None
    agent: str | None = None
    labels: dict[str, str] = {}
    """With `agent`, as they were when it fired: Alertmanager knows an alert by them."""
    claim: str | None = None


class Concerns(Struct, tag="concerns"):
    open: list[Concern]


class Head(Struct, omit_defaults=True, tag="head"):
    """The part that every event needs. Its size does not grow with the session."""

    row: SessionRow
    turn: TurnRow | None = None
    turn_has_work: bool = False
    open_calls: dict[str, OpenCall] = {}
    """The newest pending calls of this turn, oldest first."""
    unrecorded_call: OpenCall | None = None
    """A permission prompt was reported before the call that it is about."""
    heard: float = 0
    """When the last event reached us or, for history, when it happened."""
    quiet_end: float | None = None
    silent: bool = False
    ended: float | None = None
    notes: int = 0
    homeless_actions: int = 0
    """File actions that came before the session's folder was known."""
    live: bool = False
    """The last event was not history."""
    newest_call: str | None = None
    last_words: str | None = None
    awaited_codes: int = 0
    """Commands that have no exit code so far."""
    clock: float = 0
    """The latest time of any call or message."""
    judged_turn: int = 0
    """The last turn that the journal knows of."""
    has_claims: bool = False
    """The turn's last reply made some."""
    stashed: bool = False
    newest_subtask: int | None = None
    """The position of the newest call that started a subagent."""
    failed_tasks: list[str] = []
    """Of the commands that failed and are no checks, the newest."""
    unreported: list[str] = []
    """The live failures since a turn last ended."""
    told: list[str] = []
    """The failures and false claims of this turn that the `verdict` rule has dealt with."""
    own_tests: list[str] = []
    """The names of the newest test files that the session wrote."""
    alerts_due: float | None = None
    """The first deadline of a concern. None if there is no concern."""
    alerts_fired: int = 0
    unread_calls: bool = False
    """An adapter met tool calls that it did not understand."""
    unrecorded_commands: bool = False
    sums: tuple[Usage, Usage] | None = None
    """The tokens of all replies, and of all runs' totals, once a total has come."""
    counted_until: float | None = None
    """Replies up to this time were counted by the first release, which did not keep their ids."""
    saw_exit_code: bool = False
    """Then a second channel that has none cannot say that the session has none."""


Entry = Head | Action | Note | File | Page | PastTurn | Subagent | Journal | JournalPage | RedList | Concerns
