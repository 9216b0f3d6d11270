"""Adds up cost, tokens, turns and commands over a selection of sessions. See docs/history.md."""

import asyncio
import heapq
from collections.abc import Iterable
from datetime import datetime, tzinfo
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from followspot.archive import usage as archived
from followspot.archive.listing import Listing
from followspot.archive.sessions import up_to_date
from followspot.events import Usage
from followspot.fleet.query.selection import Selection
from followspot.fold.views.usage import PERIOD, CommandUse, Use, commands_of, uses_of
from followspot.rows import Cost
from followspot.store.redis.connection import Connection
from followspot.store.snapshot import actions_in, read_snapshot
from followspot.store.summary import Summary

By = Literal["day", "project", "model", "agent"]

_COMMANDS_SHOWN = 10
_DECIMALS = 6


class Group(Struct):
    """The use of one day, project, model or agent."""

    name: str | None
    usage: Usage
    cost: Cost
    turns: int
    """That have ended, leaving out subagents'."""
    failing: int
    unchecked: int


class UsageReport(Struct):
    by: By
    groups: list[Group]
    """Days in their order, and others with the dearest first."""
    total: Group
    failing_commands: list[CommandUse]
    slowest_commands: list[CommandUse]


class _Totals:
    def __init__(self, by: By, zone: tzinfo) -> None:
        self.by, self._zone = by, zone
        self._uses: dict[str | None, dict[str, Use]] = {}
        self._commands: dict[str, CommandUse] = {}

    def add_use(self, value: float | str | None, model: str, use: Use) -> None:
        """`value` is a time where the groups are days."""
        name = model if self.by == "model" else value
        if isinstance(name, float | int):
            name = datetime.fromtimestamp(name, self._zone).date().isoformat()
        self._uses.setdefault(name, {}).setdefault(model, Use()).add(use)

    def add_commands(self, commands: Iterable[CommandUse]) -> None:
        for command in commands:
            self._commands.setdefault(command.name, CommandUse(command.name)).add(command)

    def report(self) -> UsageReport:
        groups = sorted((_group(name, uses.items()) for name, uses in self._uses.items()), key=_name_of)
        if self.by != "day":
            groups.sort(key=lambda group: group.cost.usd or 0, reverse=True)
        total = _group(None, (pair for uses in self._uses.values() for pair in uses.items()))
        return UsageReport(self.by, groups, total, self._worst("failures"), self._worst("seconds"))

    def _worst(self, measure: str) -> list[CommandUse]:
        measured = sorted(filter(attrgetter(measure), self._commands.values()), key=attrgetter("name"))
        return heapq.nlargest(_COMMANDS_SHOWN, measured, key=attrgetter(measure))


async def usage_of(connection: Connection, selection: Selection, by: By, zone: tzinfo) -> UsageReport:
    """The archive adds up what it holds. Only sessions that have more in Redis are opened."""
    scope, live, totals = selection.query.scope, selection.live(), _Totals(by, zone)
    since, until = scope.since - PERIOD + 1, scope.until  # a period counts if any of it is in the range
    revisions = await connection.redis.zmscore(connection.keys.changed, [one.id for one in live]) if live else []

    def add_archived(listing: Listing) -> set[str]:
        current = up_to_date(listing.sql, {one.id: at for one, at in zip(live, revisions, strict=True)})
        listing = Listing(listing.sql, selection.query, {*selection.archived.hidden} - current)
        uses = [*archived.uses_by(listing, "time" if by == "day" else "agent" if by == "model" else by, since, until)]
        totals.add_commands([*archived.commands(listing)])
        for use in uses:
            totals.add_use(*use)
        return current

    def add_live(session: Summary) -> None:
        if (found := read_snapshot(connection, session.id)) is None:
            return
        snapshot, entries = found[0], found[0].decoded_entries()
        totals.add_commands(commands_of(actions_in(entries)))
        for (time, model), use in uses_of(snapshot.session, entries, snapshot.turns()).items():
            if since <= time < until:
                totals.add_use(time if by == "day" else getattr(session, by), model, use)

    counted = await selection.archived.read(add_archived) or set()
    for session in live:
        if session.id not in counted:
            await asyncio.to_thread(add_live, session)
    return totals.report()


def _group(name: str | None, uses: Iterable[tuple[str, Use]]) -> Group:
    total, unpriced = Use(), set()
    for model, use in uses:
        total.add(use)
        unpriced.update([model] if use.unpriced else [])
    cost = Cost(total.usd and round(total.usd, _DECIMALS), tuple(sorted(unpriced)))
    return Group(name, total.usage, cost, total.turns, total.failing, total.unchecked)


def _name_of(group: Group) -> str:
    return group.name or ""
