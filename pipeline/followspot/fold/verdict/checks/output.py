"""Reads what a runner's output says of how it ended."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from followspot.fold.runs import CheckKind
from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.catalog import Runner, matches, search
from followspot.util.text import clip, split_lines

_READ_START, _READ_END = 16_000, 32_000
_LINE_START, _LINE_END = 240, 60
_EVIDENCE_LENGTH = 200
_FILLER = "=!-─━⎯* "
_MOST_FAILED, _MOST_PASSED = 32, 200
_LAST_LINES = 3
_SUMMARY_LENGTH = 1000
_WORDS_OF_A_PASS = ("pass", "ok", "succe", "0 fail", "0 err", "0 issues", "no issues", "no errors", "no offenses")
_ESCAPE = re.compile(r"\x1b(?:\[[\d;?]*+[A-Za-z]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\(B)")
_PREFIX = re.compile(
    r"""
    \[(?!(?i:info|error|warn|warning|success|ok|failed|doctest|elifecycle|err_\w+)\])
      [\w:.@/-]++\]\ (?!ERROR\ |\$\ )         # mise, concurrently
    | [\w@/.-]++:[a-z][\w:-]*:\ (?!error\b)   # turbo
    | [\w.@-]++/[\w./-]++\ [\w:-]+:\          # pnpm --recursive
    | [\w.-]+[-_]\d++\ ++\|                   # docker compose
    | \#\d++\ \d++\.\d++\                     # docker build
    | \d++[:-](?![\d:])                       # grep -n
    """,
    re.VERBOSE,
)
_COUNT_OF_FAILED = re.compile(r"(?<![\d.])(\d{1,6}) (?:tests? )?fail|(?:Failures|Failed|failed): +(\d{1,6})")
_FILE_AT_FAULT = re.compile(
    r"\n(?:--> |\[warn\] |[Ww]ould reformat:? |vet: )?([\w./\\@-]+\.[a-z]{1,6})(?:[:(]\d|$)", re.MULTILINE
)

Says = Literal["failed", "errors", "passed", "empty"]


class Text(Struct, frozen=True):
    """A stretch of output, without colours, indentation and task runners' prefixes."""

    body: str = ""
    """The lines that are not blank, each with a newline before it."""
    lines: int = 0
    """How many there were, with the blank ones."""

    @classmethod
    def of(cls, lines: list[str]) -> "Text":
        return cls("\n".join(["", *filter(None, lines)]), len(lines))

    @property
    def has_start(self) -> bool:
        """Whether it opens with a task runner's banner, so that nothing was cut before it."""
        return bool(search(catalog.signs().openings, "\n" + self.body[1:].partition("\n")[0]))

    @property
    def ending(self) -> str:
        return "".join(f"\n{line}" for line in self.body.rsplit("\n", _LAST_LINES)[1:])


class Finding(Struct, frozen=True):
    """What one runner's lines say. `errors` are diagnostics with no summary."""

    runner: Runner
    says: Says
    line: str

    @property
    def is_failure(self) -> bool:
        return self.says in ("failed", "errors")


def lines_of(output: str) -> tuple[list[str], bool]:
    """The plain lines of an output's start and end, and whether that is all of it."""
    is_whole = len(output) <= _READ_START + _READ_END
    if not is_whole:
        output = output[:_READ_START].rpartition("\n")[0] + "\n" + output[-_READ_END:].partition("\n")[2]
    lines = [*map(str.strip, split_lines(_ESCAPE.sub("", output).strip()))]
    if "\r" in output or max(map(len, lines), default=0) > _LINE_START + _LINE_END or any(map(_PREFIX.match, lines)):
        lines = [*map(_plain, lines)]
    return lines, is_whole


def _plain(line: str) -> str:
    line = line.rpartition("\r")[2].lstrip()
    if len(line) > _LINE_START + _LINE_END:
        line = f"{line[:_LINE_START]}…{line[-_LINE_END:]}"
    prefix = _PREFIX.match(line)
    return line[prefix.end() :].lstrip() if prefix else line


def finding(runner: Runner, text: Text, *, strict: bool = False) -> Finding | None:
    """What a runner says in a text, if anything."""
    body = text.body
    if not catalog.speaks_in(runner, body):
        return None
    empty, failed = search(runner.empty, body), search(runner.failed, body)
    if failed or (failed := search(runner.warnings, body) if strict else None):
        return Finding(runner, "failed", failed)
    passed, errors = search(runner.passed, body), search(runner.errors, body, first=True)
    if empty and not errors and (runner.overriding_empty or not passed):
        return Finding(runner, "empty", empty)
    if passed := passed or (None if errors else search(runner.finished, body[body.rfind("\n") :])):
        return Finding(runner, "passed", passed)
    return Finding(runner, "errors", errors) if errors else None


def cut_at_summaries(runner: Runner, text: Text) -> list[Text]:
    """The output of each of several runs, for a runner that ends each with one summary."""
    summaries = () if runner.failure_line else runner.failed[:1] + runner.passed[:1]
    ends = sorted({match.end() for match in matches(summaries, text.body, whole_lines=True)})
    return [Text(text.body[start:end], text.lines) for start, end in pairwise([0, *ends])]


def tools_in(text: Text, kinds: tuple[str, ...], language: str) -> list[Finding]:
    """What the tools that a task ran say. Of those that claim one line, the likeliest has it."""
    strict = bool(search(catalog.signs().strict, text.body))
    found = [one for runner in catalog.tools_speaking_in(text.body) if (one := finding(runner, text, strict=strict))]

    def rank(one: Finding) -> tuple[bool, bool, int, bool]:
        runner = one.runner
        lines = sum(bool(search((pattern,), text.body)) for pattern in runner.failed + runner.passed + runner.errors)
        return one.says != "errors", runner.language == language, lines, runner.kind in kinds

    if len(found) > 1:
        found.sort(key=rank, reverse=True)
    kept: list[Finding] = []
    for one in found:
        if not any(_claims(other.runner, one.line) for other in kept):
            kept.append(one)
    # Tests print what they please, so beside their summary a diagnostic is only text.
    has_tests = any(one.runner.kind == "test" and one.says == "passed" for one in kept)
    return [one for one in kept if not (has_tests and one.says == "errors" and kinds == ("test",))]


def kinds_passed_in(output: str) -> set[CheckKind]:
    """The kinds of check that the end of any command's output shows as passed, and not also as failed."""
    ending = output[-_SUMMARY_LENGTH:]
    if not any(map(ending.lower().__contains__, _WORDS_OF_A_PASS)):  # spares most outputs the runners' patterns
        return set()
    text = Text.of(lines_of(ending)[0])
    found = tools_in(text, (), "") or [one for runner in catalog.fallbacks() if (one := finding(runner, text))]
    passed = {one.runner.kind for one in found if one.says == "passed"}
    return passed - {one.runner.kind for one in found if one.says == "failed"}


def trouble_in(body: str) -> str | None:
    """A line that sounds like a failure. It proves none, but rules out taking silence for a pass."""
    signs = catalog.signs()
    lines = (match[0][1:] for match in matches(signs.trouble, body))
    return next((line for line in lines if not search(signs.banners + signs.harmless, f"\n{line}")), None)


def error_line(output: str) -> str | None:
    """The line that best tells why any command failed: one that sounds like it, near the end if possible."""
    text = Text.of(lines_of(output)[0])
    return as_evidence(trouble_in(text.ending) or trouble_in(text.body))


def as_evidence(line: str | None) -> str | None:
    return clip(" ".join((line or "").strip(_FILLER).split()), _EVIDENCE_LENGTH) or None


def is_chatter(body: str) -> bool:
    """Whether every line is one that says nothing of the outcome."""
    signs = catalog.signs()
    known = {match.start() for match in matches(signs.chatter + signs.harmless + signs.banners, body)}
    return len(known) == body.count("\n")


def failures_counted(summary: str) -> int:
    counted = _COUNT_OF_FAILED.search(summary)
    return int(counted[1] or counted[2]) if counted else 0


def failed_tests(found: Finding, text: Text) -> tuple[str, ...]:
    """The tests that an output names as failed, or for other checks the files. None if it counts more."""
    if found.runner.kind == "test":
        names = list(dict.fromkeys(_tests(found.runner, found.runner.failed_tests, text)))
        if failures_counted(found.line) > len(matches(found.runner.failed_tests, text.body)):
            return ()
    else:
        files = (path.replace("\\", "/").removeprefix("./") for path in _FILE_AT_FAULT.findall(text.body))
        names = [f"{path}::" for path in dict.fromkeys(files)]
    if len(names) > _MOST_FAILED:
        return ()
    return tuple(name for name in names if not any(other.startswith(f"{name}/") for other in names))


def passed_tests(runner: Runner, text: Text) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_tests(runner, runner.passed_tests, text)))[-_MOST_PASSED:]


def _tests(runner: Runner, patterns: catalog.Patterns, text: Text) -> Iterator[str]:
    """Each is `place::test`. A place on a line of its own goes with the tests next to it, or else stands alone."""
    groups = [match.groupdict() for match in matches(patterns, text.body)]
    place, is_used = "", True
    for group in groups[::-1] if runner.place_follows else groups:
        if group.get("test"):
            is_used = is_used or not group.get("place")
            yield f"{group.get('place') or place}::{group['test']}".removeprefix("./")
            continue
        if not is_used:
            yield f"{place}::"
        place, is_used = group["place"], False
    if not is_used:
        yield f"{place}::"


def _claims(runner: Runner, line: str) -> bool:
    return catalog.speaks_in(runner, f"\n{line}")
