"""Syntax colours, for only the lines that are about to be shown."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import PureWindowsPath

from followspot_ui.render.lexing import tokens_of
from followspot_ui.render.spans import Span, spans_of

_FROM_THE_TOP = 400
"""Lines before this one are lexed from the first, so that a string or comment above them is understood."""
_RUN_CHARACTERS = 60_000
"""A longer run stays plain: it is minified code or data."""

_STYLES = {
    "Token.Comment": "comment",
    "Token.Comment.Preproc": "keyword",
    "Token.Generic.Deleted": "removed",
    "Token.Generic.Heading": "keyword",
    "Token.Generic.Inserted": "added",
    "Token.Generic.Subheading": "keyword",
    "Token.Keyword": "keyword",
    "Token.Keyword.Constant": "constant",
    "Token.Literal.Number": "constant",
    "Token.Literal.String": "string",
    "Token.Name.Attribute": "name",
    "Token.Name.Builtin": "constant",
    "Token.Name.Class": "name",
    "Token.Name.Decorator": "name",
    "Token.Name.Function": "name",
    "Token.Name.Tag": "name",
    "Token.Operator.Word": "keyword",
}


def language_of(path: str) -> str | None:
    return _language_of_file(PureWindowsPath(path).name[-100:])


@lru_cache(maxsize=1024)
def _language_of_file(name: str) -> str | None:
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(name)
    return lexer.aliases[0] if lexer and lexer.aliases else None


def highlight(lines: Sequence[str], wanted: Iterable[int], language: str | None) -> dict[int, list[Span]]:
    """The spans of the wanted lines, by index. Lines that could not be lexed stay plain. Blocks."""
    spans: dict[int, list[Span]] = {index: [lines[index]] if lines[index] else [] for index in wanted}
    if language:
        for run in _runs(sorted(spans)):
            text = "\n".join(lines[run.start : run.stop]) + "\n"
            if len(text) <= _RUN_CHARACTERS:
                for index, pieces in zip(run, _lexed_lines(text, language), strict=False):
                    # A few lexers drop or change characters, and the text matters more than its colours.
                    if index in spans and "".join(piece for piece, _ in pieces) == lines[index]:
                        spans[index] = spans_of(pieces)
    return spans


def _runs(indexes: list[int]) -> list[range]:
    runs: list[range] = []
    for index in indexes:
        if runs and (index == runs[-1].stop or index < _FROM_THE_TOP):
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(0 if index < _FROM_THE_TOP else index, index + 1))
    return runs


def _lexed_lines(text: str, language: str) -> Iterator[list[tuple[str, str]]]:
    line: list[tuple[str, str]] = []
    for token, value in tokens_of(text, language):
        style = _style_of(token)
        *ended, rest = value.split("\n")
        for piece in ended:
            yield [*line, (piece, style)]
            line = []
        line.append((rest, style))


@cache
def _style_of(token: str) -> str:
    return _STYLES.get(token) or (_style_of(token.rpartition(".")[0]) if token else "")
