"""Batches concurrent requests, so that many callers share one round trip."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_PAUSE_FOR_EACH = 0.001


class Batcher(Generic[Question, Answer]):
    """Collects the questions asked while a batch is in flight into the next, in order. A lone one never waits."""

    def __init__(
        self, ask_all: Callable[[Sequence[Question]], Awaitable[Sequence[Answer]]], most: int, pause: float = 0
    ) -> None:
        """`pause` is the longest wait after a batch of several, so that the next one is worth its round trip."""
        self._ask_all, self._most, self._pause = ask_all, most, pause
        self._waiting: list[tuple[Question, asyncio.Future[Answer]]] = []
        self._asking: asyncio.Task[None] | None = None

    async def ask(self, question: Question) -> Answer:
        """Returns the answer to one question. Raises what asking its batch raised."""
        self._waiting.append((question, answer := asyncio.get_running_loop().create_future()))
        self._asking = self._asking or asyncio.create_task(self._ask_in_batches())
        answered: Answer = await answer
        return answered

    async def _ask_in_batches(self) -> None:
        while self._waiting:
            questions, futures = zip(*self._waiting[: self._most], strict=True)
            del self._waiting[: self._most]
            try:
                for future, answer in zip(futures, await self._ask_all(questions), strict=True):
                    if not future.done():
                        future.set_result(answer)
            except Exception as error:
                for future in futures:
                    if not future.done():
                        future.set_exception(error)
            if self._pause and len(futures) > 1 and len(self._waiting) < self._most:
                await asyncio.sleep(min(len(futures) * _PAUSE_FOR_EACH, self._pause))
        self._asking = None
