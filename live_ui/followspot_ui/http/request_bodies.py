"""Reads what senders post, within the limits on size, time and memory."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from followspot import limits
from followspot.errors import Unavailable
from followspot.sources.parsing.compressed import GZIP_MAGIC
from followspot_ui.http.protocol import Post

Value = TypeVar("Value")
Parse = Callable[[bytes], Value]
Use = Callable[[Value], Awaitable[None]]

_SMALL = 256 * 1024
_LARGE_AT_ONCE = 2
_SECONDS = 60
_WAIT_FOR_A_TURN = 10
_GZIP = 16 + zlib.MAX_WBITS


class BodyReader:
    """Reads request bodies. Only a few large ones are read at once, which bounds their memory."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def take(self, request: Request, parse: Parse[Value], use: Use[Value]) -> Value:
        """The unpacked body as `parse` gives it, once `use` has had it. A large one keeps its turn until then."""
        _check_size(int(request.headers.get("content-length", 0)))
        async with AsyncExitStack() as turn:
            body = await _in_time(self._read(request, turn))
            await use(value := parse(body) if len(body) <= _SMALL else await asyncio.to_thread(parse, body))
            return value

    async def _read(self, request: Request, turn: AsyncExitStack) -> bytes:
        pieces, size = [], 0
        async for piece in _unpacked(request):
            if size <= _SMALL < size + len(piece):
                await self._take_turn(turn)
            size += len(piece)
            _check_size(size)
            pieces.append(piece)
        return b"".join(pieces)

    async def _take_turn(self, turn: AsyncExitStack) -> None:
        try:
            async with asyncio.timeout(_WAIT_FOR_A_TURN):
                await turn.enter_async_context(self._turns)
        except TimeoutError:
            raise Unavailable("too many large requests are being read at once") from None


def is_small_and_plain(post: Post) -> bool:
    """Whether a body can be parsed as it is, without a turn or a thread."""
    return len(post.body) <= _SMALL and not ("content-encoding" in post.headers or post.body.startswith(GZIP_MAGIC))


async def _no_use(_: object) -> None:
    pass


def take_body(request: Request, parse: Parse[Value], use: Use[Value] = _no_use) -> Awaitable[Value]:
    reader: BodyReader = request.app.state.bodies
    return reader.take(request, parse, use)


async def _in_time(reading: Awaitable[bytes]) -> bytes:
    try:
        async with asyncio.timeout(_SECONDS):
            return await reading
    except TimeoutError:
        raise HTTPException(408, f"a request's body must arrive within {_SECONDS} seconds") from None


async def _unpacked(request: Request) -> AsyncIterator[bytes]:
    encoding = request.headers.get("content-encoding", "").lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise HTTPException(415, f"the encoding {encoding[:40]!r} is not known: use gzip, or none")
    gunzip, received = None, 0
    async for chunk in request.stream():
        if not received and (encoding.endswith("gzip") or chunk.startswith(GZIP_MAGIC)):
            gunzip = _Gunzip()
        received += len(chunk)
        _check_size(received)
        for piece in gunzip.pieces(chunk) if gunzip else (chunk,):
            yield piece
            if gunzip:
                await asyncio.sleep(0)  # a few kilobytes can unpack to the whole limit
    if gunzip and received and not gunzip.is_complete:
        raise HTTPException(400, "the gzip data is cut off")


class _Gunzip:
    def __init__(self) -> None:
        self._member = zlib.decompressobj(_GZIP)

    @property
    def is_complete(self) -> bool:
        return self._member.eof

    def pieces(self, packed: bytes) -> Iterator[bytes]:
        while packed:
            if self._member.eof:
                self._member = zlib.decompressobj(_GZIP)
            try:
                yield self._member.decompress(packed, _SMALL)
            except zlib.error as error:
                raise HTTPException(400, f"the body is not valid gzip: {error}") from None
            packed = self._member.unused_data if self._member.eof else self._member.unconsumed_tail


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise HTTPException(413, f"a request is at most {limits.REQUEST_BYTES // limits.MIB} MiB once unpacked")
