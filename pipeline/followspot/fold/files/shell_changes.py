"""The files that a shell command plainly changes or removes, read from its words. A script's own work is not seen."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from followspot.fold.entries import Action
from followspot.fold.files.paths import identity, relative, resolve
from followspot.rows import ActionRow
from followspot.tools import arguments as spelt
from followspot.tools.programs import is_scratch
from followspot.tools.shell import STDERR, STDOUT, VARIABLE, Block, Branch, Command, Node, children, parse
from followspot.util.caching import cached_if_short
from followspot.util.jsontext import as_object

_MOST_FILES = 200
_LONGEST_PATH = 4096
_REDIRECTION = re.compile(r">(?!&\d|/dev/null)")
_NOT_LITERAL = re.compile(r"[$`{}\n]|^$|^&")
_NOT_A_FILE = re.compile(r"/dev/|/proc/|(?:.*[\\/])?nul$", re.IGNORECASE)
_IN_PLACE = re.compile(r"-[nprsEl0]{0,4}i|--in-place")
_SCRIPT_OPTION = re.compile(r"-[nprsEl0]{0,4}[ef]|--expression|--file")
_REHEARSALS = frozenset({"--dry-run", "--cached", "--staged", "--help", "--version"})


class ShellChange(Struct, frozen=True):
    """A file, folder or pattern that a command wrote to or removed."""

    path: str
    removed: bool


class _Target(NamedTuple):
    word: str
    removed: bool = False


def changes_by(action: Action) -> list[ShellChange]:
    """The changes of a command that succeeded, less the files for which the agent reported the change itself."""
    if action.row is None or action.call is None or (action.row.kind, action.row.status) != ("terminal", "ok"):
        return []
    arguments = as_object(action.call.arguments)
    folder = spelt.text(arguments, spelt.FOLDER)
    changes = shell_changes(spelt.command(arguments) or "", resolve(folder, action.cwd) if folder else action.cwd)
    reported = {identity(touch.path) for touch in action.touches}
    return [change for change in changes if identity(change.path) not in reported]


def last_changes_by(actions: Iterable[Action]) -> dict[str, tuple[ShellChange, ActionRow]]:
    """The last change of each file by any of these commands, with that command, by the file's identity."""
    return {identity(change.path): (change, one.row) for one in actions if one.row for change in changes_by(one)}


@cached_if_short
def shell_changes(line: str, folder: str | None) -> list[ShellChange]:
    """The last change of each path, resolved from the folder. Temporary files and variables are left out.

    The list may be shared, so it must not be changed.
    """
    script, walk = parse(line), _Walk(folder)
    # Most lines change nothing, and need no walk.
    if _REDIRECTION.search(line) or any(_targets(one.program, one.words[1:]) for one in script.commands):
        walk.visit(script)
    return list(walk.changes.values())[:_MOST_FILES]


class _Walk:
    """Visits a line's commands in order, following `cd`."""

    def __init__(self, folder: str | None) -> None:
        self._home = self._folder = folder
        self._is_lost = False
        self.changes: dict[str, ShellChange] = {}

    def visit(self, node: Node) -> None:
        if isinstance(node, Command | Block | Branch):
            for stream in node.streams:
                if stream not in (STDOUT, STDERR, VARIABLE):
                    self._note(_Target(stream))
        if isinstance(node, Command) and node.program in ("cd", "pushd", "popd"):
            self._change_folder(_operands(node.words[1:]))
        elif isinstance(node, Command):
            for target in _targets(node.program, node.words[1:]):
                self._note(target)
        outside = self._folder, self._is_lost
        for child in children(node):
            self.visit(child)
        if isinstance(node, Block) and node.subshell:
            self._folder, self._is_lost = outside

    def _change_folder(self, operands: list[str]) -> None:
        if operands and (folder := self._resolved(operands[0])):
            self._folder, self._is_lost = folder, False
        else:
            self._is_lost = True

    def _note(self, target: _Target) -> None:
        if (path := self._resolved(target.word)) and not _NOT_A_FILE.match(path):
            if is_scratch(path) and relative(path, self._home) is None:
                return
            self.changes[identity(path)] = ShellChange(path, target.removed)

    def _resolved(self, word: str) -> str | None:
        if _NOT_LITERAL.search(word) or (self._is_lost and not word.startswith(("/", "~/"))):
            return None
        path = resolve(word.replace("\\ ", " "), self._folder)
        return path if len(path) <= _LONGEST_PATH else None


def _targets(program: str, arguments: list[str]) -> list[_Target]:
    if not _REHEARSALS.isdisjoint(arguments):
        return []
    operands = _operands(arguments)
    match program, arguments:
        case "git", ["rm" | "mv" as subcommand, *rest]:
            return _targets(subcommand, rest)
        case "git", ["checkout", *rest] if "--" in rest:
            return [*map(_Target, rest[rest.index("--") + 1 :])]
        case "git", ["restore", *rest] if not {"-s", "--source"} & {*rest}:
            return [*map(_Target, operands[1:])]
        case "rm" | "unlink", _:
            return [_Target(word, removed=True) for word in operands]
        case "tee" | "touch", _:
            return [*map(_Target, operands)]
        case "mv" | "cp", _ if len(operands) > 1 and "-t" not in arguments:
            *sources, destination = operands
            gone = [_Target(word, removed=True) for word in sources] if program == "mv" else []
            return [*gone, *map(_Target, _copies(sources, destination))]
        case "sed" | "perl", _ if any(map(_IN_PLACE.match, arguments)):
            return [*map(_Target, _edited_in_place(arguments))]
    return []


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def _copies(sources: list[str], destination: str) -> list[str]:
    if len(sources) == 1 and not destination.endswith(("/", ".")):
        return [destination]
    return [posixpath.join(destination, posixpath.basename(source.rstrip("/"))) for source in sources]


def _edited_in_place(arguments: list[str]) -> Iterator[str]:
    """The operands that are not the script, which is the first unless an option gives it."""
    has_script = any(map(_SCRIPT_OPTION.fullmatch, arguments))
    words = iter(arguments)
    for word in words:
        if _SCRIPT_OPTION.fullmatch(word):
            next(words, None)
        elif word and not word.startswith("-"):
            if has_script:
                yield word
            has_script = True
