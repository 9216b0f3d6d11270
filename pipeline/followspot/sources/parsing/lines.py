"""Splits chunks of bytes into UTF-8 lines. Only the byte 0x0A ends a line."""

import codecs
import json
from io import BytesIO

from followspot import limits

_OPENING_BYTES = 4  # what `json.detect_encoding` looks at


class Lines:
    """An incremental line splitter that holds at most one event's worth of bytes."""

    def __init__(self) -> None:
        self._opening: bytes | None = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unfinished = bytearray()
        self._overlong = False

    @property
    def unfinished(self) -> bytes:
        """The last line so far, if it is still without its line end."""
        return bytes(self._unfinished)

    def discard_unfinished(self) -> None:
        self._unfinished.clear()

    def feed(self, chunk: bytes) -> list[bytes | None]:
        """The lines that this chunk completes. None stands for one past the limit, which was not kept."""
        ends = [*BytesIO(self._as_utf8(chunk))]  # several times faster than `split`, for long lines
        rest = ends.pop() if ends and not ends[-1].endswith(b"\n") else b""
        lines = [line[:-1] if len(line) <= limits.EVENT_BYTES + 1 else None for line in ends]
        if ends and (self._unfinished or self._overlong):
            self._keep(ends[0][:-1])
            lines[0] = self._take()
        self._keep(rest)
        return lines

    def finish(self) -> list[bytes | None]:
        self._keep(self._opening or b"")
        return [self._take()]

    def _keep(self, part: bytes) -> None:
        if self._overlong or len(self._unfinished) + len(part) > limits.EVENT_BYTES:
            self._overlong = True
            self._unfinished.clear()
        else:
            self._unfinished += part

    def _take(self) -> bytes | None:
        line = None if self._overlong else bytes(self._unfinished)
        self._overlong = False
        self._unfinished.clear()
        return line

    def _as_utf8(self, chunk: bytes) -> bytes:
        if self._opening is not None:
            chunk = self._opening + chunk
            if len(chunk) < _OPENING_BYTES:
                self._opening = chunk
                return b""
            self._opening = None
            if (encoding := json.detect_encoding(chunk)) != "utf-8":
                self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        return self._decoder.decode(chunk).encode() if self._decoder else chunk
