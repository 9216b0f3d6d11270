"""The lines that `report`, `status` and `tail` print of sessions and their rows."""

from collections.abc import Iterator

import click

from followspot.rows import ActionRow, Cost, MessageRow, SessionRow
from followspot.util.text import clip, counted, first_line, inert
from followspot_ui.documents import summary as words

_TEXT_LENGTH = 120
_LABEL_WIDTH = 9


def heading(row: SessionRow, cost: Cost | None) -> Iterator[str]:
    counts = row.counts
    name = words.name_of(row)
    yield click.style(inert(row.id if name == row.id else f"{name} ({row.id})"), bold=True)
    about = (row.agent, row.model, row.cwd, row.parent_id and f"subagent of {row.parent_id}", row.state)
    yield inert("  " + ", ".join(filter(None, about)))
    totals = (
        counted(counts.actions, "action"),
        f"{counts.red} red",
        counts.pending and f"{counts.pending} pending",
        words.line_counts(counts.added, counts.removed),
        cost and words.dollars(cost),
    )
    yield "  " + ", ".join(total for total in totals if total)
    yield from (f"  This session {doubt}, so a failure may be missing." for doubt in words.doubts(row))
    if row.error:
        yield labelled("error", excerpt(row.error), "red")


def prompt_line(row: MessageRow) -> str:
    return click.style(f"\n  > {excerpt(row.text)}", bold=True)


def action_lines(row: ActionRow, exit_codes: bool) -> Iterator[str]:
    """The action, and under it its error or the evidence of each check that failed."""
    is_unsure = row.status == "pending" or (row.kind == "terminal" and row.exit_code is None and not exit_codes)
    colour = "red" if row.is_red else "yellow" if is_unsure else "green"
    what = f"{row.verb.replace('_', ' ')} {excerpt(row.gist or row.object or '')}".rstrip()
    yield labelled(words.status_of(row), f"{what}  {words.line_counts(row.added, row.removed)}", colour)
    if row.error:
        yield labelled("", click.style(excerpt(row.error), dim=True))
    for check in row.checks:
        if check.outcome == "failed" and (evidence := words.evidence_of(check)):
            yield labelled("failed" * check.hidden, inert(evidence), "red")


def labelled(label: str, text: str, colour: str | None = None) -> str:
    padded = label.ljust(_LABEL_WIDTH)
    return f"  {click.style(padded, fg=colour) if colour else padded} {text}".rstrip()


def excerpt(text: str) -> str:
    return inert(clip(first_line(text), _TEXT_LENGTH))
