"""The record of a check's run, and the settings that say what a check is."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

CheckKind = Literal["test", "build", "lint", "types", "delivery"]
CheckOutcome = Literal["passed", "failed", "unknown"]


class CheckSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Further checks by kind, and commands to ignore. Each entry is the start of a command, where `*` is any text."""

    test: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    lint: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    delivery: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Scope(Struct, frozen=True, omit_defaults=True):
    """What a check ran on. With every field empty, that is everything."""

    folder: str = ""
    """Where it ran, relative to the session's folder if it is inside."""
    packages: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    """Files, folders and test ids, relative to `folder`."""
    names: tuple[str, ...] = ()
    """Patterns that select tests by name."""
    parts: tuple[str, ...] = ()
    """The words of a task's name that say which part of the work it does, such as `unit`."""
    filters: tuple[str, ...] = ()
    """Other options that select part of the work, such as `-m slow`."""
    exclusions: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    """Options that add to the work, such as build tags."""
    scratch: bool = False
    """It ran in or on a temporary folder outside the session's."""

    @property
    def is_partial(self) -> bool:
        return bool(self.packages or self.targets or self.names or self.filters or self.exclusions or self.scratch)

    def within(self, packages: tuple[str, ...]) -> "Scope":
        return replace(self, packages=packages)


class Run(Struct, frozen=True, omit_defaults=True):
    """One run of a check or a delivery."""

    kind: CheckKind
    name: str
    """The command without its wrappers and arguments: `pytest`, `npm run lint`, `git push`."""
    outcome: CheckOutcome
    hidden: bool = False
    """It failed though the line exited 0, or gave no code."""
    evidence: str | None = None
    hidden_by: str | None = None
    """What masked the exit code of a hidden failure, such as `| tail`."""
    runners: tuple[str, ...] = ()
    """The tools that did the work, by the command or else by the output. Of a failed task, those that failed."""
    language: str = ""
    task: str = ""
    """The script or target, if a task runner or hook ran it."""
    scope: Scope = Scope()
    failed_tests: tuple[str, ...] = ()
    """Each is `file or package::name`, where either may be empty. There are none if the output counts more."""
    failed_parts: tuple[str, ...] = ()
    """The modules or environments in which a task failed, if the output names them all."""
    failures: int = 0
    """How many tests failed, if the summary counts them."""
    uncompiled: bool = False
    """A linter failed because the code does not compile."""
    passed_tests: tuple[str, ...] = ()
    """Those that the output names, up to a limit."""
    never_started: bool = False
    """It failed before checking anything: a wrong flag, a missing program or script."""
    stashed: bool = False
    """It ran while the changes were stashed."""
    listing: bool = False
    """A listing or dry run. Its outcome is `unknown`."""
    skips_hooks: bool = False
    forced: bool = False
    """A push that may overwrite the remote's history."""
    by_hook: bool = False
    """A hook ran this check, or refused this delivery."""
    formatter: bool = False
    """It only rewrites files, like `prettier --write`. Its pass only puts a format check right."""
