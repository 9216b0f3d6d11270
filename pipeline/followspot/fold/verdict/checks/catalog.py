"""The table of runners, loaded from runners.toml."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from followspot.fold.runs import CheckKind

Patterns = tuple[str, ...]

_FEW_PATTERNS = 3


class Runner(Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    """How one tool is called, and how its output reads. A list of options is a string with spaces between them."""

    kind: CheckKind
    name: str = ""
    language: str = ""
    implies: str = ""
    """A runner whose work is part of this one's, as compiling is of `go test`."""

    commands: str = ""
    """The words that call it, separated by commas. A semicolon separates tools that only read alike."""
    skip: str = ""
    """Commands that begin the same way, and are no check."""
    tasks: Literal["", "first", "all", "options"] = ""
    """For a task runner: whether the first operand names a task, all do, or its options choose."""
    task_options: str = ""
    """Options whose values are tasks."""
    default: str = ""
    """The task that runs if none is named."""
    builds: str = ""
    """Tasks that build, though their names do not say so."""
    tests: str = ""
    builds_and_tests: str = ""
    builtins: str = ""
    """Its own subcommands, which are no tasks."""
    uses: str = ""
    """The tools that its tasks run, for when the output does not show them."""
    runs_programs: bool = False
    """The name of a program may stand for a task, as in `yarn jest`."""
    package_first: bool = False
    """A task may be written `package:task`."""
    operands: Literal["targets", "names", "packages", "ignored"] = "targets"
    by_substring: bool = False
    """A target selects every file whose path contains it."""
    exact_targets: bool = False
    """A folder does not include those below it, unless it ends in `/...`."""

    targets: str = ""
    """Options whose values are targets."""
    names: str = ""
    """Options that select tests by name."""
    filters: str = ""
    """Other options that select part of the work."""
    packages: str = ""
    exclusions: str = ""
    extras: str = ""
    values: str = ""
    """Other options that take a value, which is therefore no target."""
    to_file: str = ""
    """Options that send its report to a file."""
    flags: str = ""
    """Those of the options above that take no value."""
    listing: str = ""
    skip_options: str = ""
    """Options with which it is no check."""
    compile_only: str = ""
    fix: str = ""
    """For a formatter: the options that make it rewrite files, even beside those of `verify`."""
    verify: str = ""
    """For a formatter: the options that make it check instead."""
    strict: str = ""
    """Options that make `warnings` matter."""
    lenient: str = ""
    """For a tool to which they matter by default: the options that stop that."""
    tolerant: str = ""
    """Options with which it may pass despite its findings. Only `fatal` lines then show a failure."""
    force: str = ""
    hook_options: str = ""
    """For a command that runs hooks: the options that skip them."""

    failed: Patterns = ()
    """Lines that say it failed, the best evidence first."""
    passed: Patterns = ()
    """Lines that say it passed, unless one says that it failed."""
    errors: Patterns = ()
    """Diagnostics. They show a failure where no line says that it passed."""
    uncompiled: Patterns = ()
    """Lines that say the code does not compile. They tell a compiler's errors from those of a linter that runs it."""
    finished: Patterns = ()
    """Lines that show a pass only if they are the last."""
    warnings: Patterns = ()
    fatal: Patterns = ()
    empty: Patterns = ()
    """Lines that say there was nothing to do."""
    refused: Patterns = ()
    """Lines that say it never started, beside those in `Signs`."""
    overriding_empty: bool = False
    """It prints its usual summary even then."""
    failure_line: str = ""
    """A typical line of failure, if one may come with `passed` lines. A pass then counts only if this would show."""
    needs_whole: bool = False
    """Nothing at the end of its output recalls an earlier failure."""
    silent: bool = False
    """It prints little or nothing when it passes."""
    quiet: str = ""
    """Options that make it silent."""
    announces: bool = False
    """It always ends a failure with a line that is known here, so an ending without one is a pass."""
    exits_zero: bool = False
    """Its exit code is 0 even when it finds something."""
    generic: bool = False
    """Its lines could be anyone's, so they are read only where it is known to have run."""
    fallback: bool = False
    """It stands for any tool that is not known, and is read where no known one has spoken."""
    failed_tests: Patterns = ()
    """Lines that name a failed test, in the groups `test` and `place`."""
    passed_tests: Patterns = ()
    failed_parts: Patterns = ()
    """Lines that name a module or environment in which a task failed, in the group `part`."""
    before_parts: Patterns = ()
    """Lines that come before all of those, and so show that `tail` has cut none."""
    place_follows: bool = False
    """A file or package is named after its tests, not before."""


class Signs(Struct, frozen=True, forbid_unknown_fields=True):
    """Lines that mean the same whichever tool prints them."""

    refused: Patterns
    """It never started: a missing program or script, or a wrong option."""
    crashed: Patterns
    """It could not load the code, or died. These count only where the runner itself has said nothing."""
    fatal_endings: Patterns
    """The same, but only as the very end of the output."""
    trouble: Patterns
    """Loose words of failure."""
    harmless: Patterns
    """Lines in which such words mean nothing: warnings and quoted source."""
    chatter: Patterns
    """What may come with a silent tool's pass: an agent's notes, downloads and the names of what it works on."""
    banners: Patterns
    """A task runner says what it runs."""
    openings: Patterns
    """Those that are always the first line."""
    strict: Patterns
    """A task runs a tool for which warnings matter."""


@cache
def runners() -> dict[str, Runner]:
    """Every runner by its name, in the order of the file."""
    table = msgspec.toml.decode(_read("runners.toml"), type=dict[str, Runner])
    return {name: replace(runner, name=name) for name, runner in table.items()}


@cache
def signs() -> Signs:
    return msgspec.toml.decode(_read("signs.toml"), type=Signs)


def tools_speaking_in(text: str) -> Iterator[Runner]:
    """The runners that can be told by their output alone, and that have a line in a text."""
    for tools in _tools_by_language():
        if _any_line_of(tools).search(text):
            yield from (tool for tool in tools if speaks_in(tool, text))


@cache
def fallbacks() -> list[Runner]:
    return [runner for runner in runners().values() if runner.fallback]


@cache
def options(runner: Runner) -> dict[str, str]:
    """The field that names each of a runner's options. A task may pass options on to any tool."""
    parts = ("targets", "names", "filters", "packages", "exclusions", "extras", "values", "to_file", "task_options")
    own = {option: part for part in parts for option in getattr(runner, part).split()}
    return own if not runner.tasks or runner.name == "script" else options(runners()["script"]) | own


def is_uncompiled(runner: Runner, text: str) -> bool:
    """Whether a text says that the code does not compile, in a runner's words or those of its compiler."""
    compiler = runners().get(runner.implies)
    return search(runner.uncompiled + (compiler.uncompiled if compiler else ()), text) is not None


def spellings(program: str) -> Sequence[tuple[list[str], Runner | None]]:
    """The known commands of a program, longest first: the words after it, and the runner if it is a check."""
    return _spellings().get(program, ())


def only_read_alike(one: str, other: str) -> bool:
    """Whether two commands share a table but are different tools, as `phpstan` and `psalm` are."""
    first, second = _tool_numbers().get(one), _tool_numbers().get(other)
    return first is not None and second is not None and first[0] == second[0] and first != second


def speaks_in(runner: Runner, text: str) -> bool:
    """Whether any line of a text is one that a runner is known to print."""
    return _any_line_of((runner,)).search(text) is not None


def search(patterns: Patterns, text: str, *, first: bool = False) -> str | None:
    """The last line of a text, or the first, that matches the first pattern to match any."""
    if len(patterns) > _FEW_PATTERNS and not _compiled(patterns).search(text):  # one pass settles most texts
        return None
    for pattern in patterns:
        if found := [*_compiled((pattern,)).finditer(text)]:
            return text[found[0 if first else -1].start() + 1 :].partition("\n")[0]
    return None


def matches(patterns: Patterns, text: str, *, whole_lines: bool = False) -> list[re.Match[str]]:
    """The matches of all the patterns, in the order of the text."""
    found: list[re.Match[str]] = []
    for pattern in patterns:
        found += _compiled((f"(?:{pattern}).*" if whole_lines else pattern,)).finditer(text)
    return sorted(found, key=re.Match.start)


def _read(name: str) -> bytes:
    return files(__package__).joinpath(name).read_bytes()


@cache
def _tools_by_language() -> list[tuple[Runner, ...]]:
    tools = [one for one in runners().values() if not (one.generic or one.fallback or one.tasks)]
    return [
        tuple(group) for _, group in groupby((one for one in tools if one.kind != "delivery"), attrgetter("language"))
    ]


@cache
def _any_line_of(runners: tuple[Runner, ...]) -> re.Pattern[str]:
    lines = (one.failed + one.passed + one.errors + one.finished + one.empty + one.warnings for one in runners)
    return _compiled(sum(lines, ()) or ("(?!)",))


@cache
def _spellings() -> dict[str, list[tuple[list[str], Runner | None]]]:
    found: dict[str, list[tuple[list[str], Runner | None]]] = {}
    for runner in runners().values():
        for commands, meaning in ((runner.commands, runner), (runner.skip, None)):
            for program, *words in (command.split() for command in re.split("[,;]", commands) if command):
                found.setdefault(program, []).append((words, meaning))
    return {program: sorted(known, key=lambda one: -len(one[0])) for program, known in found.items()}


@cache
def _tool_numbers() -> dict[str, tuple[str, int]]:
    """For each command, its runner and which of that runner's tools it calls."""
    return {
        command.strip(): (runner.name, number)
        for runner in runners().values()
        for number, tool in enumerate(runner.commands.split(";"))
        for command in tool.split(",")
    }


@cache
def _compiled(patterns: Patterns) -> re.Pattern[str]:
    # Every line of the text has a newline before it, since `re` finds a literal much faster than it tries `^`.
    return re.compile("\n(?:" + "|".join(patterns) + ")", re.MULTILINE)
