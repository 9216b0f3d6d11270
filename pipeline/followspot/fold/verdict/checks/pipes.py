"""Follows a command's output through redirections and filters, to tell how much of it reached the agent."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from followspot.tools.shell import (
    STDERR,
    STDOUT,
    VARIABLE,
    Block,
    Branch,
    Chain,
    Command,
    Node,
    Pipeline,
    children,
    commands_in,
)

_UNCHANGED = frozenset({"cat", "tee", "tee-object", "out-string", "out-host", "less", "more", "uniq", "sort", "echo"})
_SEARCHES = frozenset({"grep", "egrep", "rg", "select-string", "findstr"})
_READERS = _SEARCHES | {"cat", "head", "tail", "sed", "get-content", "echo", "printf"}
_COUNT = re.compile(r"(?:-n|--lines=|-)?(\d{1,9})")
_SEARCH_VALUES = frozenset({"-A", "-B", "-C", "-m", "-Context"})
_REPEATS = re.compile(r"[*+?]")
_COSTLY = re.compile(r"\)[*+?]|[{]|\[.*(?:\[|--|&&|~~|\|\|).*\]|\(\?")
_BASIC_OPERATOR = re.compile(r"\\?[|()+?]")
_PATTERN_LENGTH = 200
_MOST_REPEATS = 4
_SEVERAL = 3


class Search(Struct, frozen=True):
    """A `grep`. Its pattern is None if it could take long to run."""

    pattern: re.Pattern[str] | None
    inverted: bool

    def keeps(self, line: str) -> bool:
        return self.pattern is not None and bool(self.pattern.search(line)) != self.inverted


class View(Struct, frozen=True):
    """What stands between a command and the agent."""

    shown_by: Command
    """The command at whose turn the output is printed."""
    masked_by: str | None = None
    head: int | None = None
    tail: int | None = None
    searches: tuple[Search, ...] = ()
    loses_output: bool = False
    loses_errors: bool = False
    errors_apart: bool = False
    """Its errors are not merged into its output, so an agent may record them before or after all the rest."""
    is_followed: bool = False
    """Later commands print into the same pipe, so its end may be lost to `tail`."""
    garbled: bool = False
    """Any part may be missing: it went through an unknown filter or into a file, or ran in the background."""

    def shows_end(self, lines: int) -> bool:
        """Whether the end is there, given how many lines are left."""
        is_cut = _may_cut(self.head, lines) or (self.is_followed and _may_cut(self.tail, lines))
        return not (self.garbled or self.loses_output or is_cut)

    def shows_all(self, lines: int, *, has_start: bool = False) -> bool:
        is_whole = has_start or not _may_cut(self.tail, lines)
        return is_whole and self.shows_end(lines) and not (self.searches or self.loses_errors)

    def shows_some(self) -> bool:
        """Whether several lines at one end are there as they were printed."""
        is_changed = self.garbled or self.is_followed or self.searches or self.loses_output or self.loses_errors
        return not is_changed and all(count is None or count >= _SEVERAL for count in (self.head, self.tail))

    def keeps(self, line: str) -> bool:
        return all(search.keeps(line) for search in self.searches)


class Pipes:
    """The plumbing of one command line."""

    def __init__(self, script: Block) -> None:
        self._commands = script.commands
        self._parents: dict[Node, Node] = {}
        waiting: list[Node] = [script]
        while waiting:
            parent = waiting.pop()
            waiting += (below := children(parent))
            self._parents.update(dict.fromkeys(below, parent))

    def view(self, command: Command) -> View:
        view, file = self._follow(command, View(command, self._mask(command)))
        if file is None:
            return view
        for reader in self._commands[self._commands.index(command) + 1 :]:
            if reader.program in _READERS and any(_names(word, file) for word in reader.words[1:]):
                return self._follow(reader, _through(reader, replace(view, shown_by=reader)), is_reader=True)[0]
        return replace(view, loses_output=True)

    def is_filter(self, command: Command) -> bool:
        pipeline = self._parents[command]
        return isinstance(pipeline, Pipeline) and pipeline.stages[0] is not command

    def is_in_loop(self, command: Command) -> bool:
        return any(isinstance(parent, Block) and parent.loop for _, parent in self._ancestry(command))

    def ran_before(self, command: Command) -> Chain | None:
        """The chain whose exit code is `$?` for a command, where that is certain."""
        for node, parent in self._ancestry(command):
            siblings = children(parent)
            if at := siblings.index(node):
                before = siblings[at - 1]
                return before if isinstance(before, Chain) else None
        return None

    def _last_stage(self, command: Command) -> Command:
        return commands_in(self._parents[command])[-1]

    def _ancestry(self, node: Node) -> Iterator[tuple[Node, Node]]:
        while parent := self._parents.get(node):
            yield node, parent
            node = parent

    def _follow(self, command: Command, view: View, is_reader: bool = False) -> tuple[View, str | None]:
        """The view at the end of the line, and the file or variable that took the output instead."""
        output, errors = STDOUT, STDOUT if is_reader else STDERR
        for node, parent in self._ancestry(command):
            stages = parent.stages[parent.stages.index(node) :] if isinstance(parent, Pipeline) else []  # type: ignore[arg-type]
            if stages[1:] and node is not command and commands_in(node)[-1] is not self._last_stage(command):
                view = replace(view, is_followed=True)
            for stage in stages:
                if stage is not node and STDOUT in (output, errors):
                    view = _through(stage, view) if isinstance(stage, Command) else replace(view, garbled=True)
                leads_to = {STDOUT: stage.streams.output, STDERR: stage.streams.errors if stage is node else STDERR}
                output, errors = leads_to.get(output, output), leads_to.get(errors, errors)
            if isinstance(node, Chain) and node.background:
                view = replace(view, garbled=True)
        file = None if output in (STDOUT, STDERR) else output
        if is_reader:
            return replace(view, loses_output=file is not None), None
        return replace(view, loses_errors=errors not in (STDOUT, STDERR, file), errors_apart=errors == STDERR), file

    def _mask(self, command: Command) -> str | None:
        """What takes the place of a command's exit code."""
        for node, parent in self._ancestry(command):
            later = children(parent)[children(parent).index(node) + 1 :]
            if isinstance(parent, Pipeline) and later and not parent.pipefail:
                return f"| {_program_of(later[-1])}".strip()
            if isinstance(parent, Chain) and "||" in (joints := parent.joints[len(parent.joints) - len(later) :]):
                return f"|| {_program_of(later[joints.index('||')])}".strip()
            if isinstance(node, Chain) and node.background:
                return "&"
            if isinstance(parent, Block) and later:
                return f"; {_program_of(later[0])}".strip()
            if isinstance(parent, Branch) and node is parent.condition:
                return "if"
        return None


def _may_cut(limit: int | None, lines: int) -> bool:
    """Agents trim the blank lines at the ends of an output, so a few more may have been counted than are left."""
    return limit is not None and (lines + _SEVERAL >= limit if lines else limit < _SEVERAL)


def _program_of(node: Node) -> str:
    return next((command.program[:40] for command in commands_in(node)), "")


def _names(word: str, file: str) -> bool:
    return word.startswith("$") and word != "$?" if file == VARIABLE else word == file != "/dev/null"


def _through(stage: Command, view: View) -> View:
    program, words = stage.program, stage.words[1:]
    if program == "select-object":
        program = "head" if "-first" in map(str.lower, words) else "tail"
    if program in ("head", "tail"):
        count = next((int(found[1]) for word in words if (found := _COUNT.fullmatch(word))), 10)
        if any(word.startswith(("-c", "+")) for word in words) or view.head or (view.tail and program == "head"):
            count = 0  # the lines that are left no longer tell whether any were cut
        return replace(view, head=count) if program == "head" else replace(view, tail=min(count, view.tail or count))
    if program in _SEARCHES:
        cut = replace(view, head=view.head and 0, tail=view.tail and 0)
        return replace(cut, searches=(*view.searches, _search(program, words)))
    return view if program in _UNCHANGED else replace(view, garbled=True)


def _search(program: str, words: list[str]) -> Search:
    letters = "".join(word for word in words if re.fullmatch(r"-[a-zA-Z]{1,4}\d*", word))
    pairs = list(zip(["", *words], words, strict=False))
    operands = [word for before, word in pairs if not word.startswith("-") and before not in _SEARCH_VALUES]
    text = "|".join([word for before, word in pairs if before == "-e"] or operands[:1])
    if program == "grep" and not {"E", "P"} & set(letters):
        text = _BASIC_OPERATOR.sub(lambda found: found[0][1:] or f"\\{found[0]}", text[: _PATTERN_LENGTH + 1])
    pattern = None
    is_quick = len(text) <= _PATTERN_LENGTH and max(len(_REPEATS.findall(text)), text.count("(")) <= _MOST_REPEATS
    if is_quick and not _COSTLY.search(text) and not set("cqolm") & set(letters):
        with suppress(re.error):
            pattern = re.compile(text, re.IGNORECASE if "i" in letters or program == "select-string" else 0)
    return Search(pattern, "v" in letters or "-NotMatch" in words)
