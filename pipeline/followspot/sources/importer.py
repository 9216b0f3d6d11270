"""Reads history in a child process, so that a large import has a second core and leaves no memory behind.

Orders and steps cross a pair of pipes, each after its length. The child ends when its input
closes, so it cannot outlive its parent.
"""

import asyncio
import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from followspot import limits
from followspot.sources.reader import Step, reason_of
from followspot.sources.readers import Order, Readers

_LENGTH = struct.Struct("!Q")
_FILES_UNDER_WAY = 8
_NICENESS = 5


class ImporterLost(Exception):
    """The child could not be started, or has ended."""


class Importer:
    def __init__(self) -> None:
        self._child: asyncio.subprocess.Process | None = None
        self._decoder: msgspec.msgpack.Decoder[Step | str] = msgspec.msgpack.Decoder(Step | str)

    @property
    def running(self) -> bool:
        return self._child is not None

    async def step(self, order: Order) -> Step:
        """Raises OSError as a reader does, or ImporterLost."""
        try:
            child = self._child = self._child or await _start()
            assert child.stdin is not None
            assert child.stdout is not None
            child.stdin.write(_framed(msgspec.msgpack.encode(order, enc_hook=os.fsencode)))
            (length,) = _LENGTH.unpack(await child.stdout.readexactly(_LENGTH.size))
            answer = self._decoder.decode(await child.stdout.readexactly(length))
        except (OSError, EOFError, RuntimeError, msgspec.DecodeError) as error:
            await self.stop()
            raise ImporterLost(repr(error)) from error
        if isinstance(answer, str):
            raise OSError(answer)
        return answer

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()


async def _start() -> asyncio.subprocess.Process:
    # -P keeps the working folder off the import path, and a session of its own keeps Ctrl-C for the parent.
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        limit=4 * limits.MIB,
        start_new_session=True,
    )


def _framed(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    readers = Readers(_FILES_UNDER_WAY)
    decoder = msgspec.msgpack.Decoder(Order, dec_hook=lambda _, name: Path(os.fsdecode(name)))
    while header := sys.stdin.buffer.read(_LENGTH.size):
        order = decoder.decode(sys.stdin.buffer.read(*_LENGTH.unpack(header)))
        answer: Step | str
        try:
            answer = readers.step(order)
        except OSError as error:
            answer = reason_of(error)
        sys.stdout.buffer.write(_framed(msgspec.msgpack.encode(answer)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
