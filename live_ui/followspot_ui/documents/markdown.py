"""Sessions as Markdown that is short enough for a pull request.

All that an agent wrote is set as code, where it can be no link, image, mention or markup.
"""

import re
from collections.abc import Iterator, Sequence

from followspot.rows import CheckRun, Verdict
from followspot.util.text import clip, counted, first_line, inert
from followspot_ui.documents import summary as words
from followspot_ui.documents.summary import FileChange, Summary

_MOST_ITEMS = 20
_TEXT_LENGTH = 240
_SIGNS: dict[Verdict | None, str] = {"failing": "❌ ", "unchecked": "⚠️ ", "passing": "✅ "}


def as_markdown(summaries: Sequence[Summary]) -> str:
    return "\n\n".join(block for summary in summaries for block in _blocks(summary)) + "\n"


def _blocks(summary: Summary) -> Iterator[str]:
    row, verdict = summary.row, summary.verdict
    yield f"## {_SIGNS.get(row.verdict, '')}{words.headline(row)}"
    names = [_code(text) for text in (words.name_of(row), row.agent, row.model, row.branch) if text]
    totals = [counted(row.counts.turns, "turn"), counted(row.counts.actions, "action")]
    yield " · ".join([*names, *totals, *([words.dollars(summary.cost)] if summary.cost else [])])
    yield from (f"> This session {doubt}, so a failure may be missing." for doubt in words.doubts(row))
    yield from _section("What failed", [_run(run.kind, run) for run in verdict.standing])
    yield from _section("Claims", [f"{_code(claim.text)} is {words.support_of(claim)}" for claim in verdict.claims])
    others = [_run(f"{run.kind}, {words.outcome_of(run, verdict)}", run) for run in words.other_checks(verdict)]
    yield from _section("Other checks" if verdict.standing else "Checks", others)
    unchecked = {words.shown_path(file.path, row) for file in verdict.changed}
    yield from _section("Files", [_file(file, file.path in unchecked) for file in summary.files])


def _section(title: str, items: list[str]) -> Iterator[str]:
    if items:
        more = [f"and {len(items) - _MOST_ITEMS} more"] if len(items) > _MOST_ITEMS else []
        yield f"### {title}"
        yield "\n".join(f"- {item}" for item in [*items[:_MOST_ITEMS], *more])


def _run(label: str, run: CheckRun) -> str:
    evidence = f"\\\n  {_code(run.evidence)}" if run.evidence else ""
    hidden = f", hidden by {_code(run.hidden_by)}" if run.hidden and run.hidden_by else ""
    return f"{label}: {_code(words.title_of(run))}{hidden}{evidence}"


def _file(file: FileChange, is_unchecked: bool) -> str:
    facts = (file.state, words.line_counts(file.added, file.removed), "unchecked" * is_unchecked)
    return f"{_code(file.path)} {', '.join(filter(None, facts))}"


def _code(text: str) -> str:
    text = inert(clip(first_line(text), _TEXT_LENGTH)) or " "
    ticks = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (ticks + 1), " " * bool(ticks)
    return f"{fence}{pad}{text}{pad}{fence}"
