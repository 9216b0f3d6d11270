"""The reading side of the fleet, which all requests and viewers of a process share."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec

from followspot.alerts.store import AlertStore
from followspot.archive import listing
from followspot.archive.database import ArchiveUnavailable, Transaction
from followspot.archive.sessions import Archive, version_of_all
from followspot.fleet.index import time_series
from followspot.fleet.query.cursors import Cursors
from followspot.fleet.query.selection import Selection
from followspot.fleet.query.session_cache import SessionCache, SharedRead
from followspot.rows import DestinationRow
from followspot.store.filters import Query
from followspot.store.redis.connection import Connection

_LINGER = 60
_FACET_LENGTH = 200


class Alerts(NamedTuple):
    version: int
    rows: dict[str, bytes]
    """As JSON, newest first."""
    firing: int
    destinations: list[DestinationRow]


class Overview:
    """Sessions are held in memory only while a selection is in use, and for a minute after the last was asked for."""

    def __init__(self, connection: Connection, path_prefix: str, archive: Archive | None = None) -> None:
        self.cursors = Cursors()
        self._connection, self._archive = connection, archive
        self._archived_facets: tuple[int, dict[str, Counter[str]]] = -1, {}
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
            selection = self._selections[query] = Selection(self._connection, self._archive, cache, query)
        if self._release_timer:
            self._release_timer.cancel()
        self._last_asked_for = selection
        self._release_timer = asyncio.get_running_loop().call_later(_LINGER, self._release)
        await selection.update(max_age)
        return selection

    async def facets(self, selection: Selection) -> dict[str, list[str]]:
        """Returns the values that filters can take in the whole fleet, the commonest first."""
        if self._archive:
            with suppress(ArchiveUnavailable):
                self._archived_facets = await self._archive.read(self._read_facets)
        archived = self._archived_facets[1]
        counted = {name: counts + archived.get(name, Counter()) for name, counts in selection.cache.facets().items()}
        return {name: [value for value, _ in counts.most_common(_FACET_LENGTH)] for name, counts in counted.items()}

    async def alerts(self, max_age: float) -> Alerts:
        return await self._alerts.get(self._read_alerts, max_age)

    async def chart(self, span: str, max_age: float = 0) -> time_series.Chart:
        return await self._charts[span].get(lambda: time_series.chart(self._connection, span, time.time()), max_age)

    def _read_facets(self, sql: Transaction) -> tuple[int, dict[str, Counter[str]]]:
        version = version_of_all(sql)
        return (
            self._archived_facets
            if version == self._archived_facets[0]
            else (version, listing.facets(sql, _FACET_LENGTH))
        )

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
