"""A session's verdict and its evidence, for a terminal."""

from collections.abc import Iterator

import click

from followspot.rows import CheckRun, Cost, SessionRow, VerdictReport
from followspot.util.text import inert
from followspot_cli.report.lines import excerpt, heading, labelled
from followspot_ui.documents import summary as words

_FILES_NAMED = 3
COLOURS: dict[str | None, str] = {
    **dict.fromkeys(("failing", "failed", "contradicted"), "red"),
    **dict.fromkeys(("unchecked", "unknown", "stale", "unsupported"), "yellow"),
    **dict.fromkeys(("passing", "passed", "backed"), "green"),
}


def opening(row: SessionRow, verdict: VerdictReport, cost: Cost | None) -> Iterator[str]:
    """The verdict, and then whose it is."""
    yield from verdict_lines(row, verdict)
    yield ""
    yield from heading(row, cost)


def verdict_lines(row: SessionRow, verdict: VerdictReport) -> Iterator[str]:
    yield click.style(words.headline(row), fg=COLOURS.get(row.verdict), bold=True)
    last_of_each_kind = {run.kind: run for run in words.other_checks(verdict)}
    for run in [*verdict.standing, *last_of_each_kind.values()]:
        yield from _run(run, words.outcome_of(run, verdict))
    if paths := [excerpt(words.shown_path(file.path, row)) for file in verdict.changed]:
        more = f" and {len(paths) - _FILES_NAMED} more" * (len(paths) > _FILES_NAMED)
        yield labelled("unchecked", ", ".join(paths[:_FILES_NAMED]) + more, "yellow")
    for claim in verdict.claims:
        colour = COLOURS[claim.support]
        yield labelled("claim", f"“{excerpt(claim.text)}” is {click.style(words.support_of(claim), fg=colour)}")


def _run(run: CheckRun, outcome: str) -> Iterator[str]:
    yield labelled(outcome, excerpt(words.title_of(run)), COLOURS.get(outcome))
    if outcome == "failed" and (evidence := words.evidence_of(run)):
        yield labelled("", inert(evidence))
