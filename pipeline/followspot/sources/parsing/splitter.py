"""Splits chunks of bytes into records, whether they are JSON lines, indented documents or an array."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain

from followspot import limits
from followspot.errors import BadRecord
from followspot.sources.parsing.lines import Lines
from followspot.sources.parsing.records import JsonRecord, Piece, Rejected, records_in, salvage
from followspot.util.jsontext import structure_of

DOCUMENT_BYTES = 256 * limits.MIB
CUT_SHORT = "is cut short"

_OPENS_JSON = re.compile(rb'\s*(?:\{\s*(?:"|$)|\[\s*(?:[{\[]|$))')
_STATUS_PREFIX = re.compile(rb'[^"{}\[\]]*+(?=[{\[]\s*$)')
_CLOSERS = (b"}", b"]")
_BEFORE_A_VALUE = (b",", b":", b"[")
_CUT = f"the document that begins here {CUT_SHORT}"


class _Document:
    """A JSON text over several lines. It ends where its brackets balance."""

    def __init__(self, number: int, opening: bytes) -> None:
        self.number = number
        self.text = bytearray(opening)
        self.fault: str | None = None
        self._last = opening.rstrip()
        self._depth = 0
        self._counted = 0

    def is_broken_by(self, line: bytes) -> bool:
        """Whether a new record begins where none can stand, so that the opening was the stub of a torn line."""
        return line.startswith(b"{") and not self._last.endswith(_BEFORE_A_VALUE)

    def is_closed_by(self, line: bytes) -> bool:
        if not line.rstrip().endswith(_CLOSERS):
            return False
        self._count()
        return self._depth + _depth_of(line) <= 0

    def add(self, line: bytes) -> None:
        self._last = line.rstrip() or self._last
        self.text += b"\n" + line
        if len(self.text) > DOCUMENT_BYTES:
            self.fault = f"the document that begins here is larger than {DOCUMENT_BYTES // limits.MIB} MiB"
        if self.fault:
            self._count()
            self.text.clear()
            self._counted = 0

    def _count(self) -> None:
        self._depth += _depth_of(self.text[self._counted :])
        self._counted = len(self.text)


class Splitter:
    """An incremental record splitter. It parses lazily, so exhaust one call's records before the next call."""

    def __init__(self) -> None:
        self._lines = Lines()
        self._number = 1
        self._document: _Document | None = None
        self._at_start = True

    def feed(self, chunk: bytes) -> Iterator[Piece]:
        return self._split(self._lines.feed(chunk))

    def settle(self) -> Iterator[Piece]:
        """The input has paused. A last record need not wait for its line end, which may never come."""
        line = self._lines.unfinished
        if not line.rstrip().endswith(_CLOSERS):
            return
        if self._document is None:
            with suppress(BadRecord):
                yield from records_in(line, self._number)
                self._lines.discard_unfinished()
        elif self._document.is_closed_by(line):
            yield from self._continue(self._document, line)
            self._lines.discard_unfinished()

    def finish(self) -> Iterator[Piece]:
        yield from self._split(self._lines.finish())
        if self._document is not None:
            yield from _abandoned(self._document)

    def _split(self, lines: Iterable[bytes | None]) -> Iterator[Piece]:
        for line in lines:
            if self._document is not None:
                yield from self._continue(self._document, line)
            elif line is None:
                yield Rejected(self._number, limits.EVENT_TOO_LARGE)
            elif line and not line.isspace():
                yield from self._begin(line)
            self._number += 1

    def _begin(self, line: bytes) -> Iterable[Piece]:
        try:
            pieces = records_in(line, self._number)
        except BadRecord as error:
            if self._at_start and (prefix := _STATUS_PREFIX.match(line)):
                line = line[prefix.end() :]
            if _OPENS_JSON.match(line) and line.rstrip().endswith((b"{", *_BEFORE_A_VALUE)) and _depth_of(line) > 0:
                self._document = _Document(self._number, line)
                return ()
            return _around_nuls(line, self._number) if b"\0" in line else _salvaged(line, self._number, error)
        self._at_start = False
        return pieces

    def _continue(self, document: _Document, line: bytes | None) -> Iterable[Piece]:
        if line is None:
            document.fault = f"line {self._number} is too long: {limits.EVENT_TOO_LARGE}"
            return ()
        if document.is_broken_by(line):
            self._document = None
            return chain(_abandoned(document), self._begin(line))
        closed = document.is_closed_by(line)
        document.add(line)
        if not closed:
            return ()
        self._document = None
        if document.fault:
            return [Rejected(document.number, document.fault)]
        source = bytes(document.text)
        try:
            return records_in(source, document.number)
        except BadRecord as error:
            return _with_swallowed(_salvaged(source, document.number, error), source, document.number)


def _abandoned(document: _Document) -> Iterable[Piece]:
    source, number = bytes(document.text), document.number
    if document.fault:
        return [Rejected(number, document.fault)]
    is_array = source.lstrip().startswith(b"[")
    return _with_swallowed(salvage(source, number, _CUT) if is_array else [Rejected(number, _CUT)], source, number)


def _with_swallowed(pieces: Iterable[Piece], source: bytes, first: int) -> Iterator[Piece]:
    """What was saved of a broken document, and then the later lines of it that are records of their own."""
    read_until = first
    for piece in pieces:
        read_until = max(read_until, piece.line)
        yield piece
    for number, line in enumerate(BytesIO(source), first):
        if number > read_until and line.startswith(b'{"'):
            yield from _whole_records(line, number)


def _salvaged(source: bytes, number: int, error: BadRecord) -> Iterator[Piece]:
    is_cut = _OPENS_JSON.match(source) and _depth_of(source) > 0
    return salvage(source, number, f"not valid JSON: the record {CUT_SHORT}" if is_cut else str(error))


def _around_nuls(line: bytes, number: int) -> Iterator[Piece]:
    """The parts of a line around runs of zeros, which a crash leaves where a file had grown but was not written."""
    yield Rejected(number, "NUL bytes stand where a record should be")
    for part in (line[: line.index(0)], line[line.rindex(0) + 1 :]):
        yield from _whole_records(part, number)


def _whole_records(source: bytes, number: int) -> Iterator[JsonRecord]:
    return (piece for piece in salvage(source, number, "") if isinstance(piece, JsonRecord))


def _depth_of(source: bytes | bytearray) -> int:
    """How many more brackets it opens than it closes."""
    bare = structure_of(source)
    return bare.count(b"{") + bare.count(b"[") - bare.count(b"}") - bare.count(b"]")
