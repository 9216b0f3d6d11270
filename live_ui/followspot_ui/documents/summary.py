"""What every document and the terminal say of a session, and the words in which they say it."""

from collections.abc import Iterator

from msgspec import Struct

from followspot.fold.files.paths import identity, relative
from followspot.fold.files.shell_changes import last_changes_by
from followspot.rows import ActionRow, BlindSpot, Check, CheckRun, Claim, Cost, SessionRow, Support, VerdictReport
from followspot.util.text import clip, counted
from followspot_ui.documents.whole import WholeSession, actions_of

_LINE_LENGTH = 60
_SUPPORT: dict[Support, str] = {
    "backed": "a {run} after the last change shows it",
    "contradicted": "the last {run} failed",
    "stale": "source was changed after the last {run}",
    "unsupported": "there was no {run}",
}
_RUNS = {"test": "test run", "lint": "lint run", "types": "type check"}
_BLIND_SPOTS: dict[BlindSpot, str] = {
    "no_exit_codes": "has no exit codes",
    "unread_calls": "has tool calls that could not be read",
    "unrecorded_commands": "ran commands in scripts that did not record their exit codes",
}


class FileChange(Struct):
    """What a session and its subagents did to one file."""

    path: str
    """From the session's folder, if it lies there."""
    state: str
    added: int = 0
    removed: int = 0


class Summary(Struct):
    """A session together with its subagents, without the feed."""

    row: SessionRow
    verdict: VerdictReport
    files: list[FileChange]
    cost: Cost | None


def summary_of(session: WholeSession) -> Summary:
    return Summary(session.row, session.verdict, _changes(session), cost_of(session))


def cost_of(session: WholeSession) -> Cost | None:
    """The session's cost, with that of its subagents."""
    costs = [member.row.cost for member in session.family() if member.row.cost]
    priced = [cost.usd for cost in costs if cost.usd is not None]
    unpriced = tuple(sorted({model for cost in costs for model in cost.unpriced}))
    return Cost(sum(priced) if priced else None, unpriced) if costs else None


def _changes(session: WholeSession) -> list[FileChange]:
    changes: dict[str, FileChange] = {}
    for file in (file for member in session.family() for file in member.files if file.state != "read"):
        change = changes.setdefault(identity(file.path), FileChange(shown_path(file.path, session.row), file.state))
        change.added += file.added
        change.removed += file.removed
    for key, (by_shell, _) in last_changes_by(actions_of([session])).items():
        state = "removed by a command" if by_shell.removed else "changed by a command"
        changes.setdefault(key, FileChange(shown_path(by_shell.path, session.row), state))
    return list(changes.values())


def name_of(session: SessionRow) -> str:
    return session.title or session.prompt or session.id


def shown_path(path: str, session: SessionRow) -> str:
    return relative(path, session.cwd) or path


def headline(session: SessionRow) -> str:
    """The verdict, and what it means."""
    match session.verdict:
        case "failing":
            number, claim = session.counts.standing, ", and the agent said otherwise" * session.contradicted
            return f"Failing: {counted(number, 'failure')} {'is' if number == 1 else 'are'} not fixed{claim}"
        case "unchecked":
            return "Unchecked: source was changed, and no check has passed since"
        case "passing":
            return "Passing: a check passed, and nothing is failing"
    return "No verdict: no check has passed, and nothing is failing" if session.verdict else "No verdict"


def doubts(session: SessionRow) -> Iterator[str]:
    """Why the verdict may not tell the whole story. Each completes "This session …"."""
    if session.blind_spot or not session.exit_codes:
        yield _BLIND_SPOTS[session.blind_spot or "no_exit_codes"]
    if session.error:
        yield "stopped on an error"
    elif session.counts.pending:
        yield f"has {counted(session.counts.pending, 'call')} with no result"


def status_of(action: ActionRow) -> str:
    if action.exit_code is not None:
        return f"exit {action.exit_code}"
    return "done" if action.status == "ok" else action.status


def title_of(run: CheckRun) -> str:
    """A run's title: its command, or its name first where the line does other things too."""
    is_alone = not any(joint in run.command for joint in ("&&", ";", "<<")) and run.name.split(" ")[0] in run.command
    return run.command if is_alone else f"{run.name} (in {clip(run.command, _LINE_LENGTH)})"


def evidence_of(check: Check) -> str:
    """A check's evidence, as in `3 failed; hidden by | tail`."""
    hidden = f"hidden by {check.hidden_by}" if check.hidden and check.hidden_by else None
    return "; ".join(filter(None, (check.evidence, hidden)))


def other_checks(verdict: VerdictReport) -> list[CheckRun]:
    """The last run of each check, less the failures that stand."""
    return [run for run in verdict.checks if run not in verdict.standing]


def outcome_of(run: CheckRun, verdict: VerdictReport) -> str:
    """A run's outcome. A failure that does not stand is "fixed" or "dismissed"."""
    if run.stale:
        return "stale"
    if run.outcome != "failed" or run in verdict.standing:
        return run.outcome
    return "dismissed" if run in verdict.dismissed else "fixed"


def support_of(claim: Claim) -> str:
    return f"{claim.support}: {grounds_of(claim)}"


def grounds_of(claim: Claim) -> str:
    return _SUPPORT[claim.support].format(run=_RUNS.get(claim.kind, claim.kind))


def dollars(cost: Cost) -> str:
    if cost.usd is None:
        return "no price known"
    amount = "under $0.01" if 0 < cost.usd < 0.005 else f"${cost.usd:,.2f}"
    return f"{amount} and {counted(len(cost.unpriced), 'model')} with no price" if cost.unpriced else amount


def line_counts(added: int, removed: int) -> str:
    return f"+{added} -{removed}" if added or removed else ""
