"""The lines that `POST /api/v1/ask` streams. The last is the answer, which is also what the log keeps."""

from msgspec import Struct, field

from followspot.errors import FollowspotError
from followspot.events import Usage
from followspot.rows import Cost
from followspot.util.jsontext import JsonObject


class LimitReached(FollowspotError):
    """A question, or the day's questions, have used what the settings allow."""


class Citation(Struct, frozen=True):
    """A [#N] in an answer."""

    number: int
    session_id: str | None
    """None if the model was given nothing under this number."""
    action_id: str | None
    quotations: list[str]
    verified: bool
    label: str = ""
    """The action's command or path, or the session's title."""


class Text(Struct, frozen=True, tag="text"):
    """The next words of the model. Those before a step are not part of the answer."""

    text: str


class Step(Struct, frozen=True, tag="step"):
    """One use of a tool."""

    tool: str
    arguments: JsonObject
    result: str | None
    """Exactly what the model was given. The log leaves it out."""
    error: str | None = None


class Answer(Struct, tag="answer"):
    """A question, and what came of it."""

    id: str
    time: float
    question: str
    scope: dict[str, list[str]]
    """The filters that chose its sessions."""
    model: str
    text: str = ""
    citations: list[Citation] = []
    steps: list[Step] = []
    usage: Usage = field(default_factory=Usage)
    cost: Cost | None = None
    error: str | None = None
    """Why the text is missing or incomplete."""


Line = Text | Step | Answer
