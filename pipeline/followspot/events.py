"""What goes in: the product's own event format, which every adapter produces. See docs/events.md."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from followspot import limits

Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH)]
Count = Annotated[int, Meta(ge=0, le=limits.LARGEST_COUNT)]
ExitCode = Annotated[int, Meta(ge=-(2**53), le=2**53)]
Role = Literal["user", "assistant", "system"]


class Usage(Struct, frozen=True):
    """Tokens of one reply of the model. `input` leaves out `cached`."""

    input: Count = 0
    cached: Count = 0
    output: Count = 0

    def highest(self, other: "Usage") -> "Usage":
        """A reply is reported again as it streams, with its counts so far."""
        return Usage(max(self.input, other.input), max(self.cached, other.cached), max(self.output, other.output))


class ReadReport(Struct, omit_defaults=True):
    """What a read returned, free of the tool's numbers and wrappers."""

    text: str | None = None
    start_line: Count | None = None
    partial: bool | None = None
    folder: bool = False
    """It listed a folder."""


class FileReport(Struct, omit_defaults=True):
    """What the agent knows of a file as it was before the call."""

    path: str
    existed: bool | None = None
    before: str | None = None


class BaseEvent(Struct, kw_only=True, omit_defaults=True, tag_field="type"):
    session_id: Id
    id: Id | None = None
    time: float | None = None
    """Unix seconds. Always set once the event is in the log."""
    model: str | None = None
    backfill: bool = False
    """History: shown like any other event, but it never alerts."""


class SessionInfo(BaseEvent, kw_only=True, tag="session"):
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    parent_id: Id | None = None
    parent_call_id: Id | None = None
    labels: dict[str, str] = {}
    exit_codes: bool | None = None
    """False where the channel cannot tell a failed command from a successful one."""


class Message(BaseEvent, kw_only=True, tag="message"):
    """Words in the feed. One with no text has no row: it carries usage or, from the user, opens a turn."""

    role: Role
    text: str
    housekeeping: bool = False
    usage: Usage | None = None
    ends_turn_after: Annotated[float, Meta(ge=0)] | None = None
    """For agents that mark no end of turn: it has ended if nothing follows for this many seconds."""


class ToolCall(BaseEvent, kw_only=True, tag="tool_call"):
    call_id: Id
    tool: str
    arguments: Any = None
    cwd: str | None = None
    acts_as: str | None = None
    """The name that decides the kind, for a tool that does several jobs."""


class ToolResult(BaseEvent, kw_only=True, tag="tool_result"):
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
    call_id: Id | None = None
    output: str | None = None
    waiting: bool = False


class TurnEnd(BaseEvent, kw_only=True, tag="turn_end"):
    pass


class SessionEnd(BaseEvent, kw_only=True, tag="session_end"):
    pass


Event = SessionInfo | Message | ToolCall | ToolResult | ToolProgress | TurnEnd | SessionEnd

OF_A_CALL = (ToolCall, ToolResult, ToolProgress)
"""These are known by their call, so they need no `id`."""
