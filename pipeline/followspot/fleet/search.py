"""Searches the text of sessions for a literal phrase, newest first.

There is no index. The archive keeps each session's case-folded text as one compressed piece, and scanning
those finds any fragment in any script. Only the rows that have the phrase are decoded.
"""

import asyncio
import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from operator import attrgetter

from msgspec import Struct

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.listing import Listing
from followspot.archive.sessions import load, up_to_date, with_text
from followspot.fleet.query.selection import Selection
from followspot.fold.views.text import Field, RowText, texts_of
from followspot.masking import LONGEST_SECRET, Masker
from followspot.store.redis.connection import Connection
from followspot.store.snapshot import Snapshot, read_snapshot
from followspot.store.summary import Summary

_BEFORE, _AFTER = 60, 120
_FIRST_SCANNED, _MOST_SCANNED = 16, 256
_LISTED_AT_ONCE = 2000

# Searches take turns in threads of their own, so that however many there are, the fold keeps its threads.
_threads = ThreadPoolExecutor(2, "search")


class Hit(Struct):
    """The first place in an action or a message that has the phrase."""

    session_id: str
    action_id: str | None
    """None in a message."""
    position: int
    """Of the action or message in the feed."""
    field: Field
    snippet: str
    marked: tuple[str, str, str]
    """The snippet in three parts: before the phrase, the phrase as it stands there, and after it."""
    time: float
    title: str | None
    """The session's title, or else its first prompt."""
    agent: str | None
    project: str | None


class Search:
    """One search of a selection's sessions. `reads` adds the files that were read, and `masker` hides secrets."""

    def __init__(
        self, connection: Connection, selection: Selection, phrase: str, reads: bool, masker: Masker | None = None
    ) -> None:
        self._connection, self._phrase, self._reads, self._masker = connection, phrase.casefold(), reads, masker
        self._archive, self._hidden = selection.archived.archive, selection.archived.hidden
        self._query, self._live = selection.query, {one.id: one for one in selection.live()}
        self.trouble = selection.archived.trouble
        """Why archived sessions were left out, if any were."""

    async def hits(self, start: int, limit: int) -> AsyncGenerator[Hit, None]:
        """Yields each hit as soon as no newer one can be found. The work stops when the caller does."""
        steps, loop, seen = self._steps(start + limit), asyncio.get_running_loop(), 0
        while seen < start + limit and (found := await loop.run_in_executor(_threads, next, steps, None)) is not None:
            for hit in found[max(0, start - seen) : start + limit - seen]:
                yield hit
            seen += len(found)

    def _steps(self, most: int) -> Iterator[list[Hit]]:
        """Sessions come by their last event, and no hit is later than that."""
        live = sorted((one.recency for one in self._live.values()), reverse=True)
        sessions, size = heapq.merge(live, self._archived(), reverse=True), _FIRST_SCANNED
        waiting: list[tuple[float, int, Hit]] = []
        order = count()

        def later_than(time: float) -> list[Hit]:
            ready = []
            while waiting and waiting[0][2].time >= time:
                ready.append(heapq.heappop(waiting)[2])
            return ready

        while some := [*islice(sessions, size)]:
            candidates = self._candidates([session_id for _, session_id in some])
            for active, session_id in some:
                if session_id in candidates:
                    yield later_than(active)
                    for hit in islice(self._hits_in(session_id, active, candidates[session_id]), most):
                        heapq.heappush(waiting, (-hit.time, next(order), hit))
            yield later_than(some[-1][0])
            size = min(2 * size, _MOST_SCANNED)
        yield later_than(-math.inf)

    def _archived(self) -> Iterator[tuple[float, str]]:
        last = None
        while self._archive and not self.trouble:
            try:
                with self._archive.database.transaction() as sql:
                    some = Listing(sql, self._query, self._hidden).older_than(last, _LISTED_AT_ONCE)
            except ArchiveUnavailable as error:
                self.trouble = str(error)
                return
            yield from (one for one in some if one[1] not in self._live)
            if len(some) < _LISTED_AT_ONCE:
                return
            last = some[-1]

    def _candidates(self, session_ids: list[str]) -> Mapping[str, set[int] | None]:
        """Returns the rows that have the phrase in the archive, by session, and None for one that has more in Redis."""
        live = [session_id for session_id in session_ids if session_id in self._live]
        if self._archive is None or self.trouble:
            return dict.fromkeys(live)
        revisions = self._connection.blocking.zmscore(self._connection.keys.changed, live) if live else []
        try:
            with self._archive.database.transaction() as sql:
                current = up_to_date(sql, dict(zip(live, revisions, strict=True)))
                found = with_text(sql, session_ids, self._phrase, self._reads)
        except ArchiveUnavailable as error:
            self.trouble = str(error)
            return dict.fromkeys(live)
        return {**found, **dict.fromkeys({*live} - current)}

    def _hits_in(self, session_id: str, active: float, positions: set[int] | None) -> Iterator[Hit]:
        if (snapshot := self._snapshot(session_id, from_redis=positions is None)) is None:
            return
        session, scope = snapshot.session, self._query.scope
        about = session.title or session.prompt, session.agent, Summary.of(snapshot.json, active, active).project
        entries = snapshot.decoded_entries() if positions is None else snapshot.entries_at(positions)
        for row in sorted(
            texts_of(entries, secret_fields=self._masker is None), key=attrgetter("time", "position"), reverse=True
        ):
            time = min(row.time, active)
            if scope.since <= time < scope.until and (found := self._find(row)):
                field, marked = found
                yield Hit(session_id, row.action_id, row.position, field, "".join(marked), marked, time, *about)

    def _snapshot(self, session_id: str, from_redis: bool) -> Snapshot | None:
        if from_redis and (live := read_snapshot(self._connection, session_id)):
            return live[0]
        if self._archive is None:
            return None
        try:
            with self._archive.database.transaction() as sql:
                return load(sql, session_id)
        except ArchiveUnavailable as error:
            self.trouble = str(error)
            return None

    def _find(self, row: RowText) -> tuple[Field, tuple[str, str, str]] | None:
        texts: Iterable[tuple[Field, str]] = (one for one in row.texts if self._reads or one[0] != "read")
        return next(((field, marked) for field, text in texts if (marked := self._excerpt(text))), None)

    def _excerpt(self, text: str) -> tuple[str, str, str] | None:
        """Masks before it cuts, since half a secret matches no pattern."""
        if self._masker and (start := text.casefold().find(self._phrase)) >= 0:
            text = self._masker.text(text[max(start - LONGEST_SECRET, 0) : start + LONGEST_SECRET])
        return excerpt(text, self._phrase)


def excerpt(text: str, phrase: str) -> tuple[str, str, str] | None:
    """Returns the first place with the case-folded phrase, and a little of its line on either side."""
    folded = text.casefold()
    if (start := folded.find(phrase)) < 0:
        return None
    end = start + len(phrase)
    if len(folded) != len(text):  # folding made some characters longer, as it makes "ß" into "ss"
        places = range(len(text) + 1)
        start = bisect_right(places, start, key=lambda place: len(text[:place].casefold())) - 1
        end = bisect_left(places, end, key=lambda place: len(text[:place].casefold()))
    before = text[max(0, start - _BEFORE - 1) : start].rpartition("\n")[2]
    after = text[end : end + _AFTER + 1].partition("\n")[0]
    return (
        "…" + before[1:] if len(before) > _BEFORE else before.lstrip(),
        text[start:end],
        after[:-1] + "…" if len(after) > _AFTER else after.rstrip(),
    )
