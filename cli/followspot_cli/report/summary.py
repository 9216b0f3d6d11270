"""The text of `report`: sessions in full, or a line for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import click

from followspot.fold.entries import Action
from followspot.rows import SessionRow
from followspot.util.text import clip, counted, inert
from followspot_cli.report.lines import action_lines, excerpt, heading, labelled, prompt_line
from followspot_cli.report.verdict import COLOURS, opening
from followspot_ui.documents import summary as words
from followspot_ui.documents.whole import WholeSession

_ID_LENGTH = 8
_NAME_LENGTH = 70


def in_full(sessions: Sequence[WholeSession]) -> Iterator[str]:
    for number, session in enumerate(sessions):
        yield from ["", ""] * bool(number)
        yield from opening(session.row, session.verdict, words.cost_of(session))
        for member in session.family():
            if member is not session:
                yield from ["", *heading(member.row, member.row.cost)]
            yield from _feed_and_files(member)


def _feed_and_files(session: WholeSession) -> Iterator[str]:
    for entry in session.feed:
        if isinstance(entry, Action):
            yield from action_lines(entry.row, session.row.exit_codes) if entry.row else ()
        elif entry.role == "user" and not entry.housekeeping:
            yield prompt_line(entry)
    if session.files:
        yield click.style(f"\n  Files ({len(session.files)})", bold=True)
    for file in session.files:
        yield labelled(file.state, f"{inert(file.path)}  {words.line_counts(file.added, file.removed)}")


def in_short(sessions: Sequence[WholeSession]) -> Iterator[str]:
    """The totals, and a line for each session, newest last. A failing one also gets its newest failure."""
    rows = sorted((session.row for session in sessions), key=lambda row: row.updated or 0)
    verdicts = Counter(row.verdict for row in rows)
    totals = [f"{verdicts[name]} {name}" for name in ("failing", "unchecked", "passing")]
    yield click.style(f"{counted(len(rows), 'session')}: {', '.join(totals)}", bold=True)
    width = _distinct_length([row.id for row in rows])
    for row in rows:
        name = clip(excerpt(words.name_of(row)), _NAME_LENGTH)
        line = f"{inert(row.id[:width]):<{width}}  {_day(row):<10}  {name}"
        yield labelled(row.verdict or "none", line, COLOURS.get(row.verdict))
        if run := row.last_failure:
            said = [
                excerpt(words.title_of(run)),
                inert(words.evidence_of(run)),
                "the agent said otherwise" * row.contradicted,
            ]
            yield labelled("", click.style(" · ".join(filter(None, said)), dim=True))


def _distinct_length(ids: list[str]) -> int:
    """How much of each id tells it from the others, so that `--session` takes what is shown."""
    length = _ID_LENGTH
    while len({one[:length] for one in ids}) < len(ids):
        length += 1
    return length


def _day(row: SessionRow) -> str:
    return f"{datetime.fromtimestamp(row.updated, UTC).astimezone():%Y-%m-%d}" if row.updated else ""
