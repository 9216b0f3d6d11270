"""The reading side of the fleet, which all requests and viewers of a process share."""

import asyncio
import time
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec

from followspot.alerts.store import AlertStore
from followspot.fleet.filters import Query
from followspot.fleet.index import time_series
from followspot.fleet.query.cursors import Cursors
from followspot.fleet.query.selection import Selection
from followspot.fleet.query.session_cache import SessionCache, SharedRead
from followspot.rows import DestinationRow
from followspot.store.redis.connection import Connection

_LINGER = 60


class Alerts(NamedTuple):
    version: int
    rows: dict[str, bytes]
    """As JSON, newest first."""
    firing: int
    destinations: list[DestinationRow]


class Overview:
    """Sessions are held in memory only while a selection is in use, and for a minute after the last was asked for."""

    def __init__(self, connection: Connection, path_prefix: str) -> None:
        self.cursors = Cursors()
        self._connection = connection
        self.alert_store = AlertStore(connection.redis, connection.keys, path_prefix)
        self._selections: WeakValueDictionary[Query, Selection] = WeakValueDictionary()
        self._last_asked_for: Selection | None = None  # keeps the roster alive between requests
        self._release_timer: asyncio.TimerHandle | None = None
        self._last_alerts = Alerts(-1, {}, 0, [])
        self._alerts: SharedRead[Alerts] = SharedRead()
        self._charts: dict[str, SharedRead[time_series.Chart]] = {span: SharedRead() for span in time_series.SPANS}

    async def select(self, query: Query, max_age: float = 0) -> Selection:
        """`max_age`, here and below, is how many seconds old the answer may be."""
        if (selection := self._selections.get(query)) is None:
            cache = next((other.cache for other in self._selections.values()), None) or SessionCache(self._connection)
            selection = self._selections[query] = Selection(self._connection, cache, query)
        if self._release_timer:
            self._release_timer.cancel()
        self._last_asked_for = selection
        self._release_timer = asyncio.get_running_loop().call_later(_LINGER, self._release)
        await selection.update(max_age)
        return selection

    async def alerts(self, max_age: float) -> Alerts:
        return await self._alerts.get(self._read_alerts, max_age)

    async def chart(self, span: str, max_age: float = 0) -> time_series.Chart:
        return await self._charts[span].get(lambda: time_series.chart(self._connection, span, time.time()), max_age)

    def _release(self) -> None:
        self._last_asked_for = None

    async def _read_alerts(self) -> Alerts:
        alert_store = self.alert_store
        if (version := await alert_store.version()) != self._last_alerts.version:
            rows = {row.id: msgspec.json.encode(row) for row in await alert_store.current()}
            self._last_alerts = Alerts(
                version, rows, await alert_store.firing_count(), await alert_store.destinations()
            )
        return self._last_alerts
