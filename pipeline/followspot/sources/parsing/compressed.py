"""Decompresses recordings that were stored with gzip or zstd, as Codex's old ones are."""

import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_STEP_BYTES = 2048  # which unpack to 64 MiB at the very most


def unpacked_chunks(file: BufferedReader, size: int) -> Iterator[bytes]:
    """Yields a file's content, decompressed if it is compressed. Raises OSError."""
    opening = file.peek(len(_ZSTD_MAGIC))
    if opening.startswith(GZIP_MAGIC):
        try:
            yield from iter(partial(gzip.GzipFile(fileobj=file).read, size), b"")
        except (EOFError, zlib.error) as error:
            raise OSError(f"cannot be unpacked: {error}") from error
    elif opening.startswith(_ZSTD_MAGIC):
        yield from _zstd_chunks(file)
    else:
        yield from iter(partial(file.read, size), b"")


def is_compressed(opening: bytes) -> bool:
    return opening.startswith((GZIP_MAGIC, _ZSTD_MAGIC))


def _zstd_chunks(file: BufferedReader) -> Iterator[bytes]:
    """Decompresses frame by frame, since the library's own reader takes a file that breaks off for a whole one."""
    import zstandard

    frame, rest = None, b""
    while packed := rest or file.read(_ZSTD_STEP_BYTES):
        frame = frame or zstandard.ZstdDecompressor().decompressobj()
        try:
            if chunk := frame.decompress(packed):
                yield chunk
        except zstandard.ZstdError as error:
            raise OSError(f"cannot be unpacked: {error}") from error
        frame, rest = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame is not None:
        raise OSError("cannot be unpacked: it is cut short")
