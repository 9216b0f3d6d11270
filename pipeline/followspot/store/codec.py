"""The fold's entries as bytes: MessagePack, and above a size zstd. Part of the stored format."""

import threading

import msgspec
import zstandard

from followspot.fold.entries import Entry, Head

_COMPRESS_ABOVE = 768
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no entry begins so, since each is a map

_DECODER: msgspec.msgpack.Decoder[Entry] = msgspec.msgpack.Decoder(Entry)


class _Zstd(threading.local):
    """A thread's zstd contexts. They are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


def encode(entry: Entry) -> bytes:
    packed = msgspec.msgpack.encode(entry)
    return packed if isinstance(entry, Head) else compressed(packed)  # it is small, and every event rewrites it


def decode(stored: bytes) -> Entry:
    return _DECODER.decode(decompressed(stored))


def compressed(packed: bytes) -> bytes:
    return _zstd.compress(packed) if len(packed) > _COMPRESS_ABOVE else packed


def decompressed(stored: bytes) -> bytes:
    return _zstd.decompress(stored) if stored.startswith(_ZSTD_MAGIC) else stored


def unpacked_size(stored: bytes) -> int:
    return zstandard.frame_content_size(stored) if stored.startswith(_ZSTD_MAGIC) else len(stored)
