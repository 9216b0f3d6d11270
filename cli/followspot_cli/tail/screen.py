"""The output of `tail`. It only ever adds lines, so a terminal, a pipe and a CI log all get the same."""

import time
from collections.abc import Callable, Iterator

import click

from followspot.rows import ActionRow, MessageRow, SessionRow, VerdictReport
from followspot.util.text import clip, inert
from followspot_cli.report.lines import action_lines, excerpt, heading, labelled, prompt_line
from followspot_cli.report.verdict import verdict_lines
from followspot_cli.tail.link import Frame
from followspot_cli.terminal import echo
from followspot_ui.render.ansi import screen_lines

_GRACE = 0.3
"""A call that is answered sooner than this gets one line, not two."""
_OUTPUT_LINES = 8
_OUTPUT_WIDTH = 200
_OUTPUT_LOOKED_AT = 64 * 1024
_VERDICT = -1
"""The verdict's place among the positions of what has been shown."""
_STATES = {
    "waiting": "waiting for a person",
    "idle": "the turn has ended",
    "silent": "the session has gone silent",
    "ended": "the session has ended",
}


class Screen:
    """Prints what is new in each frame."""

    def __init__(self, output_of: Callable[[str], str], verdict: Callable[[], VerdictReport | None]) -> None:
        self._output_of = output_of
        self._verdict = verdict
        self._forget()

    def _forget(self) -> None:
        self._session: SessionRow | None = None
        self._shown: dict[int, object] = {}
        self._pending: set[int] = set()
        self._held: tuple[ActionRow, float] | None = None
        self._children: dict[str, int] = {}

    @property
    def settled_up_to(self) -> int | None:
        """The first position in the feed of which there may be news. None before the first row."""
        return min(self._pending, default=self._session.counts.feed) if self._session else None

    def take(self, frame: Frame | None) -> None:
        if frame is not None:
            self._print(self._news_in(frame))
        if self._held and time.monotonic() >= self._held[1]:
            self._print(self._release())

    def _print(self, lines: Iterator[str]) -> None:
        for line in lines:
            echo(line)

    def _news_in(self, frame: Frame) -> Iterator[str]:
        before, session, feed = self._session, frame.session, frame.feed
        if session is None:  # not begun yet, or deleted
            self._forget()
            return
        self._session = session
        if before is None:
            yield from heading(session, session.cost)
            if feed and feed[0].position:
                yield _aside(f"{feed[0].position} earlier rows are on the page")
        for row in feed:
            yield from self._action(row) if isinstance(row, ActionRow) else self._message(row)
        for child in frame.children:
            if self._children.get(child.id) != child.counts.red:
                self._children[child.id] = child.counts.red
                yield from self._release()
                yield _aside(f"subagent {child.id}" + f": {child.counts.red} red" * bool(child.counts.red))
        if session.state in _STATES and session.counts.feed and (before is None or before.state != session.state):
            yield from self._release()
            yield _aside(_STATES[session.state])
        if session.state not in ("running", "waiting") and (before is None or _judged(before) != _judged(session)):
            yield from self._changed_verdict(session)

    def _changed_verdict(self, session: SessionRow) -> Iterator[str]:
        """The verdict's lines if it has changed, so that a session's end does not repeat its last turn's."""
        if session.verdict in (None, "none") or (verdict := self._verdict()) is None:
            return
        if self._is_news(_VERDICT, (session.counts.turns, verdict)):
            yield from verdict_lines(session, verdict)

    def _message(self, row: MessageRow) -> Iterator[str]:
        if self._is_news(row.position, row.id) and not row.housekeeping:
            yield from self._release()
            yield prompt_line(row) if row.role == "user" else labelled("", f"“{excerpt(row.text)}”")

    def _action(self, row: ActionRow) -> Iterator[str]:
        if not self._is_news(row.position, (row.id, row.status, row.exit_code, row.waiting)):
            return
        if self._held and self._held[0].id == row.id:
            self._held = None
        yield from self._release()
        if row.status == "pending":
            self._pending.add(row.position)
            self._held = row, time.monotonic() + _GRACE
            return
        self._pending.discard(row.position)
        yield from self._lines(row)
        if row.status == "failed" or row.hidden:
            yield from _last_lines(self._output_of(row.id))

    def _release(self) -> Iterator[str]:
        held, self._held = self._held, None
        if held:
            yield next(self._lines(held[0])) + click.style("  waiting for permission", fg="yellow") * held[0].waiting

    def _lines(self, row: ActionRow) -> Iterator[str]:
        return action_lines(row, self._session is None or self._session.exit_codes)

    def _is_news(self, position: int, state: object) -> bool:
        known, self._shown[position] = self._shown.get(position), state
        return state != known


def _aside(text: str) -> str:
    return click.style(f"  -- {inert(text)}", dim=True)


def _judged(session: SessionRow) -> object:
    """What changes when the verdict is worth asking for again."""
    return session.state, session.verdict, session.counts.turns, session.counts.standing, session.contradicted


def _last_lines(output: str) -> Iterator[str]:
    lines = [line for line in map(click.unstyle, screen_lines(output[-_OUTPUT_LOOKED_AT:])) if line.strip()]
    for line in ["…"] * (len(lines) > _OUTPUT_LINES) + lines[-_OUTPUT_LINES:]:
        yield labelled("", f"{click.style('│', fg='red')} {inert(clip(line.rstrip(), _OUTPUT_WIDTH))}")
