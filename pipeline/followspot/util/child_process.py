"""A child process that answers one question at a time, for work that needs a second core.

Questions and answers cross a pair of pipes, pickled, each after its length. The child ends when its
input closes, so it cannot outlive its parent, and the memory that it took goes with it.
"""

import asyncio
import os
import pickle
import struct
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, Generic, TypeVar

from followspot import limits
from followspot.util.gc_tuning import freeze_heap, tune_gc

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_LENGTH = struct.Struct("!Q")
_GREETING = b"\0followspot\0"
"""What stands before it was printed while Python started."""
_TIMEOUT = 60


class ChildLost(Exception):
    """The child could not be started, has ended, or has not answered in time and in a form that can be read."""


class Child(Generic[Question, Answer]):
    """The parent's handle on one child process."""

    def __init__(self, name: str, set_up: Callable[[], Callable[[Question], Answer]]) -> None:
        """`set_up` runs in the child, so it must pickle. It gives what answers. The name shows in `ps`."""
        self._name, self._set_up = name, set_up
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    async def start(self) -> None:
        """Starts the child. Raises ChildLost."""
        await self._exchange(self._set_up)

    async def ask(self, question: Question) -> Answer:
        """Starts the child if it is not running. Raises what answering raised there, or ChildLost."""
        if not self.running:
            await self.start()
        answer: Answer | Exception = await self._exchange(question)
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(self, message: object) -> Any:
        try:
            async with asyncio.timeout(_TIMEOUT):
                process = self._process or await self._launch()
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.writelines(_framed(message))
                (length,) = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
                return pickle.loads(await process.stdout.readexactly(length))
        except asyncio.CancelledError:
            await self.stop()  # or the next question would get this one's answer
            raise
        except Exception as error:
            await self.stop()
            raise ChildLost(repr(error)) from error

    async def _launch(self) -> asyncio.subprocess.Process:
        # -P keeps the working folder off the import path, and a session of its own keeps Ctrl-C for the parent.
        process = self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, self._name),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=4 * limits.MIB,
            start_new_session=True,
        )
        assert process.stdout is not None
        await process.stdout.readuntil(_GREETING)
        return process


def _answer_parent() -> None:
    """Answers questions until the parent has gone, perhaps in the middle of a message."""
    tune_gc(serves_sockets=False)
    parent = _take_standard_output()
    with suppress(EOFError, BrokenPipeError):
        _send(parent, _GREETING)
        answer = _receive()()
        freeze_heap()
        _send(parent, *_framed(None))
        while True:
            _send(parent, *_framed(_outcome(answer, _receive())))
    os._exit(0)  # Python would try once more to flush what nobody will read


def _take_standard_output() -> BinaryIO:
    """From now on, what any code prints goes nowhere."""
    own = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return own


def _outcome(answer: Callable[[Question], Answer], question: Question) -> Answer | Exception:
    try:
        return answer(question)
    except Exception as error:
        error.add_note(f"In the child process:\n{traceback.format_exc()}")  # a traceback does not pickle
        return error


def _receive() -> Any:
    (length,) = _LENGTH.unpack(_read(_LENGTH.size))
    return pickle.loads(_read(length))


def _read(length: int) -> bytes:
    if len(received := sys.stdin.buffer.read(length)) < length:
        raise EOFError
    return received


def _send(parent: BinaryIO, *parts: bytes) -> None:
    parent.writelines(parts)
    parent.flush()


def _framed(message: object) -> tuple[bytes, bytes]:
    pickled = pickle.dumps(message)
    return _LENGTH.pack(len(pickled)), pickled


if __name__ == "__main__":
    _answer_parent()
