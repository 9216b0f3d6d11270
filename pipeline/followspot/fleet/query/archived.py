"""The archived sessions that one query gives. Only the top of the list is held in memory."""

import time
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple, TypeVar

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.listing import Listing
from followspot.archive.sessions import Archive, version_of_all
from followspot.fleet.query.merging import merged_page
from followspot.fleet.query.session_cache import SharedRead
from followspot.store.filters import Query
from followspot.store.summary import Summary

Value = TypeVar("Value")

_TOP = 500
_NEEDING_A_PERSON = 1000
_VERSION_SECONDS = 2
_AGEING_INTERVAL = 60
_PAGES_KEPT = 8


class Top(NamedTuple):
    """The totals of the archived sessions, and those that are ordered together with the live ones."""

    totals: Counter[str]
    sessions: dict[str, Summary]
    more: int
    """How many are listed besides."""


class Page(NamedTuple):
    """A part of the list below the top."""

    ids: list[str]
    sessions: dict[str, Summary]
    depths: dict[str, int]


class ArchivedSelection:
    """While the archive cannot be read it is empty, and `trouble` says why."""

    def __init__(self, archive: Archive | None, query: Query) -> None:
        self.archive, self.query = archive, query
        self.top = Top(Counter(), {}, 0)
        self.hidden: Collection[str] = ()
        """The sessions in Redis, which has the newer word on them."""
        self.trouble: str | None = None
        self._version: SharedRead[int] = SharedRead()
        self._read_at: tuple[int, int, int] | None = None
        self._pages: dict[tuple[int, int, tuple[str, ...]], Page] = {}
        self._matches: dict[str, bytes | None] = {}

    async def update(self, live: dict[str, Summary], membership: int, max_age: float) -> bool:
        """Returns whether it was read again. `live` is all of Redis, and `membership` rises when its ids change."""
        if (archive := self.archive) is None:
            return False
        try:
            version = await self._version.get(partial(archive.read, version_of_all, _VERSION_SECONDS), max_age)
            read_at = version, membership, int(time.time() // _AGEING_INTERVAL)
            if read_at == self._read_at:
                return False
            self.hidden = [*live]
            self.top = await self._read(partial(self._top, [*live.values()]))
            self._read_at, self.trouble = read_at, None
        except ArchiveUnavailable as error:
            self.top, self.hidden, self._read_at, self.trouble = Top(Counter(), {}, 0), (), None, str(error)
        self._pages, self._matches = {}, {}
        return True

    async def read(self, look: Callable[[Listing], Value]) -> Value | None:
        """Runs a function over the listed sessions, in a thread. Returns None if there is no archive to read."""
        try:
            return await self._read(look) if self.archive and not self.trouble else None
        except ArchiveUnavailable as error:
            self._read_at, self.trouble = None, str(error)
            return None

    async def page(self, start: int, limit: int, live: list[Summary]) -> Page:
        """Returns sessions from below the top, among which the `live` ones stand by their recency."""

        def read(listing: Listing) -> Page:
            below, depths = Listing(listing.sql, self.query, [*self.hidden, *self.top.sessions]), {}
            if self.query.sort == "recent":
                recencies = [one.recency for one in live]
                ids = [one for _, one in merged_page(recencies, below.newest, start, limit, key=lambda pair: pair)]
            else:
                found = below.families(start, limit)
                ids, depths = [one for one, _ in found], {one: 1 for one, is_under in found if is_under}
            return Page(ids, {one.id: one for one in below.summaries(ids)}, depths)

        key = start, limit, tuple(one.id for one in live)
        page = self._pages.get(key) or await self.read(read) or Page([], {}, {})
        self._pages = dict([*self._pages.items(), (key, page)][-_PAGES_KEPT:])
        return page

    async def matches(self, session_ids: Collection[str]) -> dict[str, bytes]:
        """Returns by session the row of its last action that has the query's phrase."""
        if unknown := [session_id for session_id in session_ids if session_id not in self._matches]:
            self._matches |= await self.read(lambda listing: {one: listing.match(one) for one in unknown}) or {}
        return {session_id: row for session_id in session_ids if (row := self._matches.get(session_id))}

    async def _read(self, look: Callable[[Listing], Value]) -> Value:
        assert self.archive is not None
        return await self.archive.read(lambda sql: look(Listing(sql, self.query, self.hidden)))

    def _top(self, live: list[Summary], listing: Listing) -> Top:
        totals, listed = listing.totals()
        if not listed:
            return Top(totals, {}, 0)
        session_ids = [session_id for _, session_id in listing.newest(0, _TOP)]
        needs_more = self.query.sort == "attention" and listed > _TOP
        if needs_more and totals["attention"]:
            session_ids += listing.needing_a_person(_NEEDING_A_PERSON)
        sessions = listing.summaries(session_ids)
        if needs_more:
            sessions += listing.relatives([*sessions, *live])
        return Top(totals, {one.id: one for one in sessions}, listed - len(sessions))
