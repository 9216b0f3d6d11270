"""Puts tool spans into sessions.

A span is exported when it ends, so a tool's may come long before the ancestor that names its
conversation. A little is therefore remembered of recent traces, to keep each in one session.

The session's id may be on the span, its resource, or any span of the trace that comes no later. If it comes only
afterwards, the trace stays a session of its own, with a `conversation` label. Each gateway remembers only the
traces that it took itself.
"""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from followspot import limits
from followspot.adapters.otlp import conventions
from followspot.adapters.otlp.spans import Span
from followspot.adapters.validation import validate
from followspot.errors import BadRecord
from followspot.events import Event, SessionInfo, TurnEnd
from followspot.util.text import clip

Key = TypeVar("Key")
Value = TypeVar("Value")

_REMEMBERED = 10_000
_ANCESTORS = 64


@dataclass(slots=True)
class Export:
    events: list[Event] = field(default_factory=list)
    rejected: int = 0
    reason: str = ""
    """Why the first of the rejected spans was."""


@dataclass(slots=True)
class _Trace:
    conversation: str | None = None
    model: str | None = None
    session_id: str | None = None
    """Where its latest tool span went."""


class _Interval(NamedTuple):
    span_id: str
    start: float
    end: float


class _Recent(Generic[Key, Value]):
    """A table that forgets its oldest entries. Requests are read in several threads, and each step here is atomic."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Key, Value] = OrderedDict()

    def setdefault(self, key: Key, value: Value) -> Value:
        if len(self._entries) > _REMEMBERED:
            self._entries.popitem(last=False)
        return self._entries.setdefault(key, value)

    def get(self, key: Key) -> Value | None:
        return self._entries.get(key)


class Traces:
    def __init__(self) -> None:
        self._traces: _Recent[str, _Trace] = _Recent()
        self._calls: _Recent[tuple[str, str], _Interval] = _Recent()

    def read(self, spans: list[Span]) -> Export:
        """Reads an export. Spans that are no tool's are taken without complaint: exporters send all that they have."""
        by_id = {(span.trace_id, span.id): span for span in spans}
        # Claude Code puts a call's failure on a child of the tool's span, under the same call id.
        errors = {
            (one.parent_id, conventions.call_id_of(one)): conventions.error_of(one) for one in spans if one.failed
        }
        for span in spans:
            self._learn(span)
        export = Export()
        for span in sorted(filter(conventions.is_tool, spans), key=lambda span: span.start or 0):
            call_id = conventions.call_id_of(span)
            error = conventions.error_of(span) or (errors.get((span.id, call_id)) if call_id else None)
            try:
                export.events += self._tool(span, by_id, error)
            except BadRecord as problem:
                export.rejected += 1
                export.reason = export.reason or f"span {clip(span.id or span.name, 40)!r}: {problem}"
        export.events += (event for span in spans if not span.parent_id for event in self._ending(span))
        export.events.sort(key=lambda event: event.time or float("inf"))
        return export

    def _learn(self, span: Span) -> None:
        conversation, model = conventions.conversation_of(span), conventions.model_of(span)
        if (conversation or model) and len(span.trace_id) <= limits.ID_LENGTH:
            trace = self._traces.setdefault(span.trace_id, _Trace())
            # One character too many is enough to have it refused, and bounds the memory.
            trace.conversation = trace.conversation or (conversation and conversation[: limits.ID_LENGTH + 1])
            trace.model = model[: limits.ID_LENGTH] if model else trace.model

    def _tool(self, span: Span, by_id: dict[tuple[str, str], Span], error: str | None) -> list[Event]:
        trace = self._traces.setdefault(_checked("trace id", span.trace_id), _Trace())
        conversation = _nearest_conversation(span, by_id) or trace.conversation
        began_unnamed = trace.session_id == span.trace_id
        session_id = _checked("session id", span.trace_id if began_unnamed or not conversation else conversation)
        events = [
            conventions.introduction(span, session_id),
            *conventions.action_of(span, session_id, self._call_id(span, session_id), trace.model, error),
        ]
        for event in events:
            validate(event)
        trace.session_id = session_id
        return events

    def _call_id(self, span: Span, session_id: str) -> str:
        """A unique id for the call, since some servers reuse one. A span that overlaps the first is the same call."""
        own = _Interval(_checked("span id", span.id), span.start or 0, span.end or 0)
        given = _checked("call id", conventions.call_id_of(span) or span.id)
        first = self._calls.setdefault((session_id, given), own)
        is_same = own.span_id == first.span_id or (own.start < first.end and first.start < own.end)
        return given if is_same else f"{given}#{span.id}"[-limits.ID_LENGTH :]

    def _ending(self, root: Span) -> list[Event]:
        """What a root span ends: the turn if it is an agent's run, and a session that is only this trace."""
        trace = self._traces.get(root.trace_id)
        if trace is None or trace.session_id is None:
            return []
        end = TurnEnd(session_id=trace.session_id, id=root.trace_id, time=root.end)
        if trace.session_id != root.trace_id:
            return [end] if conventions.is_agent(root) else []
        labels = {"conversation": trace.conversation} if trace.conversation else {}
        title = clip(root.name, limits.ID_LENGTH)
        return [
            SessionInfo(session_id=trace.session_id, id="otlp-root", time=root.end, title=title, labels=labels),
            end,
        ]


def _nearest_conversation(span: Span, by_id: dict[tuple[str, str], Span]) -> str | None:
    for _ in range(_ANCESTORS):  # bounded, since parents may form a ring
        if conversation := conventions.conversation_of(span):
            return conversation
        if (parent := by_id.get((span.trace_id, span.parent_id))) is None:
            break
        span = parent
    return None


def _checked(what: str, value: str) -> str:
    if not 0 < len(value) <= limits.ID_LENGTH:
        raise BadRecord(f"its {what} is longer than {limits.ID_LENGTH} characters" if value else f"it has no {what}")
    return value
