"""The sessions that one query gives. Those in Redis are kept up to date at the cost of the ones that changed."""

import asyncio
import time
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

from followspot.archive.sessions import Archive
from followspot.fleet.query.archived import ArchivedSelection
from followspot.fleet.query.matching import PhraseFilter, that_changed
from followspot.fleet.query.order import Order, by_attention, by_recency
from followspot.fleet.query.session_cache import SessionCache
from followspot.store.filters import Query
from followspot.store.redis.connection import Connection
from followspot.store.summary import TOTALS, Summary

_STEP = 200  # sessions examined between two turns of the event loop
_REST_PER_SORT = 25  # so that sorting takes at most 4% of a core, however large the fleet
_REST_PER_READ = 4  # and reading the archive again 20%
_LONGEST_REST = 1


class Part(NamedTuple):
    """A part of the list."""

    rows: dict[str, bytes]
    """As JSON, in order. With `q`, each has as `match` the action that was found, if one was."""
    depths: dict[str, int]


class Selection:
    """Everyone with the same query shares one."""

    def __init__(self, connection: Connection, archive: Archive | None, cache: SessionCache, query: Query) -> None:
        self.cache, self.query, self.archived = cache, query, ArchivedSelection(archive, query)
        self._connection = connection
        self._phrase = PhraseFilter(connection, query.scope.phrase) if query.scope.phrase else None
        self._in_scope: dict[str, Summary] = {}
        self._totals: Counter[str] = Counter()
        self._version = 0
        self._updating = asyncio.Lock()
        self._order: Order | None = None
        self._below_the_top: list[Summary] = []
        self._is_sorted = False
        self._next_sort = self._next_update = 0.0

    async def update(self, max_age: float) -> None:
        await self.cache.refresh(max_age)
        async with self._updating:
            if max_age and time.monotonic() < self._next_update:
                return
            cache, version = self.cache, self.cache.version
            changed = [*cache.changed_since(self._version)]
            for start in range(0, len(changed), _STEP):
                await self._examine(changed[start : start + _STEP])
            began = time.monotonic()
            if await self.archived.update(cache.entries, cache.membership, max_age):
                self._order, took = None, time.monotonic() - began
                self._next_update = began + min(took * _REST_PER_READ, _LONGEST_REST)
            if cache.last_removal > self._version:
                self._drop_removed()
            self._version = version

    def live(self) -> list[Summary]:
        """Returns the listed sessions that are in Redis, in no order. The others are in `archived`."""
        return [*filter(self.query.standing.allows, self._in_scope.values())]

    def totals(self) -> dict[str, int]:
        return {name: self._totals[name] + self.archived.top.totals[name] for name in TOTALS}

    def order(self, *, exact: bool = False) -> Order:
        """The same object until it has changed. Unless `exact`, a large one may lag a little."""
        began = time.monotonic()
        if self._order is None or (not self._is_sorted and (exact or began >= self._next_sort)):
            cpu_before = time.thread_time()
            order = self._sorted()
            self._order, self._is_sorted = self._order if order == self._order else order, True
            self._next_sort = began + (time.thread_time() - cpu_before) * _REST_PER_SORT
        assert self._order is not None
        return self._order

    def summary(self, session_id: str) -> Summary | None:
        """Returns a session that is in Redis, listed or not, or at the top of the archived ones."""
        live = self.cache.entries.get(session_id) or self._in_scope.get(session_id)
        return live or self.archived.top.sessions.get(session_id)

    async def part(self, order: Order, start: int, limit: int) -> Part:
        before, more, after = order.window(start, limit)
        page = await self.archived.page(more.start, len(more), self._below_the_top) if more else None
        ids, below = ([*before, *page.ids, *after], page.sessions) if page else ([*before, *after], {})
        sessions = [one for session_id in ids if (one := self.summary(session_id) or below.get(session_id))]
        rows, depths = {one.id: one.json for one in sessions}, order.depths | page.depths if page else order.depths
        if self._phrase:
            matches = await self._phrase.matches(sessions)
            matches |= await self.archived.matches([one for one in rows if one not in self.cache.entries])
            for session_id, match in matches.items():
                rows[session_id] = b'%s,"match":%s}' % (rows[session_id][:-1], match)
        return Part(rows, {session_id: depths[session_id] for session_id in rows if session_id in depths})

    def _sorted(self) -> Order:
        top, live = self.archived.top, {one.id: one for one in self.live()}
        if self.query.sort == "attention":
            return by_attention((top.sessions | live).values(), self.query.fold).with_more(top.more)
        last = min(one.recency for one in top.sessions.values()) if top.more else (float("-inf"), "")
        below = [one for one in live.values() if one.recency < last]
        self._below_the_top = sorted(below, key=attrgetter("recency"), reverse=True)
        above = (one for one in (top.sessions | live).values() if one.recency >= last)
        return by_recency(above).with_more(top.more + len(below))

    async def _examine(self, sessions: list[Summary]) -> None:
        scope = self.query.scope
        allowed = [*filter(scope.allows, sessions)]
        if scope.file:
            allowed = await that_changed(self._connection, allowed, scope.file)
        if self._phrase:
            allowed = await self._phrase.among(allowed)
        await asyncio.sleep(0)
        for session in sessions:
            self._leave(session.id)
        for session in allowed:
            self._in_scope[session.id], self._is_sorted = session, False
            session.add_to(self._totals, 1)

    def _leave(self, session_id: str) -> None:
        if session := self._in_scope.pop(session_id, None):
            session.add_to(self._totals, -1)
            self._is_sorted = False

    def _drop_removed(self) -> None:
        # One that left Redis after the archive was read stays until the next update finds it there.
        gone = self._in_scope.keys() - self.cache.entries.keys()
        for session_id in gone.difference(self.archived.hidden):
            self._leave(session_id)
        self._order = None
        if self._phrase:
            self._phrase.keep_only(self.cache.entries)
