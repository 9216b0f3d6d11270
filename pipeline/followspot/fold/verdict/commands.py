"""What counts as the same command. Agents rarely type one twice alike. See docs/alerts.md."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from followspot.fold.entries import Job
from followspot.tools import programs
from followspot.tools.shell import Simple, simple_commands
from followspot.util.caching import cached_if_short

_ASSIGNMENT = re.compile(r"[\w$:]+=")
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")
_PATH = re.compile(r"[^\s/.]*+[/.]\S*+")
_SCRIPT_FLAG = re.compile(r"-[a-z]*c|-[Cc]ommand")
_VERSIONED = re.compile(r"(python|pip)[\d.]*")
_STRICT = re.compile(r"\bset -[a-z]*e|\bpipefail\b")
_THROWAWAY = re.compile(r"\$|^(?:/private|/var)?/tmp/|^/var/folders/|/Temp/")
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
_MOST_SHELLS = 3


class _Step(Struct, frozen=True):
    job: Job
    after: str

    @property
    def answers(self) -> bool:
        return self.job.task in programs.ANSWERERS

    @property
    def works(self) -> bool:
        return not self.answers and self.job.task not in programs.INCIDENTAL


def failed_job(line: str, folder: str | None, exit_code: int) -> Job | None:
    """The job to blame for a non-zero exit code. None where the code is an answer, like grep's 1."""
    steps = _steps(line, folder)
    if not steps:
        return Job("")
    deciding = _deciding(line, steps)
    if exit_code == 1 and any(step.answers for step in deciding) and not any(step.works for step in deciding):
        return None
    start = 0 if steps[-1].job.task in programs.RELAYS or _STRICT.search(line) else _last_list(steps)
    suspects = [step for step in deciding if step.works] or [step for step in steps[start:] if step.works]
    return (suspects or [step for step in steps[start:] if step.answers] or steps)[-1].job


def passed_jobs(line: str, folder: str | None, output: str, *, has_code: bool = True) -> list[Job]:
    """The jobs that a line which did not fail speaks for.

    In `pytest | tail` the code is tail's, so there pytest has passed only if its output shows no failure.
    So it is with every job of a line whose exit code was not recorded.
    """
    steps = _steps(line, folder)
    deciding = _deciding(line, steps) if has_code else []
    doubtful = len(deciding) < len(steps) and _SIGNS_OF_FAILURE.search(output[-_READ_OUTPUT:])
    return [step.job for step in (deciding if doubtful else steps)]


def covers(passed: Job, failed: Job) -> bool:
    """Whether the one ran all that the other did."""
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
    """Its last part: a `cd` is relative to wherever the agent's shell was, which is not recorded."""
    name = path.replace("\\", "/").rstrip("/").rpartition("/")[2][:_NAME_LENGTH]
    return None if name in ("", ".", "..", "-") or "$" in name else name


def _is_among(target: str, wider: tuple[str, ...]) -> bool:
    """Itself, or the folder or file that it is a part of."""
    return target in wider or any(target.startswith((wide + "/", wide + ":")) for wide in wider)


def _last_list(steps: Sequence[_Step]) -> int:
    return max((at for at, step in enumerate(steps) if step.after == ";"), default=0)


def _deciding(line: str, steps: Sequence[_Step]) -> Sequence[_Step]:
    """The steps whose failure the line's exit code would show."""
    if len(steps) == 1 or _STRICT.search(line):
        return steps
    deciding, piped = [], False
    for step in reversed(steps):
        if not piped:
            deciding.append(step)
        if step.after in (";", "||"):
            break
        piped = step.after == "|"
    return deciding[::-1]


@cached_if_short
def _steps(line: str, folder: str | None) -> Sequence[_Step]:
    home = folder.replace("\\", "/").rstrip("/") + "/" if folder else ""
    steps, moved_to = [], None
    for words, after in _unwrapped(line):
        job = _job(_program(words[0]), [word.replace("\\", "/").removeprefix(home) for word in words[1:]], moved_to)
        if job.task == "cd" and len(words) > 1:
            moved_to = folder_name(words[-1])
        steps.append(_Step(job, after))
    return steps


def _unwrapped(line: str, depth: int = 0) -> Iterator[Simple]:
    for words, after in simple_commands(line):
        words = _without_wrappers(words)
        is_script = len(words) > 2 and _SCRIPT_FLAG.fullmatch(words[-2]) and _program(words[0]) in programs.SHELLS
        inner = list(_unwrapped(words[-1], depth + 1)) if is_script and depth < _MOST_SHELLS else []
        if inner:
            yield Simple(inner[0].words, after)
            yield from inner[1:]
        elif words:
            yield Simple(words, after)


def _without_wrappers(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
        name = _program(word)
        if following == "=":
            return []  # PowerShell's assignment
        if (
            f"{name} {following}" in programs.WRAPPERS
            or (name, following) == ("python", "-m")
            or (at and word in programs.WRAPPER_OPTIONS)
        ):
            at += 2
        elif name in programs.WRAPPERS or _ASSIGNMENT.match(word) or (at and word[:1] in "-0123456789"):
            at += 1
        else:
            break
    return words[at:]


def _program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else name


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
            if not _PATH.fullmatch(word) or before in ("-c", "-e") or _THROWAWAY.search(word):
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
    throwaway = is_inline or (bool(targets) and all(map(_THROWAWAY.search, targets)))
    if throwaway or not _EVERYTHING.isdisjoint(targets):
        targets = []
    name = " ".join(task)[:_NAME_LENGTH]
    probe = name in programs.PROBES or task[-1] in programs.REHEARSAL_OPTIONS
    return Job(name, tuple(sorted(targets)[:_MOST_TARGETS]), only[:_NAME_LENGTH], folder, throwaway, probe)
