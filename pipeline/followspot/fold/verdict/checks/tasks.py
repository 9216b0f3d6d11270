"""Tells from the name of a script or target, such as `test:e2e`, what it checks."""

import re

from msgspec import Struct

from followspot.fold.runs import CheckKind

_WORD = re.compile(r"[A-Z]?[a-z][a-z\d]*+|[A-Z\d]++")
TEST_FILE = re.compile(r"test_\w++\.(?:py|rb|sh|lua)|.*(?:[._](?:test|spec)|Test)\.\w{1,3}|\w+_(?:unit)?tests?")
_EXTENSION = re.compile(r"\.\w{1,4}$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FORMATS = _words("fmt format formatting prettier spotless scalafmt")
SEPARATE_SUITES = _words("e2e integration acceptance smoke system functional browser playwright cypress bench")
"""Tests that a plain `test` usually leaves out."""

# Where a name has words of several kinds, the first kind here wins: `test:types` checks types.
_KINDS: dict[CheckKind, frozenset[str]] = {
    "types": _words("typecheck typechecks typechecking types type typing tsc mypy pyright phpstan psalm dialyzer"),
    "lint": _FORMATS
    | _words("lint lints linter eslint stylelint biome ruff flake8 pylint clippy vet rubocop checkstyle detekt ktlint")
    | _words("analyze analyse shellcheck markdownlint phpcs spotbugs pmd"),
    "test": _words("test tests runtests spec specs unit unittest unittests coverage cov jest vitest mocha pytest rspec")
    | _words("phpunit eunit e2e integration"),
    "build": _words("build rebuild compile bundle assemble"),
}
_MIXED = _words("check checks ci verify validate qa precommit preflight prepush")
_WIDE = _words("all ci full")
_PLAIN = _words("run and only fix write apply quiet silent verbose once local strict ts js py sh") | _MIXED | _WIDE
_OTHER_WORK = _words(
    "watch serve start stop install setup clean generate gen codegen init update open report help list"
    " seed migrate up down new create add reset prepare env fixtures log logs show status"
)
_COMPONENTS = _words("dev server ui db deps data")
"""`build:server` builds one and `db` is no check, but only its output tells whether `test:server` runs tests."""
_NO_QUALIFIERS = _PLAIN | _KINDS["types"] | _KINDS["build"] | _FORMATS | _words("test tests spec lint coverage cov")


class Task(Struct, frozen=True):
    """What a task does, as far as its name says."""

    kinds: tuple[CheckKind, ...]
    mixed: bool = False
    """It may run checks of any kind, as `ci` does."""
    qualifiers: tuple[str, ...] = ()
    """The words that name a part of the work, such as `unit`."""
    wide: bool = False
    """It says that it runs everything."""
    formats: bool = False


def task_named(name: str) -> Task | None:
    """The task of that name, or None if the name is not that of a check or a delivery."""
    ordered = _words_of(name)
    words = set(ordered)
    if not words or words & _OTHER_WORK:
        return None
    if words & _COMPONENTS and not any(ordered[0] in _KINDS[kind] for kind in ("build", "lint", "types")):
        return None
    qualifiers = tuple(word for word in ordered if word not in _NO_QUALIFIERS)
    if ordered[0] in ("deploy", "publish"):
        return Task(("delivery",), qualifiers=qualifiers[1:])
    kinds = [kind for kind, known in _KINDS.items() if words & known]
    if "and" not in words:
        kinds = ["build"] if ordered[0] == "build" or "compile" in words else kinds[:1]
    if not kinds:
        is_mixed = words & _MIXED or ordered == ["pre", "commit"]
        return Task(("lint",), True, qualifiers, wide=not qualifiers) if is_mixed else None
    # `ktlintFormat` fails on what it cannot fix, so it is a check too.
    formats = bool(words & _FORMATS) and not words & {"check", "verify", "lint", "ktlint", "test", "ci"}
    return Task(tuple(kinds), len(kinds) > 1, qualifiers, bool(words & _WIDE), formats)


def script_named(file: str) -> Task | None:
    """The task of a script file. Programs have all sorts of names, so every word must be a known one."""
    if TEST_FILE.fullmatch(file):
        return Task(("test",))
    name = _EXTENSION.sub("", file)
    known = all(word in _PLAIN or any(word in words for words in _KINDS.values()) for word in _words_of(name))
    return task_named(name) if known or name in ("deploy", "publish") else None


def is_other_work(name: str) -> bool:
    """Whether a name says that the task is no check, as `dev` does."""
    words = set(_words_of(name))
    return bool(words & _OTHER_WORK or (words & _COMPONENTS and not words & _KINDS["test"]))


def is_about_format(name: str) -> bool:
    return not _FORMATS.isdisjoint(_words_of(name))


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
