"""Pages through two sorted lists as one: a short one in memory, and a long one in the archive."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Row = TypeVar("Row")


def merged_page(
    held: Sequence[Row], fetch: Callable[[int, int], list[Row]], start: int, limit: int, key: Callable[[Row], Any]
) -> list[Row]:
    """Both lists are in falling order of `key`. `fetch` takes a start and a limit, and is called once."""
    passed = max(0, start - len(held))  # so many of the long list are sure to come before the page
    fetched = fetch(passed, start - passed + limit)
    if passed:
        later = [row for row in held if fetched and key(row) < key(fetched[0])]
        passed, held = passed + len(held) - len(later), later
    return [*heapq.merge(held, fetched, key=key, reverse=True)][start - passed :][:limit]
