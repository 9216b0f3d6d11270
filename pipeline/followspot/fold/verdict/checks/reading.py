"""Reads the checks of one command from its line, output and exit code."""

from followspot.fold.runs import CheckKind, CheckOutcome, CheckSettings, Run, Scope
from followspot.fold.verdict import commands

_KINDS: dict[str, CheckKind] = {
    "test": "test", "vitest": "test", "jest": "test", "pytest": "test", "build": "build", "lint": "lint", "vet": "lint",
    "ruff": "lint", "eslint": "lint", "mypy": "types", "tsc": "types", "typecheck": "types", "commit": "delivery",
    "push": "delivery",
}  # fmt: skip


def read_checks(
    command: str,
    output: str,
    exit_code: int | None,
    folder: str | None = None,
    settings: CheckSettings | None = None,
    *,
    workdir: str | None = None,
    stashed: bool = False,
) -> list[Run]:
    """The checks and deliveries of a command line, in order.

    `folder` is the session's, `workdir` the one among the call's arguments, and `stashed` the state before the line.
    """
    passed = [] if exit_code else commands.passed_jobs(command, folder, output, has_code=exit_code is not None)
    runs = []
    for job in commands.passed_jobs(command, folder, ""):
        if kind := next((_KINDS[word] for word in job.task.split() if word in _KINDS), None):
            outcome: CheckOutcome = "passed" if job in passed else "failed"
            scope = Scope(job.folder or "", targets=job.targets, filters=(job.only,) if job.only else ())
            runs.append(Run(kind, job.task, outcome, outcome == "failed" and not exit_code, scope=scope))
    return runs


def stashed_after(command: str, output: str, exit_code: int | None, *, stashed: bool = False) -> bool:
    """Whether the changes are stashed after the line, given whether they were before it."""
    return "git stash pop" not in command and (stashed or "git stash" in command)
