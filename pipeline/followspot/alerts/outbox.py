"""One destination's queue in Redis. Whoever holds its lease sends from its head, so notices keep their order."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from followspot.alerts.destinations import Destination
from followspot.alerts.keys import AlertKeys
from followspot.alerts.lease import Lease
from followspot.alerts.notices import Notice, Ticket
from followspot.alerts.storm import StormWindow
from followspot.rows import AlertRow

_BLOCK = 10
"""Less than the connection's timeout."""
_OVERTAKERS = 500
_FAILURES_KEPT = 30 * 86400


class DeliveryState(Struct):
    """The progress of delivery to one destination, which all workers share."""

    kind: str
    sent: int = 0
    dropped: int = 0
    attempts: int = 0
    """Attempts that have failed in a row."""
    setbacks: int = 0
    """Tries since the head of the outbox first failed in a way that may be its own fault."""
    error: str | None = None
    retry_at: float | None = None
    window: StormWindow = StormWindow()


class Outbox:
    """A list of tickets, and the notices that they refer to."""

    def __init__(self, redis: Any, keys: AlertKeys, destination: Destination) -> None:
        self._redis, self._keys, self._destination = redis, keys, destination
        self._queue = keys.outbox(destination.name)
        self._closings = keys.closings(destination.name)
        self.lease = Lease(redis, keys.lease(destination.name))

    async def wait(self) -> bool:
        """Waits a while for a ticket, and says whether there is one. Moving the head onto itself takes nothing out."""
        return await self._redis.blmove(self._queue, self._queue, _BLOCK, "LEFT", "LEFT") is not None

    async def state(self) -> DeliveryState:
        stored = await self._redis.hget(self._keys.destinations, self._destination.name)
        return msgspec.json.decode(stored, type=DeliveryState) if stored else DeliveryState(self._destination.kind)

    async def length(self) -> int:
        return int(await self._redis.llen(self._queue))

    async def tickets(self, count: int) -> list[Ticket]:
        return [Ticket.parse(stored) for stored in await self._redis.lrange(self._queue, 0, count - 1)]

    async def overtaker(self, turn: int) -> list[Ticket]:
        """A ticket to try in place of the head, if there is one: the first that has not failed, or else each in turn.

        It is the first of its alert, so that a resolution never comes before its firing.
        """
        firsts: dict[str, Ticket] = {}
        for ticket in await self.tickets(_OVERTAKERS):
            firsts.setdefault(ticket.alert_id, ticket)
        others = [*firsts.values()][1:]
        async with self._redis.pipeline(transaction=False) as reads:
            for ticket in others:
                reads.hexists(self._keys.failures(ticket.alert_id), self._destination.name)
            untried = [ticket for ticket, failed in zip(others, await reads.execute(), strict=True) if not failed]
        return untried[:1] or ([others[turn % len(others)]] if others else [])

    async def notices(self, tickets: Sequence[Ticket]) -> list[Notice]:
        """Those that are still wanted. Of a deleted or muted session, that is only what closes an alert."""
        ids = [ticket.notice_id for ticket in tickets]
        async with self._redis.pipeline(transaction=False) as reads:
            whole, closings = await reads.hmget(self._keys.notices, ids).hmget(self._closings, ids).execute()
        notices = []
        for ticket, notice, closing in zip(tickets, whole, closings, strict=True):
            if notice:
                notices.append(msgspec.json.decode(notice, type=Notice))
            elif closing:
                notices.append(Notice(replace(msgspec.json.decode(closing, type=AlertRow), updated=ticket.time)))
        if not notices:
            return []
        muted = await self._redis.smismember(self._keys.muted, [notice.alert.session_id for notice in notices])
        return [
            notice
            for notice, is_muted in zip(notices, muted, strict=True)
            if not is_muted or (self._destination.keeps_state and notice.alert.state == "resolved")
        ]

    async def record(
        self, state: DeliveryState, done: Sequence[Ticket], tried: Sequence[Notice] = (), error: str | None = None
    ) -> None:
        """Takes out the tickets that are done with, and notes on the alerts that were tried how it went."""
        keys, name = self._keys, self._destination.name
        self.lease.check()
        async with self._redis.pipeline(transaction=True) as writes:
            for ticket in done:
                writes.lrem(self._queue, 1, str(ticket)).hdel(self._closings, ticket.notice_id)
            for failures in (keys.failures(notice.alert.id) for notice in tried):
                if error is None:
                    writes.hdel(failures, name)
                else:
                    writes.hset(failures, name, error).expire(failures, _FAILURES_KEPT)
            writes.hset(keys.destinations, name, msgspec.json.encode(state))
            await writes.incr(keys.version).execute()


async def register(redis: Any, keys: AlertKeys, destinations: Sequence[Destination]) -> None:
    """Stores the list of destinations for the gateways, which need not have the settings."""
    names = {destination.name.encode() for destination in destinations}
    for gone in set(await redis.hkeys(keys.destinations)) - names:
        await redis.hdel(keys.destinations, gone)
    for destination in destinations:
        await redis.hsetnx(keys.destinations, destination.name, msgspec.json.encode(DeliveryState(destination.kind)))
