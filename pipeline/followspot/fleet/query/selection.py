"""The sessions that one query gives, kept up to date at the cost of those that changed."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable

from followspot.fleet.entries import TOTALS, Entry
from followspot.fleet.filters import Query
from followspot.fleet.query.order import Order, by_attention, by_recency
from followspot.fleet.query.search import Search
from followspot.fleet.query.session_cache import SessionCache
from followspot.store.redis.connection import Connection

_STEP = 200  # sessions examined between two turns of the event loop
_REST_PER_SORT = 25  # so that sorting takes at most 4% of a core, however large the fleet


class Selection:
    """Everyone with the same query shares one."""

    def __init__(self, connection: Connection, cache: SessionCache, query: Query) -> None:
        self.cache, self._query = cache, query
        self._search = Search(connection, query.scope.phrase) if query.scope.phrase else None
        self._in_scope: dict[str, Entry] = {}
        self._totals: Counter[str] = Counter()
        self._version = 0
        self._updating = asyncio.Lock()
        self._order: Order | None = None
        self._is_sorted = False
        self._next_sort = 0.0

    async def update(self, max_age: float) -> None:
        await self.cache.refresh(max_age)
        async with self._updating:
            cache, version = self.cache, self.cache.version
            changed = [*cache.changed_since(self._version)]
            for start in range(0, len(changed), _STEP):
                await self._examine(changed[start : start + _STEP])
            if cache.last_removal > self._version:
                self._drop_removed()
            self._version = version

    def totals(self) -> dict[str, int]:
        return {name: self._totals[name] for name in TOTALS}

    def order(self, *, exact: bool = False) -> Order:
        """The same object until it has changed. Unless `exact`, a large one may lag a little."""
        began, query = time.monotonic(), self._query
        if self._order is None or (not self._is_sorted and (exact or began >= self._next_sort)):
            cpu_before = time.thread_time()
            entries = filter(query.standing.allows, self._in_scope.values())
            order = by_recency(entries) if query.sort == "recent" else by_attention(entries, query.fold)
            self._order, self._is_sorted = self._order if order == self._order else order, True
            self._next_sort = began + (time.thread_time() - cpu_before) * _REST_PER_SORT
        assert self._order is not None
        return self._order

    async def rows(self, session_ids: Iterable[str]) -> dict[str, bytes]:
        """As JSON. In a search, each has as `match` the action that was found, if one was."""
        entries = [entry for session_id in session_ids if (entry := self.cache.entries.get(session_id))]
        matches = await self._search.matches(entries) if self._search else {}
        rows = {entry.id: entry.json for entry in entries}
        for session_id, match in matches.items():
            rows[session_id] = b'%s,"match":%s}' % (rows[session_id][:-1], match)
        return rows

    async def _examine(self, entries: list[Entry]) -> None:
        allowed, search = [*filter(self._query.scope.allows, entries)], self._search
        await (search.read_on(allowed) if search else asyncio.sleep(0))
        for entry in entries:
            self._leave(entry.id)
        for entry in allowed:
            if search is None or search.finds(entry):
                self._in_scope[entry.id], self._is_sorted = entry, False
                entry.add_to(self._totals, 1)

    def _leave(self, session_id: str) -> None:
        if entry := self._in_scope.pop(session_id, None):
            entry.add_to(self._totals, -1)
            self._is_sorted = False

    def _drop_removed(self) -> None:
        for session_id in self._in_scope.keys() - self.cache.entries.keys():
            self._leave(session_id)
        self._order = None
        if self._search:
            self._search.keep_only(self.cache.entries)
