"""A command line cut into its simple commands. It takes any text, and runs and expands nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = r"""(?:
    [^\s'"\\$;&|<>()`]++ | \\[^\n] | '[^']*+'? | "(?:[^"\\]++|\\.)*+"? | `[^`]*+`?
    | \$\((?:[^()]++|\([^()]*+\))*+\)? | \$
)++"""
_TOKEN = re.compile(
    rf"""
    \#[^\n]*+ | \\\r?\n
    | <<-?[ \t]*+['"\\]?(?P<here>\w++)['"]?
    | \d?(?:&?>>?|<<<|<)(?:&[\d-]|[ \t]*+{_WORD})?
    | (?P<operator>&&|\|\||\|&?|[;&\n])
    | (?P<word>{_WORD})
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)\"""", re.DOTALL)
_SYNTAX = re.compile(r"""['"\\$;&|<>()`#\n]""")
_MOST_TOKENS = 2000


class Simple(NamedTuple):
    """Its words have no quotes and no redirections."""

    words: list[str]
    after: str
    """What joins it to the one before: `&&`, `||`, `|`, or `;` for any other."""


def simple_commands(line: str) -> list[Simple]:
    if not _SYNTAX.search(line):
        return [Simple(words, ";")] if (words := line.split(maxsplit=_MOST_TOKENS)) else []
    commands: list[Simple] = []
    joint: str | None = ";"
    for token, is_operator in _tokens(line):
        if is_operator:
            # A line may break after `&&` or `|`, so only the first of several operators counts.
            joint = joint or (token if token in ("&&", "||") else "|" if token[0] == "|" else ";")
            continue
        if joint:
            commands.append(Simple([], joint))
            joint = None
        commands[-1].words.append(_unquoted(token))
    return commands


def _tokens(line: str) -> Iterator[tuple[str, bool]]:
    at, here_ends = 0, []
    for _ in range(_MOST_TOKENS):
        token = _TOKEN.search(line, at)
        if token is None:
            return
        at = token.end()
        if token.lastgroup == "here":
            here_ends.append(token["here"])
        elif token.lastgroup:
            yield token[0], token.lastgroup == "operator"
        while here_ends and token[0] == "\n":
            at = _after_here_document(line, at, here_ends.pop(0))


def _after_here_document(line: str, start: int, end_word: str) -> int:
    end = re.compile(rf"^[ \t]*+{end_word}\r?$", re.MULTILINE).search(line, start)
    return end.end() if end else len(line)


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word) if "'" in word or '"' in word else word
