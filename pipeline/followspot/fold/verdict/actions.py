"""Reads what one finished action means for the verdict: the checks that it ran and the source that it changed."""

import re

from msgspec.structs import replace

from followspot.fold.entries import Action
from followspot.fold.facts import Job
from followspot.fold.files.changes import Read
from followspot.fold.files.history import operations_in
from followspot.fold.files.paths import identity, resolve
from followspot.fold.files.shell_changes import changes_by
from followspot.fold.runs import CheckSettings, Run
from followspot.fold.verdict.checks import kinds_passed_in, read_checks
from followspot.fold.verdict.commands import failed_job, folder_name, passed_jobs
from followspot.tools import arguments as spelt
from followspot.tools.status import printed_by
from followspot.util.jsontext import as_object

_MOST_RUNS = 16
_MOST_PATHS = 100
_PATH_LENGTH = 500

_NOT_SOURCE = re.compile(
    r"""\.(?:md|mdx|mdc|markdown|rst|adoc|org|log|png|jpe?g|gif|webp|ico|pdf|bak|orig|tmp)$
    | (?:^|/)(?!requirements|constraints|cmakelists)[^/]*\.txt$
    | (?:^|/)docs?/.*\.(?:svg|html|drawio|puml|mmd)$
    | (?:^|/)(?:issue|pull_request)_template/
    | (?:^|/)(?:licen[cs]e|copying|notice|readme|changelog|authors|codeowners|todo|\.gitignore|\.gitattributes)$
    | (?:^|/)(?:\.(?:git|claude|codex|gemini|cursor|opencode|vscode|idea|venv)|node_modules|\.?tmp)/(?!worktrees/)""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(
    r"""\.(?:c|cc|cpp|cs|css|clj|dart|exs?|erl|go|h|hpp|hs|java|[cm]?[jt]sx?|kts?|lua|m|ml|php|pl|py|rb|rs|scala|scss|sh
    | sql|svelte|swift|vue|zig)$""",
    re.VERBOSE,
)
_SCRATCH = re.compile(r"(?:/private|/var)?/tmp/|(?:/private)?/var/folders/|/dev/|.*/AppData/Local/Temp/", re.IGNORECASE)


def command_of(action: Action) -> str:
    """All lines of a terminal's command, and the object of any other action."""
    assert action.row is not None
    assert action.call is not None
    command = spelt.command(as_object(action.call.arguments)) if action.row.kind == "terminal" else None
    return command or action.row.object or ""


def has_run(action: Action) -> bool:
    """Whether it is a command that ran to an end: not refused, and not still in the background."""
    row = action.row
    assert row is not None
    goes_on = row.status == "ok" and row.exit_code is None and row.verb == "ran_background"
    return row.kind == "terminal" and not (row.refused or goes_on)


def runs_of(action: Action, settings: CheckSettings) -> tuple[Run, ...]:
    row, result = action.row, action.result
    assert row is not None
    assert result is not None
    if row.kind != "terminal" or row.refused:
        return ()
    runs = read_checks(
        command_of(action),
        printed_by(result),
        row.exit_code,
        action.cwd,
        settings,
        workdir=_workdir(action),
        stashed=action.stashed,
    )[-_MOST_RUNS:]
    if not has_run(action):  # the agent may learn the outcome from a file, so no claim can be contradicted
        return tuple(replace(run, outcome="unknown", hidden=False, hidden_by=None, evidence=None) for run in runs)
    if row.status == "error":  # it was cut short or blocked, so its silence proves nothing
        return tuple(replace(run, outcome="unknown") if run.outcome == "passed" else run for run in runs)
    return tuple(runs)


def shows_unseen_pass(action: Action, runs: tuple[Run, ...]) -> bool:
    """Whether its output ends with the pass of a check that is not among its runs, as with `ssh host pytest`."""
    assert action.result is not None
    kinds = {run.kind for run in runs}
    return "test" not in kinds and not kinds_passed_in(printed_by(action.result)) <= kinds


def job_failed_by(action: Action) -> Job | None:
    row = action.row
    assert row is not None
    job = failed_job(command_of(action), action.cwd, row.exit_code) if row.exit_code else None
    return job and _in_workdir(job, action)


def jobs_passed_by(action: Action) -> list[Job]:
    row, result = action.row, action.result
    assert row is not None
    assert result is not None
    jobs = passed_jobs(command_of(action), action.cwd, printed_by(result), has_code=row.exit_code is not None)
    return [_in_workdir(job, action) for job in jobs]


def source_changed_by(action: Action) -> tuple[str, ...]:
    """Commands also write logs and remove what was built, so of their files only those of a known language count."""
    assert action.row is not None
    if action.row.status != "ok":
        return ()
    paths = [resolve(one.path, action.cwd) for one in operations_in(action) if not isinstance(one, Read)]
    paths += (change.path for change in changes_by(action) if _CODE.search(change.path[-_PATH_LENGTH:]))
    return tuple(path[-_PATH_LENGTH:] for path in dict.fromkeys(paths) if is_source(path, action.cwd))[:_MOST_PATHS]


def is_source(path: str, folder: str | None) -> bool:
    """Whether a change of this file could change a check's outcome. Docs, notes and scratch files cannot."""
    path = identity(path).replace("\\", "/")
    project = identity(resolve(folder, None)).replace("\\", "/").rstrip("/") + "/" if folder else None
    if project and path.startswith(project):
        path = path.removeprefix(project)
    elif _SCRATCH.match(path):
        return False
    return not _NOT_SOURCE.search(path[-_PATH_LENGTH:])


def _workdir(action: Action) -> str | None:
    assert action.call is not None
    return spelt.text(as_object(action.call.arguments), spelt.FOLDER)


def _in_workdir(job: Job, action: Action) -> Job:
    """A folder among the call's arguments counts as a `cd` does."""
    folder = _workdir(action)
    return replace(job, folder=folder_name(folder)) if folder and job.folder is None else job
