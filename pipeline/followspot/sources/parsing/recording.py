"""Turns one recording, from a file or a pipe, into events. Its format is recognised by content."""

import os
import secrets
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from itertools import chain
from pathlib import Path

import msgspec

from followspot.adapters.base import Adapter, Origin, UnknownRecord
from followspot.adapters.registry import adapter_for, no_known_format
from followspot.adapters.unread import UnreadCalls
from followspot.adapters.usage import with_totals_merged
from followspot.adapters.validation import validate
from followspot.adapters.worktrees import repository_of
from followspot.errors import BadRecord
from followspot.events import OF_A_CALL, Event, SessionInfo
from followspot.sources.parsing.compressed import is_compressed
from followspot.sources.parsing.neighbours import NeighbourFiles
from followspot.sources.parsing.records import Piece, Rejected
from followspot.sources.parsing.splitter import CUT_SHORT, Splitter
from followspot.util.text import clip, decoded

_MOST_UNRECOGNISED = 1000
"""How many records are kept while none of them tells the format."""
_SIDECAR_BYTES = 64 * 1024
_NAME_LENGTH = 200
_OPENING_BYTES = 4


class Reading(msgspec.Struct):
    """The events and the skipped lines of a part of a recording."""

    events: list[Event] = []
    skipped: list[Rejected] = []
    unknown: int = 0
    """Records of types that the adapter does not know."""


class Recording:
    """The parser of one recording. Each method takes the time to give to events that state none."""

    def __init__(self, path: Path | None = None, adapter: type[Adapter] | None = None) -> None:
        """`adapter` is for a recording whose format is known already."""
        self._path = path
        self._origin = Origin(_session_id_for(path), path, neighbours=NeighbourFiles())
        self._splitter = Splitter()
        self._adapter = adapter(self._origin) if adapter else None
        self._early: deque[Piece] = deque(maxlen=_MOST_UNRECOGNISED)
        self._unread = UnreadCalls()
        self._opening = b""
        self._line = 0
        self._repeats: Counter[bytes] = Counter()

    @property
    def recognised(self) -> bool:
        return self._adapter is not None

    @property
    def looks_foreign(self) -> bool:
        """Whether so much has been read in vain that a search may give this file up."""
        return len(self._early) == _MOST_UNRECOGNISED or is_compressed(self._opening)

    @property
    def cut_at_start(self) -> Rejected | None:
        """The rejection of its first record, if that breaks off. The recording may then well be of a known format."""
        first = self._early[0] if self._early else None
        return first if isinstance(first, Rejected) and first.reason.endswith(CUT_SHORT) else None

    def why_unrecognised(self) -> str:
        if is_compressed(self._opening):
            return "compressed: unpack it, or name the file to `report`, or to `send` without --follow"
        if not self._early:
            return "empty"
        if cut := self.cut_at_start:
            return f"line {cut.line}: {cut.reason}"
        if isinstance(first := self._early[0], Rejected):
            return f"line {first.line}: {first.reason}; {no_known_format()}"
        return no_known_format()

    def feed(self, chunk: bytes, time: float, *, paused: bool = False) -> Reading:
        """Reads the next bytes. `paused` says that this is all there is for now."""
        self._opening = self._opening or chunk[:_OPENING_BYTES]
        pieces = self._splitter.feed(chunk)
        return self.take(chain(pieces, self._splitter.settle()) if paused else pieces, time)

    def finish(self, time: float) -> Reading:
        reading = self.take(self._splitter.finish(), time)
        if self._adapter is not None:
            self._collect(reading, time, self._adapter.finish)
            self._collect(reading, time, self._unread.warning, self._adapter, True)
        return reading

    def take(self, pieces: Iterable[Piece], time: float) -> Reading:
        """Reads records that need no splitting, such as the rows of a database."""
        reading, pieces = Reading(), iter(pieces)
        if self._adapter is None:
            self._adapter = self._recognise(pieces)
            if self._adapter is None:
                return reading
            pieces, self._early = chain(self._early, pieces), deque()
        read = self._adapter.read
        for piece in pieces:
            self._line = piece.line
            if isinstance(piece, Rejected):
                reading.skipped.append(piece)
            else:
                before = len(reading.events)
                self._collect(reading, time, read, piece.value)
                self._unread.watch(self._adapter, piece.value, reading.events[before:])
        self._collect(reading, time, self._unread.warning, self._adapter, False)
        reading.events = with_totals_merged(reading.events)
        return reading

    def _recognise(self, pieces: Iterator[Piece]) -> Adapter | None:
        """Takes pieces, and keeps them, until one tells the format."""
        for piece in pieces:
            self._early.append(piece)
            if not isinstance(piece, Rejected) and (adapter := adapter_for(piece.value)):
                return adapter(replace(self._origin, sidecars=self._sidecars(adapter)))
        return None

    def _collect(self, reading: Reading, time: float, read: Callable[..., Iterable[Event]], *record: object) -> None:
        try:
            for event in read(*record):
                try:
                    validate(event)
                except BadRecord as error:
                    reading.skipped.append(Rejected(self._line, str(error)))
                    continue
                if isinstance(event, SessionInfo):
                    self._complete(event)
                if event.id is None and not isinstance(event, OF_A_CALL):
                    event.id = self._id_for(event)
                if event.time is None:
                    event.time = time
                reading.events.append(event)
        except UnknownRecord:
            reading.unknown += 1
        except BadRecord as error:
            reading.skipped.append(Rejected(self._line, str(error)))
        except Exception as error:  # whatever one record does to an adapter, the next one is read
            reading.skipped.append(Rejected(self._line, f"could not be interpreted: {clip(repr(error), 200)}"))

    def _complete(self, info: SessionInfo) -> None:
        """Adds what follows from a session's id and folder, alike for every agent."""
        if self._adapter and info.agent and not info.parent_id:
            info.resume = info.resume or self._adapter.resume_command(info.session_id)
        if info.cwd:
            info.repository = info.repository or repository_of(info.cwd, self._origin.neighbours)

    def _id_for(self, event: Event) -> str:
        """The same on every reading. With no time to tell it from its like elsewhere, it is this recording's own."""
        scope = self._origin.session_id.encode() if event.time is None else b""
        digest = blake2b(scope + msgspec.msgpack.encode(event), digest_size=10).digest()
        self._repeats[digest] += 1
        return f"{digest.hex()}-{self._repeats[digest]}"

    def _sidecars(self, adapter: type[Adapter]) -> dict[str, str]:
        texts = {}
        for key, sidecar in (adapter.sidecars(self._path) if self._path else {}).items():
            if (path := Path(sidecar)).is_file():
                with suppress(OSError), path.open("rb") as file:
                    texts[key] = decoded(file.read(_SIDECAR_BYTES))
        return texts


def printable(path: Path | str) -> str:
    """A path as text that can be stored, whatever bytes its name is made of."""
    return os.fsencode(path).decode(errors="replace")


def _session_id_for(path: Path | None) -> str:
    if path is None:
        return f"stdin-{secrets.token_hex(4)}"
    return f"{printable(path.stem)[:_NAME_LENGTH]}-{blake2b(os.fsencode(path), digest_size=4).hexdigest()}"
