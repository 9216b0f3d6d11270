"""Parses a command line into a tree. It takes any text, and runs and expands nothing.

The grammar is that of POSIX shells, read leniently enough to get the commands of a PowerShell line too.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from followspot.tools import programs
from followspot.util.caching import cached_if_short

# A here-document in a substitution, as commit messages are written, may hold any quotes and brackets.
_SUBSTITUTION = r"""\$\(cat\s*+<<(?:.*?\n[ \t]*+\w++\r?\n\s*+\)|[^)]*+\)?) | \$\((?:[^()]++|\([^()]*+\))*+\)?"""
_DOUBLE_QUOTED = rf"""(?:[^"\\$]++ | \\. | {_SUBSTITUTION} | \$)*+"""
_WORD = rf"""(?:
    [^\s'"\\$;&|<>()`]++ | \\[^\r\n] | '[^']*+'? | "{_DOUBLE_QUOTED}"? | `[^`]*+`? | {_SUBSTITUTION} | \$
)++"""
_TOKEN = re.compile(
    rf"""
    \#[^\n]*+ | [\\`]\r?\n
    | <<-?[ \t]*+['"\\]?(?P<here>\w++)['"]?
    | (?P<redirection>[\d&*]?(?:>>?|<<<|<)(?:&[\d-]|&?[ \t]*+{_WORD})?)
    | (?P<operator>&&|\|\||\|&?|[;&\n()])
    | (?P<word>{_WORD})
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(rf"""'([^']*+)' | "({_DOUBLE_QUOTED})"? """, re.VERBOSE | re.DOTALL)
_REDIRECTION = re.compile(r"([\d&*]?)>>?(&?)\s*+(.*)", re.DOTALL)
_CAPTURE = re.compile(r"\w++=\$\((?!\()(.*)\)", re.DOTALL)
_PLAIN_ASSIGNMENT = re.compile(r"""\w++=(?!"?\$\((?!mktemp|pwd))""")
_EXIT_ON_ERROR = re.compile(r"[-+](?=[a-zA-Z]{1,6}$)[a-z]*e.*")
_SEPARATORS = frozenset({";", "&", "\n", "&&", "||", "|", "|&", ")"})
_LOOPS = {"for": "done", "select": "done", "while": "done", "until": "done", "case": "esac"}
_MOST_TOKENS = 2000
_MOST_SETUP_TOKENS = 200
_MOST_DEPTH = 12
_MOST_SHELLS = 3

STDOUT, STDERR, VARIABLE = "&1", "&2", "$"


class Streams(NamedTuple):
    """Where output and errors go: to STDOUT, STDERR, a VARIABLE or the file of that name."""

    output: str = STDOUT
    errors: str = STDERR


_INHERITED = Streams()


class Command(Struct, eq=False):
    """A simple command. Its words have no quotes and no redirections."""

    words: list[str]
    """From the program on. Empty for an assignment, and for a command that was not read."""
    prefix: list[str]
    """The wrappers and assignments before the program."""
    program: str = ""
    streams: Streams = _INHERITED


class Pipeline(Struct, eq=False):
    """Commands joined by `|`."""

    stages: list["Stage"]
    negated: bool = False
    pipefail: bool = False


class Chain(Struct, eq=False):
    """Pipelines joined by `&&` and `||`. `joints[i]` comes before `pipelines[i + 1]`."""

    pipelines: list[Pipeline]
    joints: list[str]
    exits_on_error: bool = False
    background: bool = False


class Block(Struct, eq=False, dict=True):
    """Chains that run one after another: a whole line, a group, a subshell or the body of a loop."""

    chains: list[Chain]
    subshell: bool = False
    loop: bool = False
    streams: Streams = _INHERITED

    @cached_property
    def commands(self) -> list[Command]:
        """Its simple commands, in the order in which they are written."""
        return commands_in(self)


class Branch(Struct, eq=False):
    """An `if` statement."""

    condition: Block
    then: Block
    otherwise: Block
    streams: Streams = _INHERITED


Stage: TypeAlias = Command | Block | Branch
Node: TypeAlias = Stage | Pipeline | Chain


def parse(line: str) -> Block:
    """The tree of a line. It may be shared, so it must not be changed."""
    return _parse(line, None)


def children(node: Node) -> Sequence[Node]:
    if isinstance(node, Command):
        return ()
    if isinstance(node, Pipeline):
        return node.stages
    if isinstance(node, Chain):
        return node.pipelines
    return node.chains if isinstance(node, Block) else (node.condition, node.then, node.otherwise)


def commands_in(node: Node) -> list[Command]:
    """The simple commands of a tree, in the order in which they are written."""
    found, waiting = [], [node]
    while waiting:
        if isinstance(last := waiting.pop(), Command):
            found.append(last)
        else:
            waiting += children(last)[::-1]
    return found


def without_setup(line: str) -> str:
    """The line from its first command that does work: `make` of `set -e; cd app && CC=clang make`."""
    start, name = 0, None
    for token in islice(_TOKEN.finditer(line), _MOST_SETUP_TOKENS):
        kind, text = token.lastgroup, token[0]
        if kind is None:  # a comment, or a line that goes on
            continue
        if text in (";", "\n", "&&", "||"):
            name = None
        elif name is None:
            start = token.start()
            if kind == "word" and _PLAIN_ASSIGNMENT.match(text):
                continue
            if (name := text.lower()) not in programs.SETUP:
                return line[start:]
        elif kind != "word" and "/dev/null" not in text and text != "2>&1":  # its output is used, so it is work
            return line[start:]
    return line


@cached_if_short
def _parse(line: str, _: str | None) -> Block:
    return _Parser(line, iter(range(_MOST_TOKENS))).script()


class _Parser:
    """A recursive-descent parser. Scripts inside the line, as in `bash -c`, draw on the same budget of tokens."""

    def __init__(self, line: str, budget: Iterator[int], depth: int = 0, shells: int = 0) -> None:
        self._budget, self._depth, self._shells = budget, depth, shells
        self._exits_on_error = self._pipefail = self._is_cut = False
        self._tokens = self._tokenize(line)
        self._kind, self._text = next(self._tokens, ("", ""))

    def script(self) -> Block:
        block = self._block()
        if self._is_cut:  # the exit code belongs to whatever was not read
            block.chains.append(Chain([Pipeline([Command([], [])])], []))
        return block

    def _tokenize(self, line: str) -> Iterator[tuple[str, str]]:
        at, here_ends = 0, []
        for _ in self._budget:
            token = _TOKEN.search(line, at)
            if token is None:
                return
            at = token.end()
            if token.lastgroup == "here":
                here_ends.append(token["here"])
            elif token.lastgroup:
                yield token.lastgroup, token[0]
            while here_ends and token[0] == "\n":
                end = re.compile(rf"^[ \t]*+{here_ends.pop(0)[:80]}\r?$", re.MULTILINE).search(line, at)
                at = end.end() if end else len(line)
        self._is_cut = True

    def _take(self) -> str:
        taken = self._text
        self._kind, self._text = next(self._tokens, ("", ""))
        return taken

    def _block(self, *closers: str) -> Block:
        chains = []
        self._depth += 1
        while self._kind and self._text not in closers:
            if self._text in _SEPARATORS or self._text == "do":
                self._take()
            else:
                chains.append(self._chain())
        self._depth -= 1
        return Block(chains)

    def _chain(self) -> Chain:
        chain = Chain([self._pipeline()], [], self._exits_on_error)
        while self._text in ("&&", "||"):
            chain.joints.append(self._take())
            chain.pipelines.append(self._pipeline())
        chain.background = self._text == "&"
        return chain

    def _pipeline(self) -> Pipeline:
        negated = self._text == "!" and bool(self._take())
        stages = [self._stage()]
        while self._text in ("|", "|&"):
            if self._take() == "|&":
                stages[-1].streams = _redirected(stages[-1].streams, "2>&1")
            stages.append(self._stage())
        return Pipeline(stages, negated, self._pipefail)

    def _stage(self) -> Stage:
        while self._text == "\n":
            self._take()
        if self._depth >= _MOST_DEPTH or not (self._text in ("(", "{", "if") or self._text in _LOOPS):
            return self._command()
        stage = self._compound(self._take())
        self._take()
        while self._kind == "redirection":
            stage.streams = _redirected(stage.streams, self._take())
        return stage

    def _compound(self, opener: str) -> Block | Branch:
        """Reads up to the closing word, and leaves that."""
        if opener == "{":
            return self._block("}")
        if opener == "(":
            options = self._exits_on_error, self._pipefail
            block = self._block(")")
            self._exits_on_error, self._pipefail = options
            return Block(block.chains, subshell=True)
        if opener == "if":
            condition = self._block("then")
            self._take()
            then = self._block("elif", "else", "fi")
            # The further arms of an `elif` are read as one that may or may not run.
            is_open = self._text != "else"
            if self._text != "fi":
                self._take()
            otherwise = self._block("fi")
            return Branch(condition, then, Block(otherwise.chains, loop=is_open and bool(otherwise.chains)))
        while self._kind == "word" and opener not in ("while", "until"):
            self._take()
        return Block(self._block(_LOOPS[opener]).chains, loop=True)

    def _command(self) -> Stage:
        words: list[str] = []
        streams = _INHERITED
        if self._text == "(":  # nested too deep
            self._take()
        while self._kind in ("word", "redirection") and not (self._text == "}" and words and "{" not in words):
            if self._kind == "word":
                words.append(_unquoted(self._take()))
            else:
                streams = _redirected(streams, self._take())
        start = programs.program_position(words)
        program = programs.name_of(words[start]) if start < len(words) else ""
        command = Command(words[start:], words[:start], program, streams)
        if program == "set":
            self._set(command.words)
        return self._inner_script(command) or command

    def _set(self, options: list[str]) -> None:
        for before, option in pairwise(options):
            if _EXIT_ON_ERROR.fullmatch(option):
                self._exits_on_error = option[0] == "-"
            elif option == "errexit":
                self._exits_on_error = before[:1] == "-"
            elif option == "pipefail":
                self._pipefail = before[:1] == "-"

    def _inner_script(self, command: Command) -> Block | None:
        """The script of `bash -c SCRIPT` or of `name=$(SCRIPT)`."""
        words, streams = command.words, command.streams
        if self._shells >= _MOST_SHELLS:
            return None
        if len(words) > 2 and command.program in programs.SHELLS and programs.SCRIPT_FLAG.fullmatch(words[-2]):
            script = words[-1]
        elif not words and command.prefix and (capture := _CAPTURE.fullmatch(command.prefix[-1])):
            script, streams = capture[1], Streams(VARIABLE)
        else:
            return None
        parser = _Parser(script, self._budget, self._depth, self._shells + 1)
        parser._set(words[:-1])
        return Block(parser.script().chains, subshell=True, streams=streams)


def _redirected(streams: Streams, redirection: str) -> Streams:
    parts = _REDIRECTION.fullmatch(redirection)
    if not parts:
        return streams
    source, duplicates, name = parts[1], parts[2], _unquoted(parts[3])
    target = {"1": streams.output, "2": streams.errors}.get(name, name) if duplicates else name
    if source in ("&", "*") or (duplicates and not source and not name.isdigit()):
        return Streams(target, target)
    if source == "2":
        return Streams(streams.output, target)
    return Streams(target, streams.errors) if source in ("", "1") else streams


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word) if "'" in word or '"' in word else word
