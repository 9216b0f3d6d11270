"""The events that every adapter produces and the fold takes. See docs/events.md."""

from operator import add, sub
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import astuple

from followspot import limits

MOST_DOLLARS = 1e9

Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH)]
Count = Annotated[int, Meta(ge=0, le=limits.LARGEST_COUNT)]
ExitCode = Annotated[int, Meta(ge=-(2**53), le=2**53)]
Dollars = Annotated[float, Meta(ge=0, le=MOST_DOLLARS)]
Role = Literal["user", "assistant", "system"]


class Usage(Struct, frozen=True):
    """Tokens of one reply of the model. `input` leaves out `cached`."""

    input: Count = 0
    cached: Count = 0
    output: Count = 0
    cache_write: Count = 0
    """The part of `input` that was written to the provider's cache."""
    cache_write_1h: Count = 0
    """The part of `cache_write` that is kept for an hour, which costs more."""

    def highest(self, other: "Usage") -> "Usage":
        """The higher of each count. A reply is reported again as it streams, with its counts so far."""
        return Usage(*map(max, astuple(self), astuple(other)))

    def plus(self, other: "Usage") -> "Usage":
        """The sum, up to the largest count that can be stored."""
        return _bounded(*map(add, astuple(self), astuple(other)))

    def minus(self, other: "Usage") -> "Usage":
        """The difference, down to zero."""
        return _bounded(*map(sub, astuple(self), astuple(other)))


NO_USAGE = Usage()


def _bounded(*counts: int) -> Usage:
    for count in counts:
        if not 0 <= count <= limits.LARGEST_COUNT:
            return Usage(*(min(max(one, 0), limits.LARGEST_COUNT) for one in counts))
    return Usage(*counts)


class ReadReport(Struct, omit_defaults=True):
    """What a read returned, free of the tool's numbers and wrappers."""

    text: str | None = None
    start_line: Count | None = None
    partial: bool | None = None
    folder: bool = False
    """It listed a folder."""


class FileReport(Struct, omit_defaults=True):
    """What the agent reports of a file that a call touched."""

    path: str
    existed: bool | None = None
    before: str | None = None
    """Its whole text before the call."""
    hunks: str | None = None
    """What really changed, as the hunks of a unified diff, each with its `@@` line."""
    deleted: bool = False


class BaseEvent(Struct, kw_only=True, omit_defaults=True, tag_field="type"):
    """The fields that all events have."""

    session_id: Id
    id: Id | None = None
    time: float | None = None
    """Unix seconds. Always set once the event is in the log."""
    model: str | None = None
    backfill: bool = False
    """History: shown like any other event, but it never alerts."""


class SessionInfo(BaseEvent, kw_only=True, tag="session"):
    """Facts about a session. A later one changes only what it names."""

    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None
    """The main checkout's folder, or else the repository's name, where `cwd` lies in a worktree."""
    resume: list[str] = []
    """The program and arguments that reopen this session in its agent."""
    parent_id: Id | None = None
    parent_call_id: Id | None = None
    labels: dict[str, str] = {}
    exit_codes: bool | None = None
    """False where the channel cannot tell a failed command from a successful one."""
    unread_calls: bool = False
    """The recording holds tool calls that its adapter did not understand."""
    unrecorded_commands: bool = False
    """Scripts ran commands whose exit codes the recording does not hold."""


class Message(BaseEvent, kw_only=True, tag="message"):
    """Words in the feed. One with no text has no row: it carries usage or, from the user, opens a turn."""

    role: Role
    text: str
    housekeeping: bool = False
    reasoning: bool = False
    """The model's thinking, which is folded away as `housekeeping` is."""
    failed: bool = False
    """The run stopped on this error, such as a usage limit. It ends the turn."""
    usage: Usage | None = None
    cost: Dollars | None = None
    """What the agent itself says that this reply cost."""
    total: bool = False
    """`usage` and `cost` sum up a run. Its replies may be reported one by one too, and count once."""
    ends_turn_after: Annotated[float, Meta(ge=0)] | None = None
    """For agents that mark no end of turn: it has ended if nothing follows for this many seconds."""


class ToolCall(BaseEvent, kw_only=True, tag="tool_call"):
    """The model asks for a tool."""

    call_id: Id
    tool: str
    arguments: Any = None
    cwd: str | None = None
    acts_as: str | None = None
    """The name that decides the kind, for a tool that does several jobs."""


class ToolResult(BaseEvent, kw_only=True, tag="tool_result"):
    """A tool's answer to a call."""

    call_id: Id
    output: Any = None
    printed: tuple[Count, Count] | None = None
    """Where in the text of `output` a command's own output starts and ends, if the tool put more around it."""
    exit_code: ExitCode | None = None
    is_error: bool = False
    refused: bool = False
    background: bool = False
    child_id: Id | None = None
    read: ReadReport | None = None
    files: list[FileReport] = []


class ToolProgress(BaseEvent, kw_only=True, tag="tool_progress"):
    """A running call's output so far, or its wait for permission."""

    call_id: Id | None = None
    output: str | None = None
    waiting: bool = False
    background: bool = False
    """The agent goes on while it runs, so it is not stuck however long it takes."""


class TurnEnd(BaseEvent, kw_only=True, tag="turn_end"):
    """The agent has stopped and waits for a prompt."""


class SessionEnd(BaseEvent, kw_only=True, tag="session_end"):
    """The agent has exited."""


class Dismissal(BaseEvent, kw_only=True, tag="dismissal"):
    """A person dismisses an action's failure, or takes that back."""

    call_id: Id
    dismissed: bool = True


Event = SessionInfo | Message | ToolCall | ToolResult | ToolProgress | TurnEnd | SessionEnd | Dismissal

OF_A_CALL = (ToolCall, ToolResult, ToolProgress)
"""These are known by their call, so they need no `id`."""
