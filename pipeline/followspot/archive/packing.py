"""Packs a snapshot into the rows of the archive's tables, and unpacks it again. It does no I/O.

Whatever else is to be known of each session without opening it is worked out in `pack`, and gets a
table in schema.sql whose rows go with the session's.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec
import zstandard
from msgspec.structs import astuple

from followspot.archive.database import ArchiveUnavailable
from followspot.fold.entries import Entry
from followspot.fold.views.text import texts_of
from followspot.fold.views.usage import Use, commands_of, uses_of
from followspot.store import terms
from followspot.store.keys import feed_field
from followspot.store.snapshot import Snapshot, actions_in
from followspot.store.summary import Summary

_LEVEL = 1
_ROW_OVERHEAD = 60  # bytes for its numbers and its entries in indexes
_ASCII = bytes(range(128))
_NEXT_ROW = b"\xf5"  # UTF-8 never uses it

_fields = msgspec.msgpack.Decoder(dict[str, bytes]).decode


class _Zstd(threading.local):
    """A thread's compressor, which is costly to make."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compress


_zstd = _Zstd()


class Packed(NamedTuple):
    """A session that is ready to be written."""

    id: str
    arrived: float
    tables: dict[str, list[tuple[Any, ...]]]
    """Its rows in each table."""


def key_of(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)


def file_name_key(path: str) -> int:
    return key_of(path.rpartition("/")[2])


def pack(snapshot: Snapshot, entries: Sequence[Entry] | None = None) -> Packed:
    """`entries` are the snapshot's own, for a caller that has them decoded already."""
    entries = snapshot.decoded_entries() if entries is None else entries
    # Its urgency is stored as it is while the session is recent.
    summary, actions = Summary.of(snapshot.json, snapshot.arrived, now=0), actions_in(entries)
    key = key_of(summary.id)
    changed = [terms.plain(file.path) for file in snapshot.files if file.state != "read"]
    red = [(row, terms.red_words(row, action)) for action in actions if (row := action.row) and row.is_red]
    tables: dict[str, list[tuple[Any, ...]]] = {
        "snapshots": [
            (
                key,
                snapshot.json,
                *(_zstd.compress(msgspec.msgpack.encode(part)) for part in (snapshot.rows, snapshot.entries)),
            )
        ],
        "texts": [(key, *map(_zstd.compress, _folded_texts(entries)))],
        "terms": [(key, summary.words, terms.lines_of(actions))],
        "labels": [(key, label) for label in summary.labels],
        "files": [(key, file_name_key(path), path) for path in changed],
        "uses": [
            (key, *place, *_use(use)) for place, use in uses_of(snapshot.session, entries, snapshot.turns()).items()
        ],
        "commands": [(key, *astuple(command)) for command in commands_of(actions)],
        "red_actions": [
            (key, min(row.time, summary.active), row.position, words, snapshot.rows[feed_field(row.position)])
            for row, words in red
        ],
    }
    size = sum(_size_of(row) for rows in tables.values() for row in rows)
    return Packed(summary.id, snapshot.arrived, {"sessions": [_session(snapshot, summary, size)], **tables})


def unpack_fields(packed: bytes) -> dict[str, bytes]:
    return _fields(decompressed(packed))


def positions_with(packed_text: bytes, phrase: bytes) -> Iterator[int]:
    """Yields the position of each row that has the phrase, which must be case-folded, in one of the packed `texts`."""
    text, start = decompressed(packed_text), 0
    while start >= 0 and (found := text.find(phrase, start)) >= 0:
        yield terms.position_at(text, text.rfind(_NEXT_ROW, 0, found) + 1)
        start = text.find(_NEXT_ROW, found + 1)


def decompressed(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise ArchiveUnavailable(f"a session in the archive is damaged ({error}): restore a backup") from None


def _session(snapshot: Snapshot, summary: Summary, size: int) -> tuple[Any, ...]:
    keys = key_of(summary.id), key_of(summary.parent_id) if summary.parent_id else None
    stamp = snapshot.revision, snapshot.origin, snapshot.arrived, size
    names = summary.id, summary.state, summary.verdict, summary.redness
    facets = summary.agent, summary.project, summary.model, summary.branch
    numbers = summary.started, summary.active, int(summary.urgency), summary.actions, summary.red
    return *keys, *stamp, *names, *facets, *numbers


def _use(use: Use) -> tuple[Any, ...]:
    return use.usd, int(use.unpriced), use.turns, use.failing, use.unchecked, *map(float, astuple(use.usage))


def _folded_texts(entries: Iterable[Entry]) -> tuple[bytes, bytes]:
    """Returns the text that every search scans, and that of the files which were read. Each row's has its position."""
    texts: list[bytes] = []
    reads: list[bytes] = []
    for row in texts_of(entries):
        for into, is_read in ((texts, False), (reads, True)):
            if own := [text for field, text in row.texts if (field == "read") == is_read]:
                into += _NEXT_ROW, terms.spelt(row.position), _casefolded("\0".join(own))
    return b"".join(texts), b"".join(reads)


def _casefolded(text: str) -> bytes:
    """As `text.casefold().encode()`, which is several times slower once a text has one arrow or emoji."""
    encoded = text.encode()
    beyond_ascii = encoded.translate(None, _ASCII).decode()
    return encoded.lower() if beyond_ascii == beyond_ascii.casefold() else text.casefold().encode()


def _size_of(row: Iterable[Any]) -> int:
    return _ROW_OVERHEAD + sum(len(value) for value in row if isinstance(value, str | bytes))
