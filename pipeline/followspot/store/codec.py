"""The fold's entries as bytes: MessagePack, and above a size zstd. Part of the stored format."""

import threading

import msgspec
import zstandard

from followspot.fold.entries import Action, Entry, Note
from followspot.fold.facts import JournalPage

_COMPRESS_ABOVE = 768
_COMPRESS_CHANGING_ABOVE = 2048
_HUFFMAN_ABOVE = 16 * 1024  # for a smaller entry, building the tables would take most of the time
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no entry begins so, since each is a map

_DECODER: msgspec.msgpack.Decoder[Entry] = msgspec.msgpack.Decoder(Entry)


class _Zstd(threading.local):
    """A thread's zstd contexts. They are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.compress_without_huffman = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


def decode(stored: bytes) -> Entry:
    return _DECODER.decode(decompressed(stored))


def compressed(packed: bytes, entry: Entry) -> bytes:
    """The stored form of a packed entry. One that will soon be written again is worth compressing only if large."""
    if len(packed) > _HUFFMAN_ABOVE:
        return _zstd.compress(packed)
    is_worth_it = len(packed) > _COMPRESS_CHANGING_ABOVE or (len(packed) > _COMPRESS_ABOVE and _is_final(entry))
    return _zstd.compress_without_huffman(packed) if is_worth_it else packed


def _is_final(entry: Entry) -> bool:
    return entry.result is not None if type(entry) is Action else type(entry) in (Note, JournalPage)


def decompressed(stored: bytes) -> bytes:
    return _zstd.decompress(stored) if stored.startswith(_ZSTD_MAGIC) else stored
