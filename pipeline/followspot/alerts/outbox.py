"""One destination's queue in Redis. Whoever holds its lease sends from its head, so notices keep their order."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from followspot.alerts.destinations import Destination
from followspot.alerts.keys import AlertKeys
from followspot.alerts.lease import Lease
from followspot.alerts.muting import muted_by
from followspot.alerts.notices import Notice, Ticket, notice_id
from followspot.alerts.storm import StormWindow
from followspot.rows import AlertRow
from followspot.store.redis.connection import script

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
    reached: dict[str, set[str]] = {}
    """By the id of a notice that is tried again, the recipients that already have it."""
    removed: bool = False
    """The destination is no longer in the settings."""


class Outbox:
    """A list of tickets, and the notices that they refer to."""

    def __init__(self, redis: Any, keys: AlertKeys, destination: Destination) -> None:
        self._redis, self._keys, self._destination = redis, keys, destination
        self._queue = keys.outbox(destination.name)
        self._closings = keys.closings(destination.name)
        self._held_open, self._withheld = keys.held_open(destination.name), keys.withheld(destination.name)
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
        """The notices of these tickets that are to be sent. Of a deleted session, only what closes an alert is left."""
        ids = [ticket.notice_id for ticket in tickets]
        async with self._redis.pipeline(transaction=False) as reads:
            whole, closings = await reads.hmget(self._keys.notices, ids).hmget(self._closings, ids).execute()
        notices = []
        for ticket, notice, closing in zip(tickets, whole, closings, strict=True):
            if notice:
                notices.append(msgspec.json.decode(notice, type=Notice))
            elif closing:
                notices.append(Notice(replace(msgspec.json.decode(closing, type=AlertRow), updated=ticket.time)))
        return await self._without_muted(notices) if notices else []

    async def held_open(self) -> list[Notice]:
        """The notices of the alerts that the destination has taken as firing, and has not been told the end of."""
        ids = sorted(notice_id(one.decode(), "firing") for one in await self._redis.smembers(self._held_open))
        stored = await self._redis.hmget(self._keys.notices, ids) if ids else []
        return [msgspec.json.decode(one, type=Notice) for one in stored if one]

    async def record(
        self, state: DeliveryState, done: Sequence[Ticket], tried: Sequence[Notice] = (), error: str | None = None
    ) -> None:
        """Takes out the tickets that are done with, and notes on the alerts that were tried how it went."""
        keys, name = self._keys, self._destination.name
        self.lease.check()
        async with self._redis.pipeline(transaction=True) as writes:
            is_taken = self._destination.keeps_state and error is None
            opened = {notice.id for notice in tried if is_taken and notice.state == "firing"}
            for ticket in done:
                self._remove(writes, ticket, stays_open=ticket.notice_id in opened)
            for failures in (keys.failures(notice.alert.id) for notice in tried):
                if error is None:
                    writes.hdel(failures, name)
                else:
                    writes.hset(failures, name, error).expire(failures, _FAILURES_KEPT)
            writes.hset(keys.destinations, name, msgspec.json.encode(state))
            await writes.incr(keys.version).execute()

    def _remove(self, writes: Any, ticket: Ticket, stays_open: bool) -> None:
        writes.lrem(self._queue, 1, str(ticket)).hdel(self._closings, ticket.notice_id)
        if stays_open:
            writes.sadd(self._held_open, ticket.alert_id)
            return
        if ticket.resolves:
            writes.srem(self._held_open, ticket.alert_id).srem(self._withheld, ticket.alert_id)
        for one in {ticket.notice_id, notice_id(ticket.alert_id, "firing")}:
            keys = (self._keys.notices, self._keys.needed_by(one))
            writes.eval(script("release_notice"), len(keys), *keys, one, self._destination.name)

    async def _without_muted(self, notices: list[Notice]) -> list[Notice]:
        """Drops the alerts that were muted when their first notice was due. A receiver gets both notices, or none."""
        muted = await muted_by(self._redis, self._keys, {one.alert.session_id for one in notices})
        if silenced := [one.alert.id for one in notices if one.state == "firing" and one.alert.session_id in muted]:
            await self._redis.sadd(self._withheld, *silenced)
        withheld = await self._redis.smismember(self._withheld, [one.alert.id for one in notices])
        return [one for one, is_withheld in zip(notices, withheld, strict=True) if not is_withheld]
