"""The files that have something unread, and the order in which history is read."""

import asyncio
import heapq
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from followspot.sources.discovery import Root
from followspot.sources.reader import JSON_SUFFIXES, Bookmark, Stamp


@dataclass(slots=True, eq=False)
class FollowedFile:
    path: Path
    root: Root
    stamp: Stamp
    """As last seen."""
    bookmark: Bookmark
    history_until: float
    """Until it has been read to its end once: events from before this time are history."""
    under_way: bool = False
    """From its first step until it has been read to its end, it stays with the lane that took it."""
    changed_meanwhile: bool = False
    fault: str | None = None

    @property
    def unread(self) -> int:
        return max(self.stamp.size - self.bookmark.position, 0)

    @property
    def is_json(self) -> bool:
        return self.path.suffix in JSON_SUFFIXES


class Backlog:
    """Gives the most recently changed file first."""

    def __init__(self) -> None:
        self.unread = 0
        self._entries: dict[FollowedFile, tuple[float, int]] = {}
        self._heap: list[tuple[float, int, FollowedFile]] = []
        self._order = count()
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, file: FollowedFile) -> bool:
        return file in self._entries

    def put(self, file: FollowedFile) -> None:
        if self.discard(file) != file.stamp.modified:
            heapq.heappush(self._heap, (-file.stamp.modified, next(self._order), file))
        self._entries[file] = file.stamp.modified, file.unread
        self.unread += file.unread
        self._filled.set()

    def discard(self, file: FollowedFile) -> float | None:
        """Its entry in the heap stays, and is passed over when it comes up."""
        modified, unread = self._entries.pop(file, (None, 0))
        self.unread -= unread
        return modified

    async def take(self) -> FollowedFile:
        while True:
            while self._heap:
                file = heapq.heappop(self._heap)[-1]
                if self.discard(file) is not None:
                    return file
            self._filled.clear()
            await self._filled.wait()
