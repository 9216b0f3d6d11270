"""The text of a session that a search looks through: commands, paths, output, edits and messages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from followspot.events import Message
from followspot.fold.entries import Action, Entry, Note
from followspot.masking import names_a_secret
from followspot.util.jsontext import as_object

Field = Literal["command", "path", "edit", "input", "output", "read", "message"]

_COLOURS = re.compile(r"\x1b\[[0-9;]{0,60}[mK]")
_ARGUMENTS: dict[str, Field] = {"terminal": "command", "code": "command", "edit": "edit"}


class RowText(NamedTuple):
    """The texts of one row of the feed."""

    position: int
    time: float
    action_id: str | None
    texts: list[tuple[Field, str]]


def texts_of(entries: Iterable[Entry], *, secret_fields: bool = True) -> Iterator[RowText]:
    """Yields the texts of each action and message among a session's entries.

    A text loses the name of its field, so what masks it needs fields such as `password` left out here.
    """
    for entry in entries:
        if isinstance(entry, Action) and (row := entry.row):
            yield RowText(row.position, row.time, row.id, [*_of_action(entry, secret_fields)])
        elif isinstance(entry, Note) and isinstance(message := entry.event, Message) and message.text:
            yield RowText(entry.position, message.time or 0, None, [("message", message.text)])


def _of_action(action: Action, secret_fields: bool) -> Iterator[tuple[Field, str]]:
    row, call, result = action.row, action.call, action.result
    assert row is not None
    assert call is not None
    yield from (("path", touch.path) for touch in action.touches)
    yield from ((_ARGUMENTS.get(row.kind, "input"), text) for text in _strings_in(call.arguments, secret_fields))
    field: Field = "read" if row.kind == "read" and row.status == "ok" else "output"
    if field == "read" and result and result.read and result.read.text:
        yield field, result.read.text
    else:
        output = result.output if result else action.progress
        yield from ((field, _COLOURS.sub("", text)) for text in _strings_in(output, secret_fields))


def _strings_in(value: Any, secret_fields: bool) -> Iterator[str]:
    """Yields the strings in a JSON value, so that they are searched as they read and not as JSON escapes them."""
    ahead = [as_object(value) or value]
    while ahead:
        match one := ahead.pop():
            case str():
                yield one
            case dict():
                ahead += (item for name, item in reversed(one.items()) if secret_fields or not names_a_secret(name))
            case list() if all(isinstance(word, str) for word in one):  # such as a command's words
                yield " ".join(one)
            case list():
                ahead += reversed(one)
    if isinstance(value, str) and as_object(value):  # JSON that a command printed is pasted as it stands
        yield value
