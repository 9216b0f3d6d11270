"""Recognises a simple command as a check or a delivery, and reads from its arguments what it runs on."""

import posixpath
import re
from collections.abc import Sequence
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from followspot.fold.runs import CheckKind, CheckSettings, Scope
from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.catalog import Runner
from followspot.fold.verdict.checks.tasks import (
    SEPARATE_SUITES,
    TEST_FILE,
    Task,
    is_other_work,
    script_named,
    task_named,
)
from followspot.tools import programs
from followspot.tools.shell import Command

EVERY_SUITE = "*"
"""Among a scope's extras, it stands for all of them."""

_KINDS = get_args(CheckKind)
_FOLDER_OPTIONS = frozenset({"-C", "--prefix", "--cwd", "--dir", "--directory"})
_NO_CHECK = frozenset({"--help", "-h", "--version", "-version", "-help", "--watch"})
_LISTINGS = "--dry-run --list --listTests --collect-only"
_SELECTING_VARIABLE = re.compile(r"(?:\w*_)?(?:TESTS?|SPEC|PKGS?|PACKAGES?|FILES?|ARGS|RUN|FILTER|K|T)=.+")
_SKIPS_HOOKS = re.compile(
    r"(?:HUSKY|LEFTHOOK)=0|SKIP=.+|(?:HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE)=.+|core\.hooksPath=.*", re.IGNORECASE
)
_EXITS_ZERO = re.compile(r"--exit-zero|--(?:issues-)?exit-code[ =]0|-Dmaven\.test\.failure\.ignore(?!=false)")
_JOINED_VALUE = re.compile(r"(-[a-z-]+):(.+)|(-[a-zA-Z])([^=]{3,})")
_SCRIPT_FILE = re.compile(r".*\.(?:sh|bash|ps1|bat|cmd)|(?:.*/)?(?:scripts?|tools|ci|hack)/[^/]++")
_SCRIPT_ENDING = re.compile(r"\.[cm]?js$")
_WHOLE_PROJECT = frozenset({".", "*", "tsconfig.json", "./tsconfig.json"})
_DRIVE = re.compile(r"^(?:/mnt)?/([a-z])/|^([A-Za-z]):/")
_MOST_WORDS = 64
_MOST_OF_EACH = 16
_WORD_LENGTH = 200


class Place(Struct, frozen=True):
    """Where a command runs."""

    home: str = ""
    """The session's folder."""
    folder: str = ""
    """Where the line has moved to."""

    def moved_to(self, path: str) -> "Place":
        path = self.relative(path)
        is_absolute = path.startswith(("/", "~", "$")) or path == "."
        return Place(self.home, path if is_absolute else posixpath.normpath(posixpath.join(self.folder, path)))

    def relative(self, path: str) -> str:
        """A path with slashes, and relative to the session's folder if it is inside."""
        path, home = _with_slashes(path), _with_slashes(self.home).rstrip("/")
        if home and f"{path}/".startswith(f"{home}/"):
            path = path[len(home) + 1 :]
        return posixpath.normpath(path)


class Call(Struct, frozen=True, eq=False):
    """A command that runs a check or a delivery."""

    command: Command
    runner: Runner
    name: str
    kinds: tuple[CheckKind, ...]
    """Empty for a task that is a check only if its output shows one."""
    scope: Scope
    task: str = ""
    mixed: bool = False
    listing: bool = False
    formatter: bool = False
    strict: bool = False
    tolerant: bool = False
    quiet: bool = False
    skips_hooks: bool = False
    forced: bool = False
    reports_to_file: bool = False

    @property
    def exit_zero_option(self) -> str | None:
        """The option that makes it exit 0 whatever it finds."""
        found = _EXITS_ZERO.search(" ".join(self.command.words[:_MOST_WORDS]))
        return found[0] if found else None

    @property
    def has_telling_code(self) -> bool:
        """Whether its exit code says how it went."""
        return not (self.runner.exits_zero or self.exit_zero_option)


class _Arguments(Struct):
    """A command's arguments, sorted by what they mean to its runner."""

    place: Place
    operands: list[str] = []
    selected: dict[str, list[str]] = {}
    """By the field of a scope."""

    def add(self, part: str, *values: str) -> None:
        self.selected.setdefault(part, []).extend(values)


class _Options:
    """The options among a command's words, with or without `=value`."""

    def __init__(self, words: list[str]) -> None:
        self._given = {word.partition("=")[0] for word in words}

    def has(self, options: str) -> bool:
        return not self._given.isdisjoint(options.split())


def call_of(command: Command, place: Place, settings: CheckSettings) -> Call | None:
    """The check or delivery that a command runs, if any."""
    words = [word[:_WORD_LENGTH] for word in command.words[:_MOST_WORDS]]
    if not words or _first_match(settings.ignore, command) or not _NO_CHECK.isdisjoint(words):
        return None
    for kind in _KINDS:
        if pattern := _first_match(getattr(settings, kind), command):
            return _configured(command, words, place, kind, pattern)
    return _known(command, words, place) or _script(command, words, place)


def _first_match(patterns: Sequence[str], command: Command) -> str | None:
    if not patterns:
        return None
    lines = " ".join(command.words), " ".join(command.prefix + command.words)
    return next((pattern for pattern in patterns if any(programs.starts_like(line, pattern) for line in lines)), None)


def _configured(command: Command, words: list[str], place: Place, kind: CheckKind, pattern: str) -> Call:
    length = len(pattern.split())
    runner, name = catalog.runners()["script"], " ".join(words[:length])
    known = _known(command, words, place)
    if known and known.kinds:
        return replace(known, kinds=(kind,), mixed=False, formatter=False)
    scope = _scope(runner, _read_arguments(runner, words[length:], place))
    return Call(command, known.runner if known else runner, name, (kind,), scope, task=name)


def _known(command: Command, words: list[str], place: Place) -> Call | None:
    program = programs.name_of(words[0])
    if inner := _tool_inside(program, words):
        return _known(command, inner, place)
    if program == "build" and command.prefix[-1:] == ["-m"]:
        program, words = "python", ["python", "-m", *words]
    for spelling, runner in catalog.spellings(program):
        rest = _after(spelling, words[1:], runner)
        if rest is None:
            continue
        if runner is None or _Options(rest).has(runner.skip_options):
            return None
        name = " ".join([program, *spelling])
        return (_task if runner.tasks else _tool)(command, runner, name, rest, place)
    return None


def _tool_inside(program: str, words: list[str]) -> list[str]:
    """The words from a tool on, where an interpreter runs it: `python -B -m pytest`, `node node_modules/.bin/jest`."""
    if program == "go":
        return words[2:] if words[1:2] == ["run"] and "@" in "".join(words[2:3]) else []
    if program in ("sh", "bash") and words[1:2] and programs.name_of(words[1]) in ("gradlew", "mvnw"):
        return words[1:]
    if program not in ("python", "php", "node") or words[1:3] == ["-m", "build"]:
        return []
    at = words.index("-m") + 1 if "-m" in words[:5] and words[1].startswith("-") else _first_operand(words)
    name = _SCRIPT_ENDING.sub("", programs.name_of(words[at])) if at < len(words) else ""
    is_installed = program != "node" or "node_modules" in "".join(words[at : at + 1])
    return [name, *words[at + 1 :]] if is_installed and catalog.spellings(name) else []


def _first_operand(words: list[str]) -> int:
    operands = (at for at, word in enumerate(words) if at and not word.startswith("-") and "=" not in word)
    return next(operands, len(words))


def _after(spelling: list[str], words: list[str], runner: Runner | None) -> list[str] | None:
    """The words without those of the spelling, which may follow options: `git -C api commit`."""
    wanted, rest, before = spelling, [], ""
    for word in words:
        if wanted and word == wanted[0]:
            wanted = wanted[1:]
        elif wanted and not word.startswith(("-", "+")) and not _takes_a_value(before, runner):
            return None
        else:
            rest.append(word)
        before = word
    return None if wanted else rest


def _takes_a_value(option: str, runner: Runner | None) -> bool:
    return option in _FOLDER_OPTIONS or option == "-c" or (runner is not None and option in catalog.options(runner))


def _tool(command: Command, runner: Runner, name: str, words: list[str], place: Place) -> Call:
    has = _Options(words).has
    formatter = bool(runner.verify) and (has(runner.fix) or not has(runner.verify))
    skips_hooks = has(runner.hook_options) or any(map(_SKIPS_HOOKS.fullmatch, command.prefix + words))
    return Call(
        command,
        runner,
        name,
        ("build" if has(runner.compile_only) else runner.kind,),
        _scope(runner, _read_arguments(runner, words, place)),
        listing=has(f"{runner.listing} {_LISTINGS}") and not runner.verify,
        formatter=formatter,
        strict=not has(runner.lenient) if runner.lenient else has(runner.strict),
        tolerant=has(runner.tolerant),
        quiet=has(runner.quiet),
        skips_hooks=skips_hooks and bool(runner.hook_options),
        forced=bool(runner.force) and (has(runner.force) or any(word.startswith("+") for word in words)),
        reports_to_file=has(runner.to_file),
    )


def _task(command: Command, runner: Runner, name: str, words: list[str], place: Place) -> Call | None:
    if words[:1] == ["workspace"]:  # yarn workspace api test
        words = ["--workspace", *words[1:]]
    arguments = _read_arguments(runner, words, place)
    if runner.runs_programs and arguments.operands[:1] == ["exec"]:
        del arguments.operands[0]
    names = [name for given in arguments.selected.pop("task_options", ()) for name in given.split(",")]
    if runner.tasks == "options":
        names = names or ["test"]
    elif names:
        names, arguments.operands = names + arguments.operands, []
    else:
        count = 1 if runner.tasks == "first" else len(arguments.operands)
        names, arguments.operands = arguments.operands[:count] or runner.default.split(), arguments.operands[count:]
    if not names:
        return None
    if runner.runs_programs and names[0] in words:  # yarn jest
        inner = words[words.index(names[0]) :]
        if call := _known(command, inner, arguments.place) or (
            "." in names[0] and _script(command, ["sh", *inner], place)
        ):
            packages = (*arguments.selected.get("packages", ()), *call.scope.packages)
            return replace(call, scope=call.scope.within(packages))
    tasks = {}
    for one in names:
        package, _, last = one.rpartition(":") if runner.package_first else ("", "", one)
        if task := _task_of(runner, last, arguments):
            tasks[last] = task
            arguments.add("packages", *package.strip(":").split())
    if not tasks and (any(map(is_other_work, names)) or names[0] in runner.builtins.split()):
        return None
    call = _task_call(
        command, runner, f"{name} {' '.join(tasks or names)}", tasks or {names[0]: Task((), True)}, arguments
    )
    formatter = call.formatter and "--check" not in words
    has = _Options(words).has
    return replace(call, listing=has(f"{runner.listing} {_LISTINGS}"), formatter=formatter, quiet=has(runner.quiet))


def _task_of(runner: Runner, name: str, arguments: _Arguments) -> Task | None:
    skips_tests = any("test" in option.lower() for option in arguments.selected.get("exclusions", ()))
    if name in runner.builds_and_tests.split():
        return Task(("build",) if skips_tests else ("build", "test"), mixed=True)
    if name in runner.builds.split():
        return Task(("build",), mixed=True)
    if name in runner.tests.split():
        return Task(("test",), mixed=True)
    return task_named(name) or (Task(("test",), qualifiers=(name,)) if runner.tasks == "options" else None)


def _script(command: Command, words: list[str], place: Place) -> Call | None:
    """A script of the project, or a task of a wrapper such as `pdm run`."""
    is_interpreted = programs.name_of(words[0]) in programs.INTERPRETERS
    if is_interpreted:
        words = words[_first_operand(words) :]
    path = place.relative(words[0]) if words else ""
    is_file = "/" in _with_slashes(words[0]) or (is_interpreted and "." in path) if words else False
    if not (is_file or command.prefix[-1:] == ["run"]) or not path or " " in path or programs.is_scratch(path):
        return None
    runner = catalog.runners()["script"]
    arguments, file = _read_arguments(runner, words[1:], place), posixpath.basename(path)
    task = script_named(file)
    if TEST_FILE.fullmatch(file):
        arguments.operands.append(path)
    if task is None and _SCRIPT_FILE.fullmatch(path):
        if arguments.operands and (task := script_named(arguments.operands[0])):  # ./dev.sh test
            file = f"{file} {arguments.operands.pop(0)}"
        elif not is_other_work(file):
            task = Task((), mixed=True)
    return _task_call(command, runner, file, {file: task}, arguments) if task else None


def _task_call(command: Command, runner: Runner, name: str, tasks: dict[str, Task], arguments: _Arguments) -> Call:
    kinds = tuple(dict.fromkeys(kind for task in tasks.values() for kind in task.kinds))
    for task in tasks.values():
        for word in task.qualifiers:
            arguments.add("extras" if word in SEPARATE_SUITES else "parts", word)
        if task.wide:
            arguments.add("extras", EVERY_SUITE)
    if "test" not in kinds:
        excluded = arguments.selected.get("exclusions", [])
        arguments.selected["exclusions"] = [option for option in excluded if "test" not in option.lower()]
    return Call(
        command,
        runner,
        name[:_WORD_LENGTH],
        kinds,
        _scope(runner, arguments),
        task=" ".join(tasks)[:_WORD_LENGTH],
        mixed=len(kinds) > 1 or any(task.mixed for task in tasks.values()),
        formatter=all(task.formats for task in tasks.values()),
    )


def _read_arguments(runner: Runner, words: list[str], place: Place) -> _Arguments:
    arguments, meanings = _Arguments(place), catalog.options(runner)
    waiting = words[::-1]
    while waiting:
        word = waiting.pop()
        option, equals, value = _split_option(word, runner)
        part = meanings.get(option) or ("folder" if option in _FOLDER_OPTIONS else None)
        if part is None:
            if _SELECTING_VARIABLE.fullmatch(word):
                arguments.add("filters", word)
            elif not (word.startswith(("-", "+")) or word.isdecimal() or (equals and "::" not in option)):
                arguments.operands.append(word)
            continue
        if not equals and option not in runner.flags.split() and waiting and not waiting[-1].startswith("-"):
            value = waiting.pop()
        if part == "folder":
            arguments.place = arguments.place.moved_to(value)
        elif part == "targets":
            arguments.operands.append(value)
        elif part not in ("values", "to_file"):
            arguments.add(
                part, value if value and part in ("names", "packages", "task_options") else f"{option} {value}".strip()
            )
    return arguments


def _split_option(word: str, runner: Runner) -> tuple[str, str, str]:
    """An option, what joins it to its value, and the value: `--skip=cart`, `-kcart`, `-only-testing:Cart`."""
    if joined := _JOINED_VALUE.fullmatch(word):
        option, value = filter(None, joined.groups())
        selecting = f"{runner.names} {runner.filters} {runner.packages} {runner.exclusions}"
        if runner.name != "script" and option in selecting.split() and word not in catalog.options(runner):
            return option, "=", value
    return word.partition("=")


def _scope(runner: Runner, arguments: _Arguments) -> Scope:
    place = arguments.place
    if runner.operands in ("names", "packages"):
        arguments.add(runner.operands, *arguments.operands)
    if not _WHOLE_PROJECT.isdisjoint(arguments.selected.get("packages", ())):
        del arguments.selected["packages"]
    targets = [place.relative(word) for word in arguments.operands] if runner.operands == "targets" else []
    scratch = programs.is_scratch(place.folder) or (bool(targets) and all(map(programs.is_scratch, targets)))
    if (
        "..." in targets
        or any(one.endswith((".sln", ".slnx")) for one in targets)
        or ("." in targets and not runner.exact_targets)
    ):
        targets = []
    arguments.add("targets", *targets)
    parts = {part: tuple(sorted(set(values))[:_MOST_OF_EACH]) for part, values in arguments.selected.items()}
    return Scope(folder=place.folder[-_WORD_LENGTH:], scratch=scratch, **parts)


def _with_slashes(path: str) -> str:
    """`C:\\app`, `/c/app` and `/mnt/c/app` are one folder."""
    return _DRIVE.sub(lambda drive: f"/{(drive[1] or drive[2]).lower()}/", path.replace("\\", "/"))
