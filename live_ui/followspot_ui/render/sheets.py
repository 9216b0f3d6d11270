"""A sheet is a text of any size as rows of bounded size. The page gets some at first, and the rest as it asks."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from followspot.util.text import split_lines
from followspot_ui.render import ansi
from followspot_ui.render.highlight import highlight
from followspot_ui.render.spans import Span, with_whole_masks

OPENING_ROWS = 200
_WORTH_FOLDING = 50
_OUTPUT_HEAD = 30
_ROW_LENGTH = 1000
_COLOURED_ROW = re.compile(rf"(?:{ansi.COLOUR}|.){{1,{_ROW_LENGTH}}}")

Sign = Literal[" ", "-", "+", "@"]
"""Unchanged, removed, added, or the heading of a hunk."""


class Cell(Struct, omit_defaults=True):
    """A line of a sheet, with its numbers."""

    spans: list[Span]
    number: int | None = None
    old_number: int | None = None
    sign: Sign = " "


Row = list[Cell | None]
"""One cell, or two side by side of which one may be blank."""


class Gap(Struct, omit_defaults=True):
    """Rows that were left out."""

    start: int
    stop: int
    unchanged: bool = False


class Opening(Struct):
    """The rows of a sheet that are shown first."""

    length: int
    digits: int
    """Of the highest line number, or 0 if the lines have none."""
    items: list[Row | Gap]


class Sheet(ABC):
    """A text whose rows are styled only when they are asked for."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rows(self, indexes: Sequence[int]) -> list[Row]: ...

    @abstractmethod
    def whole(self) -> str:
        """What is copied or downloaded."""

    def highest_number(self) -> int:
        return 0

    def first_ranges(self) -> list[range]:
        """The rows that are worth showing first, in order."""
        return [range(len(self) if len(self) <= OPENING_ROWS + _WORTH_FOLDING else OPENING_ROWS)]

    def gap(self, start: int, stop: int) -> Gap:
        return Gap(start, stop)

    def opening(self, most: int) -> Opening:
        indexes = [index for part in self.first_ranges() for index in part][:most]
        items: list[Row | Gap] = []
        expected = 0
        for index, row in zip(indexes, self.rows(indexes), strict=True):
            items += [row] if index == expected else [self.gap(expected, index), row]
            expected = index + 1
        if expected < len(self):
            items.append(self.gap(expected, len(self)))
        highest = self.highest_number()
        return Opening(len(self), len(str(highest)) if highest else 0, items)


def cut(line: str) -> list[str]:
    """Splits a very long line into rows."""
    if len(line) <= _ROW_LENGTH:
        return [line]
    if "\x1b" in line:
        return _COLOURED_ROW.findall(line)
    return [line[at : at + _ROW_LENGTH] for at in range(0, len(line), _ROW_LENGTH)]


class TextSheet(Sheet):
    """Text as it is, highlighted if its language is given and numbered if its first line is."""

    def __init__(self, text: str, language: str | None = None, first_line: int | None = None) -> None:
        self._text = text
        self._language = language
        self._first_line = first_line

    def __len__(self) -> int:
        return len(self._pieces)

    def rows(self, indexes: Sequence[int]) -> list[Row]:
        spans = highlight(self._pieces, indexes, self._language)
        return [[Cell(with_whole_masks(spans[index]), self._numbers.get(index))] for index in indexes]

    def whole(self) -> str:
        return self._text

    def highest_number(self) -> int:
        return max(self._numbers.values(), default=0)

    @cached_property
    def _pieces(self) -> list[str]:
        return [piece for line in split_lines(self._text) for piece in cut(line)]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        """The line number of each row that begins a line."""
        numbers, index = {}, 0
        if self._first_line is not None:
            for number, line in enumerate(split_lines(self._text), self._first_line):
                numbers[index] = number
                index += len(cut(line))
        return numbers


class OutputSheet(Sheet):
    """What a program printed. Its end is where it says what went wrong, so that is never folded away."""

    def __init__(self, output: str) -> None:
        self._output = output

    def __len__(self) -> int:
        return len(self._pieces)

    def rows(self, indexes: Sequence[int]) -> list[Row]:
        return [[Cell(with_whole_masks(spans))] for spans in ansi.coloured(self._pieces[index] for index in indexes)]

    def whole(self) -> str:
        return self._output

    def first_ranges(self) -> list[range]:
        if len(self) <= OPENING_ROWS + _WORTH_FOLDING:
            return [range(len(self))]
        return [range(_OUTPUT_HEAD), range(len(self) - OPENING_ROWS + _OUTPUT_HEAD, len(self))]

    @cached_property
    def _pieces(self) -> list[str]:
        return [piece for line in ansi.screen_lines(self._output) for piece in cut(line)]
