"""Takes questions for a gateway: admits them, streams their lines, and logs them however they end."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable

import httpx
from redis.exceptions import RedisError

from followspot.ask.answers import Answer, LimitReached, Line
from followspot.ask.conversation import INSTRUCTIONS, Conversation, check_daily_limits
from followspot.ask.log import QuestionLog
from followspot.ask.model import Model
from followspot.ask.record import Record, Scope
from followspot.ask.settings import AskSettings
from followspot.masking import Masker
from followspot.pricing import Prices
from followspot.store.redis.connection import explain

logger = logging.getLogger(__name__)

_AT_ONCE = 4
"""This also bounds how far questions that run together can pass a daily limit."""
_BUSY = f"{_AT_ONCE} questions are being answered already; try again in a moment"


class Asker:
    """Puts questions to one model, a few at a time."""

    instructions = INSTRUCTIONS

    def __init__(self, model: Model, log: QuestionLog, limits: AskSettings, prices: Prices, masker: Masker) -> None:
        self.model, self.log, self.limits = model, log, limits
        self._prices, self._masker = prices, masker
        self._running: set[asyncio.Task[None]] = set()

    async def admit(self) -> None:
        """Raises LimitReached if no question can be asked now."""
        await check_daily_limits(self.log, self.limits)
        if len(self._running) >= _AT_ONCE:
            raise LimitReached(_BUSY)

    async def ask(
        self, question: str, scope: Scope, session_id: str | None, api: httpx.AsyncClient
    ) -> AsyncIterator[Line]:
        """Yields lines up to the Answer. To stop reading is to stop the question. `api` reaches our own routes."""
        filters = {name: [*map(self._masker.text, values)] for name, values in scope.items()}
        answer = Answer(secrets.token_hex(8), time.time(), self._masker.text(question), filters, self.model.name)
        if len(self._running) >= _AT_ONCE:  # others were admitted at the same moment
            answer.error = _BUSY
            yield answer
            return
        lines: asyncio.Queue[Line] = asyncio.Queue()
        record = Record(api, self._masker, scope)
        conversation = Conversation(answer, record, self.model, self.log, self.limits, self._prices, lines.put_nowait)
        task = asyncio.create_task(self._run(conversation, session_id, answer, lines.put_nowait))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            while (line := await lines.get()) is not answer:
                yield line
            yield answer
        finally:
            task.cancel()

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self.model.aclose()

    async def _run(
        self, conversation: Conversation, session_id: str | None, answer: Answer, emit: Callable[[Line], None]
    ) -> None:
        try:
            await conversation.run(session_id)
        except asyncio.CancelledError:
            answer.error = "it was stopped"
        except RedisError as error:
            answer.error = explain(error)
        except Exception:
            logger.exception("a question failed, which is a bug to report")
            answer.error = "followspot failed; its log has the cause"
        try:
            await self.log.add(answer)
        except RedisError as error:
            logger.warning("a question could not be logged: %s", explain(error))
        finally:
            emit(answer)
