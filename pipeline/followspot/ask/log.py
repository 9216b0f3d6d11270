"""The log of questions and the day's spend. Both are in Redis, so that gateways share them."""

import time

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from followspot.ask.answers import Answer
from followspot.store.redis.connection import Connection

_KEPT = 500
_DAY = 24 * 60 * 60


class Spend(Struct, frozen=True):
    """What questions have used since midnight, UTC."""

    usd: float
    tokens: int


class QuestionLog:
    def __init__(self, connection: Connection) -> None:
        self._redis, self._keys = connection.redis, connection.keys

    async def add(self, answer: Answer) -> None:
        """Tools' results are left out, so that the log keeps no copy of a session that is later deleted."""
        logged = msgspec.json.encode(replace(answer, steps=[replace(step, result=None) for step in answer.steps]))
        key = self._keys.questions
        await self._redis.pipeline().lpush(key, logged).ltrim(key, 0, _KEPT - 1).execute()

    async def page(self, start: int, limit: int) -> list[Raw]:
        """The newest first."""
        return [*map(Raw, await self._redis.lrange(self._keys.questions, start, start + limit - 1))]

    async def find(self, answer_id: str) -> Answer | None:
        wanted = msgspec.json.encode({"id": answer_id}).strip(b"{}")
        logged = (one for one in await self._redis.lrange(self._keys.questions, 0, -1) if wanted in one)
        answers = (msgspec.json.decode(one, type=Answer) for one in logged)
        return next((answer for answer in answers if answer.id == answer_id), None)

    async def charge(self, usd: float, tokens: int) -> None:
        key = self._today()
        charging = self._redis.pipeline().hincrbyfloat(key, "usd", usd).hincrby(key, "tokens", tokens)
        await charging.expire(key, 2 * _DAY).execute()

    async def spend(self) -> Spend:
        usd, tokens = await self._redis.hmget(self._today(), ["usd", "tokens"])
        return Spend(float(usd or 0), int(tokens or 0))

    def _today(self) -> str:
        return self._keys.ask_spend(int(time.time() // _DAY))
