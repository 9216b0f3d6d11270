"""Bytes in any pieces become records, whether they are JSON lines, indented documents or an array."""

import re
from collections.abc import Iterable, Iterator

from followspot import limits
from followspot.errors import BadRecord
from followspot.sources.lines import Lines
from followspot.sources.records import Piece, Record, Rejected, records_in, salvage

DOCUMENT_BYTES = 256 * limits.MIB

_STRING = re.compile(rb'"(?:[^"\\\n]++|\\.?)*+"?')
_OPENS_JSON = re.compile(rb'\s*(?:\{\s*(?:"|$)|\[\s*(?:[{\[]|$))')
_STATUS_PREFIX = re.compile(rb'[^"{}\[\]]*+(?=[{\[]\s*$)')
_CLOSERS = (b"}", b"]")
_BEFORE_A_VALUE = (b",", b":", b"[")
_TOO_LONG = f"longer than the limit of {limits.EVENT_BYTES // limits.MIB} MiB for one event"
_CUT = "the document that begins here is cut short"


class _Document:
    """A JSON text over several lines. It ends where its brackets balance."""

    def __init__(self, number: int, opening: bytes) -> None:
        self.number = number
        self.lines = [opening]
        self.fault: str | None = None
        self._size = len(opening)
        self._last = opening.rstrip()
        self._depth = 0
        self._uncounted = [opening]

    def is_broken_by(self, line: bytes) -> bool:
        """A new record where none can stand: what looked like an opening was the stub of a torn line."""
        return line.startswith(b"{") and not self._last.endswith(_BEFORE_A_VALUE)

    def is_closed_by(self, line: bytes) -> bool:
        if not line.rstrip().endswith(_CLOSERS):
            return False
        self._count()
        return self._depth + _depth_of(line) <= 0

    def add(self, line: bytes) -> None:
        self._size += len(line)
        self._last = line.rstrip() or self._last
        self._uncounted.append(line)
        if self._size > DOCUMENT_BYTES:
            self.fault = f"the document that begins here is larger than {DOCUMENT_BYTES // limits.MIB} MiB"
        if self.fault:
            self.lines.clear()
            self._count()
        else:
            self.lines.append(line)

    def _count(self) -> None:
        self._depth += _depth_of(b"\n".join(self._uncounted))
        self._uncounted.clear()


class Splitter:
    def __init__(self) -> None:
        self._lines = Lines()
        self._number = 1
        self._document: _Document | None = None
        self._at_start = True

    def feed(self, chunk: bytes) -> list[Piece]:
        return self._split(self._lines.feed(chunk))

    def settle(self) -> list[Piece]:
        """The input has paused. A last record need not wait for its line end, which may never come."""
        line = self._lines.unfinished
        if not line.rstrip().endswith(_CLOSERS):
            return []
        if self._document is None:
            try:
                pieces = records_in(line, self._number)
            except BadRecord:
                return []
        elif self._document.is_closed_by(line):
            pieces = list(self._continue(self._document, line))
        else:
            return []
        self._lines.discard_unfinished()
        return pieces

    def finish(self) -> list[Piece]:
        pieces = self._split(self._lines.finish())
        if self._document is not None:
            pieces += self._abandon(self._document)
        return pieces

    def _split(self, lines: Iterable[bytes | None]) -> list[Piece]:
        pieces: list[Piece] = []
        for line in lines:
            if self._document is not None:
                pieces += self._continue(self._document, line)
            elif line is None:
                pieces.append(Rejected(self._number, _TOO_LONG))
            elif line and not line.isspace():
                pieces += self._begin(line)
            self._number += 1
        return pieces

    def _begin(self, line: bytes) -> Iterable[Piece]:
        try:
            pieces = records_in(line, self._number)
        except BadRecord as error:
            if self._at_start and (prefix := _STATUS_PREFIX.match(line)):
                line = line[prefix.end() :]
            if _OPENS_JSON.match(line) and line.rstrip().endswith((b"{", *_BEFORE_A_VALUE)) and _depth_of(line) > 0:
                self._document = _Document(self._number, line)
                return ()
            if b"\0" in line:
                reason = "NUL bytes stand where a record should be"
                return [Rejected(self._number, reason), *_whole_records(line.split(b"\0"), self._number)]
            return _salvaged(line, self._number, error)
        self._at_start = False
        return pieces

    def _continue(self, document: _Document, line: bytes | None) -> Iterable[Piece]:
        if line is None:
            document.fault = f"line {self._number} is {_TOO_LONG}"
            return ()
        if document.is_broken_by(line):
            return [*self._abandon(document), *self._begin(line)]
        closed = document.is_closed_by(line)
        document.add(line)
        if not closed:
            return ()
        self._document = None
        if document.fault:
            return [Rejected(document.number, document.fault)]
        source = b"\n".join(document.lines)
        try:
            return records_in(source, document.number)
        except BadRecord as error:
            return _salvaged(source, document.number, error)

    def _abandon(self, document: _Document) -> Iterator[Piece]:
        self._document = None
        if document.fault:
            yield Rejected(document.number, document.fault)
        elif document.lines[0].lstrip().startswith(b"["):
            yield from salvage(b"\n".join(document.lines), document.number, _CUT)
        else:
            yield Rejected(document.number, _CUT)
            for number, line in enumerate(document.lines[1:], document.number + 1):
                yield from _whole_records([line], number)


def _salvaged(source: bytes, number: int, error: BadRecord) -> Iterator[Piece]:
    is_cut = _OPENS_JSON.match(source) and _depth_of(source) > 0
    return salvage(source, number, "not valid JSON: the record is cut short" if is_cut else str(error))


def _whole_records(parts: Iterable[bytes], number: int) -> Iterator[Record]:
    for part in parts:
        if part.startswith(b"{"):
            yield from (piece for piece in salvage(part, number, "") if isinstance(piece, Record))


def _depth_of(source: bytes) -> int:
    """How many more brackets it opens than it closes."""
    bare = _STRING.sub(b"", source)
    return bare.count(b"{") + bare.count(b"[") - bare.count(b"}") - bare.count(b"]")
