"""The stored alerts, as the API and the fleet page see them."""

from collections.abc import Sequence
from typing import Any

import msgspec

from followspot.addresses import page_path
from followspot.alerts.keys import AlertKeys
from followspot.alerts.muting import muted_by
from followspot.alerts.outbox import DeliveryState
from followspot.rows import AlertRow, AlertState, DestinationRow
from followspot.store.keys import Keys

_CURRENT_FIRING = 100
_CURRENT_OTHERS = 20


class AlertStore:
    """Lists, acknowledges and mutes alerts. Lists are newest first."""

    def __init__(self, redis: Any, keys: Keys, path_prefix: str = "") -> None:
        self._redis, self._keys, self._path_prefix = redis, AlertKeys(keys), path_prefix

    async def version(self) -> int:
        return int(await self._redis.get(self._keys.version) or 0)

    async def firing_count(self) -> int:
        return int(await self._redis.zcard(self._keys.firing))

    async def current(self) -> list[AlertRow]:
        """The newest that are firing, and the very newest of any state."""
        firing = await self._redis.zrevrange(self._keys.firing, 0, _CURRENT_FIRING - 1)
        newest = await self._redis.zrevrange(self._keys.all, 0, _CURRENT_OTHERS - 1)
        return sorted(await self._rows([*{*firing, *newest}]), key=lambda row: (row.time, row.id), reverse=True)

    async def page(
        self, start: int, limit: int, state: AlertState | None = None, session_id: str | None = None
    ) -> list[AlertRow]:
        keys = self._keys
        index = keys.all if session_id is None else keys.of_session(session_id)
        if state is None or (state, session_id) == ("firing", None):
            return await self._rows(
                await self._redis.zrevrange(keys.firing if state else index, start, start + limit - 1)
            )
        if state == "firing":
            oldest_first = await self._redis.zinter([index, keys.firing])
        else:
            oldest_first = await self._redis.zdiff([index, keys.firing])
        return await self._rows(oldest_first[::-1][start : start + limit])

    async def get(self, alert_id: str) -> AlertRow | None:
        return next(iter(await self._rows([alert_id])), None)

    async def acknowledge(self, alert: AlertRow, acknowledged: bool) -> None:
        await self._set_member(self._keys.acknowledged, alert.id, acknowledged)

    async def mute(self, alert: AlertRow, muted: bool) -> None:
        """Mutes the alert's whole session, or lifts whatever mutes it, a parent's mute included."""
        own = alert.session_id
        for session_id in [own] if muted else (await muted_by(self._redis, self._keys, [own])).get(own, []):
            await self._set_member(self._keys.muted, session_id, muted)

    async def destinations(self) -> list[DestinationRow]:
        rows = []
        for name in sorted(name.decode() for name in await self._redis.hkeys(self._keys.destinations)):
            async with self._redis.pipeline(transaction=True) as both:
                stored, waiting = await both.hget(self._keys.destinations, name).llen(self._keys.outbox(name)).execute()
            if stored is None:
                continue
            one = msgspec.json.decode(stored, type=DeliveryState)
            if one.removed and not waiting:
                continue
            retry_at = one.retry_at if waiting else None
            rows.append(DestinationRow(name, one.kind, waiting, one.sent, one.dropped, one.error, retry_at))
        return rows

    async def _set_member(self, key: str, member: str, belongs: bool) -> None:
        async with self._redis.pipeline(transaction=True) as writes:
            change = writes.sadd if belongs else writes.srem
            await change(key, member).incr(self._keys.version).execute()

    async def _rows(self, alert_ids: Sequence[str | bytes]) -> list[AlertRow]:
        stored = await self._redis.hmget(self._keys.rows, alert_ids) if alert_ids else []
        rows = [msgspec.json.decode(one, type=AlertRow) for one in stored if one]
        if not rows:
            return []
        async with self._redis.pipeline(transaction=False) as reads:
            reads.smismember(self._keys.acknowledged, [row.id for row in rows])
            reads.exists(*(self._keys.failures(row.id) for row in rows))
            acknowledged, have_failures = await reads.execute()
        muted = await muted_by(self._redis, self._keys, {row.session_id for row in rows})
        for row, is_acknowledged in zip(rows, acknowledged, strict=True):
            row.url = self._path_prefix + page_path(row.session_id, row.action_id)
            row.acknowledged, row.muted = bool(is_acknowledged), row.session_id in muted
        if have_failures:
            await self._add_failures(rows)
        return rows

    async def _add_failures(self, rows: list[AlertRow]) -> None:
        async with self._redis.pipeline(transaction=False) as reads:
            for row in rows:
                reads.hgetall(self._keys.failures(row.id))
            for row, failed in zip(rows, await reads.execute(), strict=True):
                row.failures = {name.decode(): reason.decode() for name, reason in failed.items()}
