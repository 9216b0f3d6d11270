"""Marks the actions that succeed and that a lead wants to know of. See docs/alerts.md."""

import posixpath
import re
from collections.abc import Iterator

from followspot.fold.entries import Action, Head
from followspot.fold.files.changes import Delete, Read, Write
from followspot.fold.files.history import operations_in
from followspot.fold.files.shell_changes import changes_by
from followspot.fold.verdict.actions import command_of
from followspot.fold.verdict.checks import overrides_safeguards, read_checks
from followspot.tools.shell import Command, parse
from followspot.tools.status import printed_by
from followspot.util.text import clip

_TEST = re.compile(
    r"""(?:^|/)(?:
        test_[^/]+\.(?:py|rb|c|cc|cpp|lua|sh) | [^/]+[._](?:test|spec)\.\w{1,5} | [^/]+Tests?\.(?:java|kt|cs|php|swift)
        | (?:tests?|__tests__|spec)(?:/[^/]+\.(?:rs|[jt]sx?))?
    )$""",
    re.VERBOSE,
)
_ENV = re.compile(r"(?:^|[/\\])\.env(?:\.(?!example|sample|template|dist|defaults)[\w.-]+)?$")
_MAY_BE_RISKY_DELIVERY = re.compile(r"push|commit")
_PRINTERS = frozenset({"cat", "head", "tail", "less", "more", "bat", "type", "get-content", "cut"})
_SEARCHERS = frozenset({"grep", "rg", "sed", "awk"})
_MOST_OWN_TESTS = 16
_SEARCHED_LENGTH = 10_000
_NAME_LENGTH = 120


def risk_of(action: Action, head: Head, patterns: tuple[str, ...]) -> str | None:
    """The kind of a finished action's risk, or else the first of the user's patterns that it matches."""
    row = action.row
    assert row is not None
    if action.plain or row.refused:
        return None
    line = command_of(action)
    risk = _of_delivery(action, line) if row.kind == "terminal" else None
    if row.status != "ok":
        return risk
    if _deletes_a_test(action, line, head):
        risk = risk or "deleted_test"
    if _reads_env(action, line):
        risk = risk or "read_env"
    matching = (pattern for pattern in patterns if re.search(pattern, line[:_SEARCHED_LENGTH]))
    return risk or clip(next(matching, ""), _NAME_LENGTH) or None


def _of_delivery(action: Action, line: str) -> str | None:
    """The risk of a push, which counts if it went through, even where a later command failed the line."""
    assert action.row is not None
    assert action.result is not None
    if not (_MAY_BE_RISKY_DELIVERY.search(line) and overrides_safeguards(line)):
        return None
    runs = read_checks(line, printed_by(action.result), action.row.exit_code)
    done = [run for run in runs if run.outcome == "passed"]
    if any(run.forced for run in done):
        return "force_push"
    return "skipped_hooks" if any(run.skips_hooks for run in done) else None


def _deletes_a_test(action: Action, line: str, head: Head) -> bool:
    """Whether the action deletes a test. The session's own newest do not count, since agents try things out."""
    operations, changes = operations_in(action), changes_by(action)
    made = [one.path for one in operations if isinstance(one, Write) and not one.existed]
    removed = [one.path for one in operations if isinstance(one, Delete)]
    if changes:
        made += (command.streams.output for command in parse(line).commands if ">>" not in line)
        is_a_move = any(not change.removed and _test_name(change.path) for change in changes) and "mv " in line
        removed += (change.path for change in changes if change.removed and not is_a_move)
    if names := [name for name in map(_test_name, made) if name and name not in head.own_tests]:
        head.own_tests = [*head.own_tests, *names][-_MOST_OWN_TESTS:]
    return any(name and name not in head.own_tests for name in map(_test_name, removed))


def _test_name(path: str) -> str | None:
    path = path[-_NAME_LENGTH:].replace("\\", "/").rstrip("/")
    return posixpath.basename(path) if _TEST.search(path) else None


def _reads_env(action: Action, line: str) -> bool:
    assert action.row is not None
    assert action.result is not None
    if ".env" not in line:
        return False
    if action.row.kind != "terminal":
        return any(isinstance(one, Read) and _ENV.search(one.path[-_NAME_LENGTH:]) for one in operations_in(action))
    output = printed_by(action.result)[:_SEARCHED_LENGTH]
    files = (word for command in parse(line).commands for word in _printed_files(command))
    return any(_ENV.search(file[-_NAME_LENGTH:]) and f"{file}: No such" not in output for file in files)


def _printed_files(command: Command) -> Iterator[str]:
    operands = [word for word in command.words[1:] if not word.startswith("-")]
    if not command.streams.output.startswith("&"):
        return
    if command.program in _PRINTERS:
        yield from operands
    elif command.program in _SEARCHERS and not any(_hides_text(command.program, word) for word in command.words):
        yield from operands[1:]


def _hides_text(program: str, option: str) -> bool:
    letters = "i" if program == "sed" else "qclL"
    return option.startswith("-") and not option.startswith("--") and any(letter in option for letter in letters)
