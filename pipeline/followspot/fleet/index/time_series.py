"""Actions and red ones over time: two counters a minute, in a string a day. An action counts when it was called."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from struct import Struct as Layout

from msgspec import Struct

from followspot.fold.session import Changes
from followspot.store.commit import Commit, Word
from followspot.store.keys import Keys
from followspot.store.redis.connection import Connection

Increment = tuple[float, int, int]
"""A time, and what to add to its counts of actions and of red ones."""

SPANS = {"hour": (60, 1), "day": (48, 30), "week": (56, 180)}
"""For each span of a chart, its number of bars and the minutes in each."""

_DAY = 24 * 60 * 60
_MINUTES_A_DAY = 24 * 60
_DAYS_KEPT = 8
_COUNTERS_A_DAY = 2 * _MINUTES_A_DAY
_DAY_LAYOUT = Layout(f">{_COUNTERS_A_DAY}I")


class Chart(Struct):
    """Bars of equal length, oldest first."""

    start: int
    step: int
    """Seconds in a bar. The last bar holds the present."""
    actions: list[int]
    red: list[int]


def increments_of(changes: Changes) -> list[Increment]:
    """Returns one for each action that is new, or has turned red or back."""
    return [
        (row.time, int(restated.before is None), reddened)
        for restated in changes.restated
        if (row := restated.action.row) and ((reddened := row.is_red - restated.was_red) or restated.before is None)
    ]


def count(commit: Commit, keys: Keys, increments: Iterable[Increment]) -> None:
    """Adds to the counters with a commit."""
    for day, words in _additions(increments, commit.time):
        commit.add("BITFIELD", keys.time_series(day), *words)
        commit.add("EXPIREAT", keys.time_series(day), (day + _DAYS_KEPT) * _DAY)


def count_now(connection: Connection, increments: Iterable[Increment], now: float) -> None:
    """Adds to the counters for a session that is not in Redis. It blocks."""
    keys, pipeline = connection.keys, connection.blocking.pipeline()
    for day, words in _additions(increments, now):
        pipeline.execute_command("BITFIELD", keys.time_series(day), *words)
        pipeline.expireat(keys.time_series(day), (day + _DAYS_KEPT) * _DAY)
    pipeline.execute()


def _additions(increments: Iterable[Increment], now: float) -> Iterator[tuple[int, tuple[Word, ...]]]:
    """Yields days, each with arguments of BITFIELD. Times that no chart shows are left out, so they make no keys."""
    today = int(now // _DAY)
    earliest, latest = (today - _DAYS_KEPT + 1) * _DAY, (today + 2) * _DAY
    sums: dict[int, int] = defaultdict(int)
    for time, actions, red in increments:
        if earliest <= time < latest:
            counter = 2 * int(time // 60)
            sums[counter] += actions
            sums[counter + 1] += red
    for counter, amount in sums.items():
        if amount:
            day, place = divmod(counter, _COUNTERS_A_DAY)
            yield day, ("OVERFLOW", "SAT", "INCRBY", "u32", f"#{place}", amount)


async def chart(connection: Connection, span: str, now: float) -> Chart:
    bars, minutes = SPANS[span]
    first = (int(now // 60) // minutes + 1 - bars) * minutes
    days = range(first // _MINUTES_A_DAY, int(now // _DAY) + 1)
    counters: list[int] = []
    for stored in await connection.redis.mget([connection.keys.time_series(day) for day in days]):
        counters += _DAY_LAYOUT.unpack((stored or b"").ljust(_DAY_LAYOUT.size, b"\0"))
    starts = [2 * (first % _MINUTES_A_DAY + bar * minutes) for bar in range(bars)]
    actions, red = ([sum(counters[at + which : at + 2 * minutes : 2]) for at in starts] for which in (0, 1))
    return Chart(first * 60, minutes * 60, actions, red)
