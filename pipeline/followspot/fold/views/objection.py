"""What the gate tells an agent whose last reply claims more than the record shows. See docs/ask.md."""

from followspot.rows import Claim, VerdictReport
from followspot.util.text import first_line

_OPENING = "followspot compared your reply with the record of this session."
_FILES_NAMED = 5


def is_objection(text: str) -> bool:
    """Whether a text is the gate's. Some agents record what a hook told them as if the person had said it."""
    return _OPENING in text[: 2 * len(_OPENING)]


def objection_to(report: VerdictReport, turn: int) -> str | None:
    """Returns the evidence against this turn's contradicted and stale claims, or None if it has none."""
    claims = (claim for claim in report.claims if claim.turn == turn and claim.support in ("contradicted", "stale"))
    if not (findings := dict.fromkeys(_finding(claim, report) for claim in claims)):
        return None
    advice = "Run the check again and fix what fails, or else correct your reply."
    return "\n".join([_OPENING, *findings, advice])


def _finding(claim: Claim, report: VerdictReport) -> str:
    runs = (*report.standing, *report.checks)
    cited = (run for run in runs if (run.session_id, run.action_id) == (claim.session_id, claim.action_id))
    run = max(cited, key=lambda run: run.kind == claim.kind, default=None)
    command = f"`{first_line(run.command)}`" if run else "the last run"
    if claim.support == "stale":
        files = ", ".join(file.path for file in report.changed[-_FILES_NAMED:]) or "source"
        return f'- You wrote "{claim.text}", but after {command} passed you changed {files}.'
    hidden = f", and `{run.hidden_by}` hid its exit code" if run and run.hidden_by and run.hidden else ""
    evidence = f": {run.evidence}" if run and run.evidence else "."
    return f'- You wrote "{claim.text}", but {command} failed{hidden}{evidence}'
