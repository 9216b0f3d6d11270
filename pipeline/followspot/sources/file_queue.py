"""The order in which history is read."""

import asyncio
import heapq
from itertools import count

from followspot.sources.followed import FollowedFile


class FileQueue:
    """Gives the most recently changed file first."""

    def __init__(self) -> None:
        self.unread = 0
        """Bytes, in all its files."""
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
