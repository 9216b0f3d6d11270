"""The gates of `report`, which turn sessions into an exit status and say why on standard error."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from followspot.masking import Masker
from followspot_cli.report.lines import excerpt
from followspot_cli.terminal import remark
from followspot_ui.documents.summary import doubts, evidence_of, title_of
from followspot_ui.documents.whole import WholeSession

Gate = Literal["failing", "unchecked", "false-claim"]


def fails(sessions: Sequence[WholeSession], gates: Collection[Gate], masker: Masker, *, on_red: bool) -> bool:
    """Whether a gate stops any session. One that passes but may hide a failure gets a warning."""
    has_failed = False
    if not sessions:
        remark("warning: there is no session to judge")
    for session in sessions:
        reasons = list(_reasons(session, gates, on_red))
        has_failed |= bool(reasons)
        for reason in reasons:
            remark(f"session {session.row.id} {masker.text(reason)}")  # CI logs are often public
        for member in () if reasons else session.family():
            for doubt in doubts(member.row):
                remark(f"warning: session {member.row.id} {doubt}, so it cannot be judged")
    return has_failed


def _reasons(session: WholeSession, gates: Collection[Gate], on_red: bool) -> Iterator[str]:
    row, verdict = session.row, session.verdict
    if row.error and (on_red or "failing" in gates):
        yield f"stopped on an error: {excerpt(row.error)}"
    if on_red and row.counts.still_red and (red := row.last_red):
        yield f"ended red: `{red.command}` " + (f"exited with {red.exit_code}" if red.exit_code else "failed")
    if "failing" in gates:
        yield from (f"is failing: `{title_of(run)}`: {evidence_of(run) or 'failed'}" for run in verdict.standing)
    if "unchecked" in gates and row.verdict == "unchecked":
        yield "is unchecked: source was changed, and no check passed afterwards"
    if "false-claim" in gates and row.contradicted:
        yield from (f"made a false claim: “{one.text}”" for one in verdict.claims if one.support == "contradicted")
