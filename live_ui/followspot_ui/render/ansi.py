"""A command's output as a terminal would leave it: colours kept, every other escape dropped."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from followspot.util.text import split_lines
from followspot_ui.render.spans import Span, spans_of

if TYPE_CHECKING:
    from rich.style import Style

COLOUR = r"\x1b\[[0-9;]{0,60}m"
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
_NOT_COLOUR = re.compile(
    rf"(?!{COLOUR})\x1b(?:"
    r"\[[0-?]*[ -/]*[@-~]"  # cursor movement, erasing, modes
    r"|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # titles, links, the clipboard
    r"|[ -/]*[0-~]"
    r")?|\x07"
)
_ANY_COLOUR = re.compile(COLOUR)
_RUBBED_OUT = re.compile(r"[^\x08\n]\x08")
_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")


def screen_lines(output: str) -> list[str]:
    """Lines with only their colour escapes. Of one that was redrawn, as progress bars are, the last state."""
    if "\x1b" in output or "\x07" in output:
        output = _NOT_COLOUR.sub("", _TO_FIRST_COLUMN.sub("\r", output))
    if "\x08" in output:
        output = _RUBBED_OUT.sub("", output).replace("\x08", "")
    lines = split_lines(output)
    return [_last_state(line) if "\r" in line else line for line in lines] if "\r" in output else lines


def _last_state(line: str) -> str:
    states = line.split("\r")
    while len(states) > 1 and not _ANY_COLOUR.sub("", states[-1]).strip():
        states.pop()
    return states[-1]


def coloured(lines: Iterable[str]) -> list[list[Span]]:
    """The spans of consecutive screen lines. A colour lasts from line to line until it is reset."""
    lines = list(lines)
    if not any("\x1b" in line for line in lines):
        return [[line] if line else [] for line in lines]

    from rich.ansi import AnsiDecoder
    from rich.style import Style

    decoder, result = AnsiDecoder(), []
    for line in lines:
        text = decoder.decode_line(line)
        plain, pieces, at = text.plain, [], 0
        for start, stop, style in text.spans:
            assert isinstance(style, Style)
            pieces += [(plain[at:start], ""), (plain[start:stop], _classes(style))]
            at = stop
        result.append(spans_of([*pieces, (plain[at:], "")]))
    return result


def _classes(style: "Style") -> str:
    """The page's classes for a style. Colours are brought down to eight, which are legible in both themes."""
    from rich.color import ColorSystem

    classes = [name for name in ("bold", "dim", "italic", "underline") if getattr(style, name)]
    colour = style.bgcolor if style.bgcolor and not style.bgcolor.is_default else style.color
    if colour and (number := colour.downgrade(ColorSystem.STANDARD).number) is not None:
        classes.append(_NAMES[number % len(_NAMES)])
    if style.reverse or (colour is not None and colour is style.bgcolor):
        classes.append("filled")
    return " ".join(classes)
