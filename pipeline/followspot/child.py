"""A child process that answers one question at a time, for work that needs a second core.

Questions and answers cross a pair of pipes, pickled, each after its length. The child ends when its
input closes, so it cannot outlive its parent, and the memory that it took goes with it.
"""

import asyncio
import os
import pickle
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from followspot import limits

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_LENGTH = struct.Struct("!Q")
_PATIENCE = 60


class ChildLost(Exception):
    """The child could not be started, has ended, or has stopped answering."""


class Child(Generic[Question, Answer]):
    def __init__(self, name: str, set_up: Callable[[], Callable[[Question], Answer]]) -> None:
        """`set_up` runs in the child, so it must pickle. It gives what answers. The name shows in `ps`."""
        self._name, self._set_up = name, set_up
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    async def start(self) -> None:
        """Raises ChildLost."""
        await self._exchange(self._set_up)

    async def ask(self, question: Question) -> Answer:
        """Starts the child if it is not running. Raises what answering raised there, or ChildLost."""
        if not self.running:
            await self.start()
        answer: Answer | Exception = pickle.loads(await self._exchange(question))
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(self, message: object) -> bytes:
        try:
            async with asyncio.timeout(_PATIENCE):
                process = self._process = self._process or await self._launch()
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.writelines(_framed(message))
                (length,) = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
                return await process.stdout.readexactly(length)
        except (OSError, EOFError, RuntimeError) as error:
            await self.stop()
            raise ChildLost(repr(error)) from error

    async def _launch(self) -> asyncio.subprocess.Process:
        # -P keeps the working folder off the import path, and a session of its own keeps Ctrl-C for the parent.
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, self._name),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=4 * limits.MIB,
            start_new_session=True,
        )


def _answer_parent() -> None:
    """Until the parent has gone, perhaps in the middle of a message."""
    with suppress(EOFError, BrokenPipeError):
        answer = _receive()()
        _send(None)
        while True:
            question = _receive()
            try:
                outcome = answer(question)
            except Exception as error:
                outcome = error
            _send(outcome)
    os._exit(0)  # Python would try once more to flush what nobody will read


def _receive() -> Any:
    (length,) = _LENGTH.unpack(_read(_LENGTH.size))
    return pickle.loads(_read(length))


def _read(length: int) -> bytes:
    if len(received := sys.stdin.buffer.read(length)) < length:
        raise EOFError
    return received


def _send(message: object) -> None:
    sys.stdout.buffer.writelines(_framed(message))
    sys.stdout.buffer.flush()


def _framed(message: object) -> tuple[bytes, bytes]:
    pickled = pickle.dumps(message)
    return _LENGTH.pack(len(pickled)), pickled


if __name__ == "__main__":
    _answer_parent()
