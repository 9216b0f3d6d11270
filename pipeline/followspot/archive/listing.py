"""Lists, totals and facets of the archived sessions, in SQL. Each is one scan of a narrow table."""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from followspot.archive.database import Transaction
from followspot.archive.packing import file_name_key, key_of
from followspot.archive.sessions import keys_of, load
from followspot.store.filters import Choices, Query, Scope, StateFilter
from followspot.store.keys import feed_field
from followspot.store.summary import COUNTED, FACETS, NEEDS_A_PERSON_FOR, SUMMED, Summary, Urgency
from followspot.store.terms import last_position

_MOST_RELATIVES = 2000
_GENERATIONS = 4


class Where(NamedTuple):
    """A condition on the table `sessions`, with its parameters."""

    text: str = "TRUE"
    values: tuple[Any, ...] = ()

    def also(self, text: str, *values: Any) -> "Where":
        return Where(f"{self.text} AND {text}", (*self.values, *values))

    def both(self, other: "Where") -> "Where":
        return self.also(other.text, *other.values)


class Listing:
    """The archived sessions that a query allows, less those that are `hidden`: Redis has a newer word on them."""

    def __init__(self, sql: Transaction, query: Query, hidden: Collection[str]) -> None:
        self.sql, self._query, self._now = sql, query, time.time()
        self._attention = Where().also(
            "urgency <= ? AND active > ?", int(Urgency.STOPPED_BADLY), self._now - NEEDS_A_PERSON_FOR
        )
        self._scope = self._in_scope(query.scope).also(f"key NOT IN {sql.driver.each}", keys_of(hidden))
        self._standing = self._in_state(query.standing)
        self.where = self._scope.both(self._standing)
        """Holds for the rows of `sessions` that are listed."""

    def totals(self) -> tuple[Counter[str], int]:
        """Returns the totals of the scope, and how many of its sessions the query lists."""
        counted = {"attention": self._attention, "listed": self._standing}
        counted |= {name: Where(f"{field} = ?", (value,)) for name, (field, value) in COUNTED.items()}
        columns = [f"COUNT(*) FILTER (WHERE {where.text})" for where in counted.values()]
        columns += ["COUNT(*)", *(f"COALESCE(SUM({name}), 0)" for name in SUMMED)]
        values = [value for where in (*counted.values(), self._scope) for value in where.values]
        (numbers,) = self.sql.run(f"SELECT {', '.join(columns)} FROM sessions WHERE {self._scope.text}", *values)
        totals = Counter(dict(zip((*counted, "sessions", *SUMMED), map(int, numbers), strict=True)))
        return totals, totals.pop("listed")

    def newest(self, start: int, limit: int, where: Where | None = None) -> list[tuple[float, str]]:
        """Returns the time of the last event and the id of each, the most recently active first."""
        text, values = self.where.both(where or Where())
        statement = f"SELECT active, id FROM sessions WHERE {text} ORDER BY active DESC, id DESC LIMIT ? OFFSET ?"
        return [(active, one.decode()) for active, one in self.sql.run(statement, *values, limit, start)]

    def older_than(self, last: tuple[float, str] | None, limit: int) -> list[tuple[float, str]]:
        """Goes on from the last of `newest`, which is right even if sessions were added or removed meanwhile."""
        return self.newest(0, limit, last and Where("active <= ? AND (active < ? OR id < ?)", (last[0], *last)))

    def families(self, start: int, limit: int) -> list[tuple[str, bool]]:
        """Returns ids by recency with subagents after their parent, and for each whether it is such a subagent."""
        statement = (
            f"WITH listed AS (SELECT key, parent, id, active, started FROM sessions WHERE {self.where.text}) "
            "SELECT own.id, above.id IS NOT NULL FROM listed own "
            "LEFT JOIN listed above ON above.key = own.parent AND above.parent IS NULL "
            "ORDER BY COALESCE(above.active, own.active) DESC, COALESCE(above.id, own.id) DESC, 2, own.started, own.id "
            "LIMIT ? OFFSET ?"
        )
        return [
            (one.decode(), bool(is_under))
            for one, is_under in self.sql.run(statement, *self.where.values, limit, start)
        ]

    def needing_a_person(self, limit: int) -> list[str]:
        return [session_id for _, session_id in self.newest(0, limit, self._attention)]

    def relatives(self, sessions: Collection[Summary]) -> list[Summary]:
        """Returns the other members of these sessions' families."""
        each, known, found = self.sql.driver.each, {one.id for one in sessions}, list[Summary]()
        for _ in range(_GENERATIONS):
            parents = keys_of(one.parent_id for one in sessions if one.parent_id)
            related = f"key IN (SELECT key FROM sessions WHERE key IN {each} OR parent IN {each})"
            where = Where(related, (parents, keys_of(one.id for one in sessions)))
            ids = [one for _, one in self.newest(0, _MOST_RELATIVES, where) if one not in known]
            if not (sessions := self.summaries(ids[: _MOST_RELATIVES - len(found)])):
                break
            found += sessions
            known.update(ids)
        return found

    def summaries(self, session_ids: Iterable[str]) -> list[Summary]:
        statement = (
            f"SELECT session, arrived FROM sessions JOIN snapshots USING (key) WHERE key IN {self.sql.driver.each}"
        )
        return [Summary.of(json, arrived, self._now) for json, arrived in self.sql.run(statement, keys_of(session_ids))]

    def match(self, session_id: str) -> bytes | None:
        """Returns the row of the session's last action that has the query's phrase."""
        lines = self.sql.value("SELECT lines FROM terms WHERE key = ?", key_of(session_id)) or b""
        position = last_position(lines, self._query.scope.phrase)
        snapshot = None if position is None else load(self.sql, session_id, with_entries=False)
        return snapshot.rows.get(feed_field(position or 0)) if snapshot else None

    def red_actions(self, phrase: str, start: int, limit: int) -> list[tuple[float, str, bytes]]:
        """Returns the time, the session's id and the row of each, newest first."""
        where = self.where
        if phrase:
            holds = self.sql.driver.contains.format(column="words")
            where = where.also(f"({holds} OR key IN (SELECT key FROM terms WHERE {holds}))", phrase, phrase)
        statement = (
            f"SELECT time, id, action FROM red_actions JOIN sessions USING (key) WHERE {where.text} "
            "ORDER BY time DESC, position DESC, red_actions.key DESC LIMIT ? OFFSET ?"
        )
        found = self.sql.run(statement, *where.values, limit, start)
        return [(when, session_id.decode(), row) for when, session_id, row in found]

    def _in_scope(self, scope: Scope) -> Where:
        where, contains = _one_of_each(scope.choices), self.sql.driver.contains.format
        for label in scope.labels:
            where = where.also("key IN (SELECT key FROM labels WHERE label = ?)", label)
        if scope.parent:
            where = where.also("(key = ? OR parent = ?)", *[key_of(scope.parent)] * 2)
        if scope.session:
            where = where.also("key = ?", key_of(scope.session))
        if scope.prefix:  # no UTF-8 has the byte 0xFF
            where = where.also("id >= ? AND id < ?", scope.prefix, scope.prefix.encode() + b"\xff")
        if scope.since > -math.inf:
            where = where.also("active >= ?", scope.since)
        if scope.until < math.inf:
            where = where.also("started < ?", scope.until)
        if scope.phrase:
            holds = f"{contains(column='words')} OR {contains(column='lines')}"
            where = where.also(f"key IN (SELECT key FROM terms WHERE {holds})", scope.phrase, scope.phrase)
        if scope.file:
            ending = f"/{scope.file}".encode()
            named = "name = ? AND (path = ? OR substr(path, length(path) + 1 - CAST(? AS INT)) = ?)"
            values = file_name_key(scope.file), scope.file, len(ending), ending
            where = where.also(f"key IN (SELECT key FROM files WHERE {named})", *values)
        return where

    def _in_state(self, standing: StateFilter) -> Where:
        return _one_of_each(standing.choices).both(self._attention if standing.needs_a_person else Where())


def facets(sql: Transaction, most: int) -> dict[str, Counter[str]]:
    """Returns the commonest values of each filter, with the number of sessions that have them."""
    counted = {name: Counter[str]() for name in (*FACETS, "label")}
    for name, counts in counted.items():
        table = "labels" if name == "label" else "sessions"
        statement = f"SELECT {name}, COUNT(*) FROM {table} WHERE {name} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT ?"
        counts.update({value.decode(): count for value, count in sql.run(statement, most)})
    return counted


def _one_of_each(choices: Choices) -> Where:
    where = Where()
    for field, values in choices:
        where = where.also(f"{field} IN ({', '.join('?' * len(values))})", *values)
    return where
