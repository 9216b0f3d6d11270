"""Runs Pygments in a child process, with a budget of CPU time that is linear in the text.

Many lexers have patterns that backtrack for minutes on some input. A pattern holds the GIL while it
matches, and only a signal in a process's main thread can interrupt it.
"""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from followspot.util.child_process import Child, ChildLost

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_LEAST_SECONDS = 0.5
"""Enough to compile the lexer of an embedded language."""
_SECONDS_PER_CHARACTER = 20e-6
_IDLE_SECONDS = 300

Token = tuple[str, str]
"""The name of a token's type, and its text."""


def tokens_of(text: str, language: str) -> list[Token]:
    """The tokens from the start of the text, as far as the budget reaches. An unknown language has none. Blocks."""
    return _process().ask(text, language)


class _LexerProcess:
    """The child, for callers in any thread. It starts when it is needed and ends when it is idle."""

    def __init__(self) -> None:
        self._child = Child("lexer", _set_up)
        self._turn = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._idle: asyncio.Task[None] | None = None
        threading.Thread(target=self._loop.run_forever, name="lexer", daemon=True).start()

    def ask(self, text: str, language: str) -> list[Token]:
        return asyncio.run_coroutine_threadsafe(self._ask(text, language), self._loop).result()

    async def _ask(self, text: str, language: str) -> list[Token]:
        async with self._turn:
            if self._idle:
                self._idle.cancel()
            try:
                return await self._child.ask((text, language))
            except ChildLost:
                return []
            finally:
                self._idle = asyncio.create_task(self._stop_when_idle())

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        async with self._turn:
            await self._child.stop()


@cache
def _process() -> _LexerProcess:
    return _LexerProcess()


def _set_up() -> Callable[[tuple[str, str]], list[Token]]:
    return lambda question: _lex(*question)


def _lex(text: str, language: str) -> list[Token]:
    tokens: list[Token] = []
    if lexer := _lexer(language):
        budget = _LEAST_SECONDS + len(text) * _SECONDS_PER_CHARACTER
        with suppress(TimeoutError, RecursionError), _cpu_limit(budget):
            tokens.extend((str(kind), value) for _, kind, value in lexer.get_tokens_unprocessed(text))
    return tokens


@lru_cache(maxsize=256)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Raises TimeoutError in the block once it has used this much. Windows has only the child's own timeout."""
    if sys.platform == "win32":
        yield
        return

    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
