"""Adds up the archived sessions' use and commands in SQL. packing.py writes the rows."""

from collections.abc import Iterator
from typing import Literal

from followspot.archive.listing import Listing
from followspot.events import Usage
from followspot.fold.views.usage import CommandUse, Use

_COUNTS = ", ".join(f"SUM({name})" for name in ("unpriced", "turns", "failing", "unchecked", *Usage.__struct_fields__))


def uses_by(
    listing: Listing, column: Literal["time", "project", "agent"], since: float, until: float
) -> Iterator[tuple[float | str | None, str, Use]]:
    """Yields each value of the column with each model, and their use."""
    where = listing.where
    statement = (
        f"SELECT {column}, model, SUM(usd), {_COUNTS} FROM uses "
        f"JOIN (SELECT key, project, agent FROM sessions WHERE {where.text}) listed USING (key) "
        "WHERE time >= ? AND time < ? GROUP BY 1, 2"
    )
    for value, model, usd, *counts in listing.sql.run(statement, *where.values, since, until):
        unpriced, turns, failing, unchecked, *tokens = map(int, counts)
        use = Use(Usage(*tokens), usd, unpriced > 0, turns, failing, unchecked)
        yield value.decode() if isinstance(value, bytes) else value, model.decode(), use


def commands(listing: Listing) -> Iterator[CommandUse]:
    where = listing.where
    statement = (
        "SELECT name, SUM(runs), SUM(failures), SUM(seconds), MAX(longest) FROM commands "
        f"WHERE key IN (SELECT key FROM sessions WHERE {where.text}) GROUP BY 1"
    )
    for name, runs, failures, seconds, longest in listing.sql.run(statement, *where.values):
        yield CommandUse(name.decode(), int(runs), int(failures), seconds, longest)
