"""The fold's entries as bytes: MessagePack, and above a size zstd. Part of the stored format."""

import threading

import msgspec
import zstandard

from followspot.fold.entries import Action, Entry, Note
from followspot.fold.facts import JournalPage

_COMPRESS_ABOVE = 768
_COMPRESS_CHANGING_ABOVE = 2048
_LEVEL = -1  # without Huffman tables, which take longer to build than a small entry takes to compress
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no entry begins so, since each is a map

_DECODER: msgspec.msgpack.Decoder[Entry] = msgspec.msgpack.Decoder(Entry)


class _Zstd(threading.local):
    """A thread's zstd contexts. They are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=_LEVEL).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


def decode(stored: bytes) -> Entry:
    return _DECODER.decode(decompressed(stored))


def compressed(packed: bytes, entry: Entry) -> bytes:
    """The stored form of a packed entry. One that will soon be written again is worth compressing only if large."""
    is_final = isinstance(entry, (Note, JournalPage)) or (isinstance(entry, Action) and entry.result is not None)
    return (
        _zstd.compress(packed) if len(packed) > (_COMPRESS_ABOVE if is_final else _COMPRESS_CHANGING_ABOVE) else packed
    )


def decompressed(stored: bytes) -> bytes:
    return _zstd.decompress(stored) if stored.startswith(_ZSTD_MAGIC) else stored
