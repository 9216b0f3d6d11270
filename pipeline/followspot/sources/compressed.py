"""Recordings that were put away with gzip or zstd, as Codex does with its old ones."""

import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"


def unpacked_chunks(file: BufferedReader, size: int) -> Iterator[bytes]:
    """A file that is not compressed is given as it is. Raises OSError."""
    opening = file.peek(len(_ZSTD))
    if opening.startswith(_GZIP):
        try:
            yield from iter(partial(gzip.GzipFile(fileobj=file).read, size), b"")
        except (EOFError, zlib.error) as error:
            raise OSError(f"cannot be unpacked: {error}") from error
    elif opening.startswith(_ZSTD):
        import zstandard

        try:
            frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
            yield from iter(partial(frames.read, size), b"")
        except zstandard.ZstdError as error:
            raise OSError(f"cannot be unpacked: {error}") from error
    else:
        yield from iter(partial(file.read, size), b"")
