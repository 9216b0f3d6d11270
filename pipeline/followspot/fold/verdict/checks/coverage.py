"""Decides whether a later run puts a failure right."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec.structs import replace

from followspot.fold.runs import Run, Scope
from followspot.fold.verdict.checks import catalog
from followspot.fold.verdict.checks.calls import EVERY_SUITE
from followspot.fold.verdict.checks.tasks import SEPARATE_SUITES, TEST_FILE, is_about_format

_REMEMBERED_NAMES = 128
"""Each run is compared with every open failure in turn, so the same names come again and again."""
_ALL_TESTS = frozenset({"test", "tests", "spec"})
_ALTERNATIVES = re.compile(r"\\?\||,| or ")
_NOT_A_NAME = re.compile(r"^(?:FullyQualified|Class)?Name[~=]|\.\*|[\^$()*\\]")
_LINE_NUMBER = re.compile(r":\d+$")
_SEPARATORS = re.compile(r"::|[#./\\]| [>›] ")
_AROUND_PACKAGE = re.compile(r"^(?:@[^/]+|\.)/|/(?:Cargo\.toml|pom\.xml|package\.json|tsconfig\.json)$")
_PACKAGE_FOLDER = re.compile(r"(?:^|/)(?:apps|packages|crates|libs|modules|services)/([^/]+)$")


def covers(passed: Run, failed: Run) -> bool:
    """Whether a later run puts a failed one right."""
    return left_after(passed, failed) is None


def left_after(later: Run, failed: Run) -> Run | None:
    """What is left of a failure after a later run: nothing, all of it, or the failed tests that have not passed yet."""
    if later.stashed or later.listing or (later.scope.scratch and not failed.scope.scratch):
        return failed
    has_passed = later.outcome == "passed"
    if "delivery" in (later.kind, failed.kind):
        return None if has_passed and _delivers(later, failed) else failed
    if failed.never_started and has_passed and later.kind == failed.kind and later.formatter <= failed.formatter:
        return None
    is_same_folder = _is_same_folder(later.scope.folder, failed.scope.folder)
    if failed.failed_parts and has_passed and is_same_folder:
        parts = tuple(part for part in failed.failed_parts if not _ran_part(part, later, failed))
        if not parts:
            return None
        if parts != failed.failed_parts:
            failed = replace(failed, failed_parts=parts)
    if not _is_same_check(later, failed):
        return failed
    if is_same_folder and has_passed and _selects_all(later, failed):
        return None
    if is_same_folder and later.failures == failed.failures > 0 and not failed.failed_tests:
        # A part of the run has as many failures as the whole, so that is where they are.
        return replace(failed, scope=later.scope) if _selects_all(failed, later) else failed
    left = tuple(
        test
        for test in failed.failed_tests
        if not (_is_shown_passed(test, later, failed) or (is_same_folder and _is_selected(test, later, failed)))
    )
    if len(left) == len(failed.failed_tests):
        return failed
    return replace(failed, failed_tests=left) if left else None


def _delivers(passed: Run, failed: Run) -> bool:
    if passed.kind != "delivery" or (passed.skips_hooks and failed.by_hook):
        return False
    if failed.kind != "delivery":
        return failed.by_hook and failed.task == passed.name
    is_same_tool = passed.runners == failed.runners and not catalog.only_read_alike(passed.name, failed.name)
    is_same = passed.name == failed.name or (passed.task == failed.task and is_same_tool)
    if failed.task and failed.never_started:
        return bool(passed.task) or passed.runners[0] in ("deploy", "publish")
    is_same = is_same and (not failed.task or failed.scope.targets == passed.scope.targets)
    return (
        is_same
        and failed.scope.packages == passed.scope.packages
        and _is_same_folder(passed.scope.folder, failed.scope.folder)
    )


def _ran_part(part: str, later: Run, failed: Run) -> bool:
    """Whether a run did all the work of one module or environment of a failed task."""
    runner = _task_runner(later)
    if not (part and runner) or runner is not _task_runner(failed):
        return False
    if runner.tasks == "options":  # the paths in `tox -e py312 -- tests/a.py` are among its tasks
        tasks = later.task.split()
        has_paths = any("/" in task or ".py" in task for task in tasks)
        return part in tasks and not (has_paths or later.scope.is_partial)
    return _is_same_check(later, failed) and _selects_all(later, replace(failed, scope=failed.scope.within((part,))))


def _task_runner(run: Run) -> catalog.Runner | None:
    spellings = catalog.spellings(run.name.partition(" ")[0]) if run.task else ()
    return next((runner for words, runner in spellings if not words), None)


def _is_same_check(later: Run, failed: Run) -> bool:
    """Whether both are the work of the same tools, whatever they ran on."""
    if later.name != failed.name and catalog.only_read_alike(later.name, failed.name):
        return False
    if later.formatter:
        tools = [catalog.runners().get(name) for name in failed.runners]
        only_formats = all(tool and tool.verify for tool in tools) if tools else is_about_format(failed.task)
        return only_formats and (not (later.runners and failed.runners) or later.runners == failed.runners)
    if failed.uncompiled and later.kind == "test" and later.language == failed.language:
        return True
    if (later.kind, failed.kind) == ("test", "build") and later.language in ("", failed.language):
        runner = _task_runner(later)  # `make test` compiles what `make` does
        if runner and runner is _task_runner(failed) and failed.runners == (runner.implies,):
            return True
    if later.task and set(failed.task.split()) <= set(later.task.split()) and failed.task:
        is_other_language = later.language and failed.language and later.language != failed.language
        return later.kind == failed.kind or (later.outcome == "passed" and not is_other_language)
    if later.runners and failed.runners:
        known = catalog.runners()
        did = {*later.runners, *(known[name].implies for name in later.runners if name in known)}
        if did.issuperset(failed.runners):
            return later.kind == failed.kind or later.kind != "build" or failed.kind != "test"
        # A task shows only those of its tools that print something.
        is_quiet = all(name in known and known[name].silent for name in set(failed.runners) - did)
        if not (later.task and is_quiet):
            return False
    is_same_language = not (later.language and failed.language) or later.language == failed.language
    return is_same_language and (later.kind == failed.kind or (failed.formatter and bool(later.task)))


def _is_same_folder(later: str, failed: str) -> bool:
    """An agent's shell may stay where an earlier line left it, so only folders that are both named can differ."""
    if later == failed or later in ("", ".") or failed in ("", ".") or "$" in later + failed or ".." in later + failed:
        return True
    return _is_inside(failed, later) or _is_inside(later, failed)


def _selects_all(passed: Run, failed: Run) -> bool:
    wide, narrow = passed.scope, failed.scope
    if passed.kind == "test" and (failed.kind == "build" or failed.uncompiled):
        wide = replace(wide, names=())  # all is compiled, whichever tests are picked
    if not _has_targets(passed, wide, narrow):
        return False
    if EVERY_SUITE in narrow.extras:
        places = tuple(test.partition("::")[0] for test in failed.failed_tests if failed.kind == "test")
        narrow = replace(narrow, extras=(*narrow.extras, *(_suites(places) & SEPARATE_SUITES)))
    if not (_is_no_narrower(wide, narrow) and _has_extras(wide, narrow)):
        return False
    return set(wide.parts) <= set(narrow.parts) or _is_tool_of(passed, failed)


def _has_targets(passed: Run, wide: Scope, narrow: Scope) -> bool:
    """Whether the files and the names of tests that one scope selects include those of the other."""
    if wide.names and not (narrow.names and all(_selects(wide.names, name) for name in _alternatives(narrow.names))):
        return wide.names == narrow.names and wide.targets == narrow.targets
    if not wide.targets or (passed.kind == "test" and not narrow.targets and _ALL_TESTS.issuperset(wide.targets)):
        is_below = "/" in narrow.folder and wide.folder.startswith(f"{narrow.folder}/")
        return not is_below
    return bool(narrow.targets) and all(_is_among(target, passed, narrow.folder) for target in narrow.targets)


def _is_no_narrower(wide: Scope, narrow: Scope) -> bool:
    leaves_out_more = set(wide.filters) - set(narrow.filters) or set(wide.exclusions) - set(narrow.exclusions)
    return not leaves_out_more and _has_packages(wide, narrow)


def _has_packages(wide: Scope, narrow: Scope) -> bool:
    """A package is chosen by its name, its manifest or its folder: `--filter @shop/web` is `cd apps/web`."""
    if not wide.packages:
        folder = _PACKAGE_FOLDER.search(wide.folder) if wide.folder != narrow.folder else None
        return folder is None or all(folder[1] in package for package in narrow.packages)
    ran = [_AROUND_PACKAGE.sub("", package) for package in wide.packages]
    needed = [_AROUND_PACKAGE.sub("", package) for package in narrow.packages or [narrow.folder]]
    return all(any(_is_inside(package, one, exactly=True) for one in ran) for package in needed)


def _is_tool_of(passed: Run, failed: Run) -> bool:
    """Whether a task for a part of the work, such as `lint:js`, ran the tool that failed, or all unit tests."""
    if passed.kind == "test":
        return passed.scope.parts == ("unit",) and not failed.scope.parts
    return bool(failed.runners) and set(failed.runners) <= set(passed.runners) and not failed.scope.parts


def _has_extras(wide: Scope, narrow: Scope) -> bool:
    """Suites such as `e2e` are apart from the rest: a pass of one says nothing of the others, nor theirs of it."""
    if EVERY_SUITE in wide.extras:
        return True
    ran, needed = _suites(wide.extras), _suites(narrow.extras) - {EVERY_SUITE}
    is_apart = not SEPARATE_SUITES.isdisjoint(wide.extras)
    return needed <= ran and not (is_apart and not ran & (needed | _suites(narrow.targets)))


def _suites(options: tuple[str, ...]) -> set[str]:
    """Options, with the suite in place of one that names it: `-tags integration` is `integration`."""
    return {next((suite for suite in sorted(SEPARATE_SUITES) if suite in one), one) for one in options}


def _is_shown_passed(test: str, later: Run, failed: Run) -> bool:
    """Whether a run's output names a test as passed, or the package that holds it."""
    place, _, name = test.partition("::")
    places = _places_by_test(later.passed_tests)
    for its_place in places.get(name, ()) if name else ():
        if not (place and its_place) or _is_inside(place, its_place) or _is_inside(its_place, place):
            return True
    if place not in places.get("", ()):
        return False
    is_suite_run = _suites(failed.scope.extras) & _suites((place,)) <= _suites(later.scope.extras)
    is_suite_run = is_suite_run or EVERY_SUITE in later.scope.extras
    return is_suite_run and _lets_through(later.scope, name, failed.scope)


@lru_cache(1)
def _places_by_test(tests: tuple[str, ...]) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for test in tests:
        place, _, name = test.partition("::")
        places.setdefault(name, []).append(place)
    return places


def _lets_through(scope: Scope, name: str, failed: Scope) -> bool:
    """Whether a run's options leave a test in."""
    is_named = not scope.names or (bool(name) and _selects(scope.names, name))
    return is_named and _is_no_narrower(replace(scope, packages=()), failed)


def _is_selected(test: str, later: Run, failed: Run) -> bool:
    """Whether a run passed with a test among those that its arguments select."""
    scope, (place, _, name) = later.scope, test.partition("::")
    if later.outcome != "passed" or scope.parts or not _lets_through(scope, name, failed.scope):
        return False
    if not _has_extras(scope, replace(failed.scope, targets=(place,))):
        return False
    if scope.packages and scope.packages != failed.scope.packages and not scope.names:
        return any(_is_inside(place, package) for package in scope.packages)
    if "/" not in place and any(_is_file_of(test, target) for target in scope.targets):
        return True
    if not (place and scope.targets):
        return bool(scope.names)
    return _is_among(f"{place}::{name}" if name else place, later, failed.scope.folder)


def _is_file_of(test: str, target: str) -> bool:
    """Whether a file is named after a test's class, module or suite, as `CartTest.php` is for `CartTest::total`."""
    file = posixpath.basename(target)
    if file.endswith(".csproj"):  # a project is named after its namespace
        return test.startswith(f"::{file.removesuffix('csproj')}")
    return TEST_FILE.fullmatch(file) is not None and file.partition(".")[0] in _SEPARATORS.split(test)[:-1]


def _is_among(target: str, run: Run, folder: str) -> bool:
    """Whether a file, package or test is one of a run's targets, or inside one."""
    tools = [tool for name in run.runners if (tool := catalog.runners().get(name))]
    by_substring = bool(run.task) or any(tool.by_substring for tool in tools)
    path = _LINE_NUMBER.sub("", target.partition("::")[0])
    for wide in run.scope.targets:
        if f"{target.replace('::', '.')}.".startswith(f"{wide.replace('::', '.')}."):
            return True
        if any(tool.exact_targets for tool in tools) and not wide.endswith("..."):
            package = posixpath.dirname(path) if path.endswith(".go") and not wide.endswith(".go") else path
            if f"/{package}".endswith(f"/{wide if wide != '.' else posixpath.basename(run.scope.folder)}"):
                return True
        elif (
            _is_inside(posixpath.join(folder, path), wide.removesuffix("/..."))
            or _is_inside(wide, path, exactly=True)
            or (by_substring and wide in path)
            or (0 < wide.count("*") <= 3 and fnmatchcase(path, wide.replace("**/", "")))
        ):
            return True
    return False


def _is_inside(path: str, wider: str, *, exactly: bool = False) -> bool:
    """Either may be relative to any folder, so the wider one may start anywhere in the other."""
    path, wider = f"/{path.strip('/')}/", f"/{wider.strip('/')}/"
    return path.endswith(wider) if exactly else wider in path


@lru_cache(_REMEMBERED_NAMES)
def _alternatives(patterns: tuple[str, ...]) -> list[str]:
    return [_NOT_A_NAME.sub("", one).strip() for pattern in patterns for one in _ALTERNATIVES.split(pattern)]


def _selects(patterns: tuple[str, ...], name: str) -> bool:
    """Whether a test's name matches. Patterns are not run: an alternative matches as plain text, or not at all."""
    plain = _plain(name)
    for one in map(_plain, _alternatives(patterns)):
        # A pattern may give more of a class's package than the output does.
        if one and (one in plain or (" " in plain and one.endswith(f" {plain}"))):
            return True
    return False


@lru_cache(_REMEMBERED_NAMES)
def _plain(name: str) -> str:
    return _SEPARATORS.sub(" ", name).lower()
