"""The stored list of destinations, and what becomes of an outbox when its destination leaves the settings."""

import logging
from collections.abc import Sequence
from typing import Any

import msgspec

from followspot.alerts.destinations import Destination, is_unnamed
from followspot.alerts.keys import AlertKeys
from followspot.alerts.notices import Ticket
from followspot.alerts.outbox import DeliveryState

logger = logging.getLogger(__name__)


async def register(redis: Any, keys: AlertKeys, destinations: Sequence[Destination]) -> None:
    """Stores the list for the gateways, which need not have the settings.

    A destination that is gone stays listed, with an error, for as long as notices wait for it.
    """
    stored = {
        name.decode(): msgspec.json.decode(state, type=DeliveryState)
        for name, state in (await redis.hgetall(keys.destinations)).items()
    }
    names = {destination.name for destination in destinations}
    gone = {name: state for name, state in stored.items() if name not in names}
    if correction := _correction(gone, names - stored.keys()):
        await _move_outbox(redis, keys, *correction)
    for name, state in gone.items():
        if waiting := await redis.llen(keys.outbox(name)):
            logger.warning("notices wait for %s, which is no longer in the settings: %d", name, waiting)
            state.removed, state.error, state.retry_at = True, "it is no longer in the settings", None
            await redis.hset(keys.destinations, name, msgspec.json.encode(state))
        else:
            await redis.hdel(keys.destinations, name)
    for destination in destinations:
        write = redis.hset if destination.name in stored and stored[destination.name].removed else redis.hsetnx
        await write(keys.destinations, destination.name, msgspec.json.encode(DeliveryState(destination.kind)))


def _correction(gone: dict[str, DeliveryState], added: set[str]) -> tuple[str, str] | None:
    """The old and the new name, if one --notify address has taken another's place. Its name follows its address."""
    old, new = [*filter(is_unnamed, gone)], [*filter(is_unnamed, added)]
    old = [name for name in old if not gone[name].removed] or old
    return (old[0], new[0]) if len(old) == len(new) == 1 else None


async def _move_outbox(redis: Any, keys: AlertKeys, old: str, new: str) -> None:
    tickets = [Ticket.parse(stored) for stored in await redis.lrange(keys.outbox(old), 0, -1)]
    async with redis.pipeline(transaction=False) as reads:
        for ticket in tickets:
            reads.sismember(keys.needed_by(ticket.notice_id), old)
        are_claimed = await reads.execute()
    async with redis.pipeline(transaction=True) as writes:
        for ticket, is_claimed in zip(tickets, are_claimed, strict=True):
            writes.lmove(keys.outbox(old), keys.outbox(new), "RIGHT", "LEFT").hdel(keys.failures(ticket.alert_id), old)
            if is_claimed:
                writes.sadd(keys.needed_by(ticket.notice_id), new).srem(keys.needed_by(ticket.notice_id), old)
        for key in (keys.closings, keys.held_open, keys.withheld):
            writes.copy(key(old), key(new)).delete(key(old))
        await writes.execute()
    if tickets:
        logger.warning("%s has replaced %s, and takes over its waiting notices: %d", new, old, len(tickets))
