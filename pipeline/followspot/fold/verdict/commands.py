"""Decides when two commands that are not checks are the same job, however they are typed. See docs/alerts.md."""

import re
from itertools import pairwise

from msgspec import Struct

from followspot.fold.facts import Job
from followspot.tools import programs
from followspot.tools.flow import Fate, fates
from followspot.tools.shell import Block, Command, commands_in, parse

_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")
_PATH = re.compile(r"[^\s/.]*+[/.]\S*+")
_EVERYTHING = frozenset({"", ".", "test", "tests", "src"})
_SIGNS_OF_FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b"
    r"|^(?:--- FAIL|FAIL|ERROR|BUILD FAIL|Traceback \(|panic:|fatal:|npm (?:ERR!|error)|make.*\*\*\*)"
    r"|\b[Ee]rror(?:\[\w+\]| TS\d+)?:|command not found|(?i:\bexit(?: code| status)?[:= ]+[1-9])",
    re.MULTILINE,
)
_READ_OUTPUT = 4000
_NAME_LENGTH = 200
_MOST_TARGETS = 16


class _Step(Struct, frozen=True):
    """One command of a line."""

    job: Job
    command: Command
    is_late: bool
    """It is in the line's last chain, or the line passes on an earlier code."""
    answers: bool
    """Its exit code 1 means "no"."""

    @property
    def works(self) -> bool:
        return not self.answers and self.job.task not in programs.INCIDENTAL


def failed_job(line: str, folder: str | None, exit_code: int) -> Job | None:
    """The job to blame for a non-zero exit code. None where the code is an answer, like grep's 1."""
    script = parse(line)
    if not (steps := _steps(script, folder)):
        return Job("")
    deciding, late = _deciding(script, steps), [step for step in steps if step.is_late]
    if exit_code == 1 and any(step.answers for step in deciding) and not any(step.works for step in deciding):
        return None
    suspects = [step for step in deciding if step.works] or [step for step in late if step.works]
    job = (suspects or [step for step in late if step.answers] or steps)[-1].job
    asks = suspects and all(step.job.task.rpartition(" ")[2] in programs.QUERY_OPTIONS for step in suspects)
    return None if asks else job


def main_job(line: str, folder: str | None) -> Job | None:
    """The last job of a line that does work, as opposed to looking around."""
    steps = _steps(parse(line), folder)
    return next((step.job for step in reversed(steps) if step.works and not step.job.probe), None)


def passed_jobs(line: str, folder: str | None, output: str, *, has_code: bool = True) -> list[Job]:
    """The jobs that a line which did not fail speaks for.

    In `pytest | tail` the code is tail's, so there pytest has passed only if its output shows no failure.
    So it is with every job of a line whose exit code was not recorded.
    """
    script = parse(line)
    steps = _steps(script, folder)
    deciding = _deciding(script, steps) if has_code else []
    doubtful = len(deciding) < len(steps) and _SIGNS_OF_FAILURE.search(output[-_READ_OUTPUT:])
    return [step.job for step in (deciding if doubtful else steps)]


def covers(passed: Job, failed: Job) -> bool:
    """Whether the job that passed ran all that the failed one did."""
    if passed.task != failed.task:
        return False
    if failed.throwaway or failed.probe:
        return True
    if passed.only not in failed.only or (passed.folder and failed.folder and passed.folder != failed.folder):
        return False
    if not (passed.targets and failed.targets):
        return not passed.targets
    return all(_is_among(target, passed.targets) for target in failed.targets)


def folder_name(path: str) -> str | None:
    """The last part of a path. A `cd` is relative to wherever the agent's shell was, which is not recorded."""
    name = path.replace("\\", "/").rstrip("/").rpartition("/")[2][:_NAME_LENGTH]
    return None if name in ("", ".", "..", "-") or "$" in name else name


def _is_among(target: str, wider: tuple[str, ...]) -> bool:
    """Whether a target is one of the others, or inside one."""
    return target in wider or any(target.startswith((wide + "/", wide + ":")) for wide in wider)


def _deciding(script: Block, steps: list[_Step]) -> list[_Step]:
    """The steps whose failure would show in the line's exit code."""
    if_passed = fates(script, {script: Fate.PASSED}) or {}
    return [step for step in steps if Fate.FAILED not in if_passed.get(step.command, Fate.ANY)]


def _steps(script: Block, folder: str | None) -> list[_Step]:
    home = folder.replace("\\", "/").rstrip("/") + "/" if folder else ""
    commands = [command for command in script.commands if command.words]
    if not commands:
        return []
    late = set(commands if commands[-1].program == "exit" else commands_in(script.chains[-1]))
    steps, moved_to = [], None
    for command in commands:
        arguments = [word.replace("\\", "/").removeprefix(home) for word in command.words[1:]]
        job = _job(command.program, arguments, moved_to)
        if job.task == "cd" and arguments:
            moved_to = folder_name(command.words[-1])
        steps.append(_Step(job, command, command in late, _answers(job, arguments)))
    return steps


def _answers(job: Job, arguments: list[str]) -> bool:
    if job.task == "git config":  # it reads a key unless it is given a value too
        operands = [word for word in arguments[arguments.index("config") + 1 :] if not word.startswith("-")]
        return len(operands) < 2 or any(word.lstrip("-").startswith("get") for word in arguments)
    return job.task in programs.ANSWERERS


def _is_throwaway(path: str) -> bool:
    return "$" in path or programs.is_scratch(path)


def _job(program: str, arguments: list[str], folder: str | None) -> Job:
    task, only = [program], ""
    targets: list[str] = []
    wants_name = not (
        program in programs.PATH_TAKERS or program in programs.INCIDENTAL or program in programs.ANSWERERS
    )
    for before, word in pairwise(["", *arguments]):
        if before in programs.NARROWING_OPTIONS:
            only = word
        elif before == "-C":
            folder = folder_name(word)
        elif word in programs.REHEARSAL_OPTIONS:
            task.append(word)
        elif word.startswith("-"):
            option, _, value = word.partition("=")
            only = value if option in programs.NARROWING_OPTIONS else only
        elif wants_name and program in programs.INTERPRETERS:
            if not _PATH.fullmatch(word) or before in ("-c", "-e") or _is_throwaway(word):
                break
            task.append(word.rpartition("/")[2])
            wants_name = False
        elif wants_name and not targets and _SUBCOMMAND.fullmatch(word):
            if word != "run" or program not in programs.SCRIPT_RUNNERS:
                task.append(word)
            wants_name = word in programs.SUBCOMMAND_GROUPS
        elif not before.startswith("-") or _PATH.fullmatch(word):
            targets.append(word.removesuffix("...").rstrip("/").removeprefix("./")[:_NAME_LENGTH])
    is_inline = wants_name and program in programs.INTERPRETERS
    throwaway = is_inline or (bool(targets) and all(map(_is_throwaway, targets)))
    if throwaway or not _EVERYTHING.isdisjoint(targets):
        targets = []
    name = " ".join(task)[:_NAME_LENGTH]
    probe = name in programs.PROBES or task[-1] in programs.REHEARSAL_OPTIONS
    return Job(name, tuple(sorted(targets)[:_MOST_TARGETS]), only[:_NAME_LENGTH], folder, throwaway, probe)
