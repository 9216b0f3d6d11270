"""A child process that answers one message at a time, for work that needs a second core.

Messages cross a pair of pipes, each after its length. The child ends when its input closes, so it
cannot outlive its parent, and the memory that it took goes with it.
"""

import asyncio
import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress

from followspot import limits

_LENGTH = struct.Struct("!Q")


class ChildLost(Exception):
    """The child could not be started, or has ended."""


class Child:
    def __init__(self, module: str) -> None:
        """The module calls `answer_parent` when it is run."""
        self._module = module
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    async def ask(self, message: bytes) -> bytes:
        """Starts the child if it is not running. Raises ChildLost."""
        try:
            process = self._process = self._process or await self._start()
            assert process.stdin is not None
            assert process.stdout is not None
            process.stdin.write(_framed(message))
            (length,) = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
            return await process.stdout.readexactly(length)
        except (OSError, EOFError, RuntimeError) as error:
            await self.stop()
            raise ChildLost(repr(error)) from error

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _start(self) -> asyncio.subprocess.Process:
        # -P keeps the working folder off the import path, and a session of its own keeps Ctrl-C for the parent.
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", self._module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=4 * limits.MIB,
            start_new_session=True,
        )


def answer_parent(answer: Callable[[bytes], bytes]) -> None:
    """Until the parent has gone, perhaps in the middle of a message."""
    messages, answers = sys.stdin.buffer, sys.stdout.buffer
    with suppress(BrokenPipeError):
        while len(header := messages.read(_LENGTH.size)) == _LENGTH.size:
            (length,) = _LENGTH.unpack(header)
            if len(message := messages.read(length)) < length:
                break
            answers.write(_framed(answer(message)))
            answers.flush()
    os._exit(0)  # Python would try once more to flush what nobody will read


def _framed(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message
