"""A session's terms, which the list's `q` looks through: a line for each command run and each path touched.

A line is the position of its action, then its text. The position is spelt in bytes that UTF-8 never
uses, so that a search for a number cannot find it.
"""

from collections.abc import Iterable

from followspot.fold.entries import Action
from followspot.fold.verdict.actions import command_of
from followspot.rows import ActionRow

LONGEST_TERM = 2000
_MOST_DIGITS = 20
_DIGITS, _HIDDEN_DIGITS = b"0123456789", bytes(range(0xF6, 0x100))
_HIDE, _SHOW = bytes.maketrans(_DIGITS, _HIDDEN_DIGITS), bytes.maketrans(_HIDDEN_DIGITS, _DIGITS)


def plain(text: str) -> str:
    """Returns the text without what a search ignores: case, spacing and the direction of slashes."""
    return " ".join(text.casefold().replace("\\", "/").split())


def is_named_by(path: str, name: str) -> bool:
    """Whether the name is the whole path or its last parts. Both are `plain`."""
    return path == name or path.endswith("/" + name)


def lines_of(actions: Iterable[Action]) -> bytes:
    """Returns the terms of these actions, which come in the order of the feed."""
    positions: dict[str, int] = {}
    for action in actions:
        assert action.row is not None
        paths = [touch.path for touch in action.touches]
        for text in paths if paths and action.row.kind != "terminal" else [*paths, command_of(action)]:
            positions[text[:LONGEST_TERM]] = action.row.position
    return b"".join(
        b"%s%s\n" % (spelt(position), plain(text).encode(errors="replace"))
        for text, position in sorted(positions.items(), key=lambda pair: pair[1])
        if text
    )


def red_words(row: ActionRow, action: Action | None = None) -> str:
    """Returns what `q` looks through in a red action. A row alone has only the first line of its command."""
    command = command_of(action)[:LONGEST_TERM] if action else row.object
    return plain("\0".join(filter(None, (command, row.tool, row.error))))


def last_position(lines: bytes, phrase: str) -> int | None:
    """Returns the position of the last action whose text holds the phrase, which must be `plain`."""
    found = lines.rfind(phrase.encode(errors="replace"))
    if found < 0:
        return None
    return position_at(lines, lines.rfind(b"\n", 0, found) + 1)


def spelt(position: int) -> bytes:
    return (b"%d" % position).translate(_HIDE)


def position_at(text: bytes, start: int) -> int:
    """Reads the position that is `spelt` from this offset on."""
    opening = text[start : start + _MOST_DIGITS]
    return int(opening[: len(opening) - len(opening.lstrip(_HIDDEN_DIGITS))].translate(_SHOW))
