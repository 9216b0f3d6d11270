"""The queue of files that wait for a follower."""

import asyncio
import heapq
from itertools import count

from followspot.sources.follow.progress import FollowedFile


class FileQueue:
    """Holds each file once, and gives them in order of arrival, or the most recently changed first."""

    def __init__(self, *, newest_first: bool = False) -> None:
        self.unread = 0
        """Bytes, in all its files."""
        self._newest_first = newest_first
        self._entries: dict[FollowedFile, tuple[float, int]] = {}
        self._heap: list[tuple[float, int, FollowedFile]] = []
        self._order = count()
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, file: FollowedFile) -> bool:
        return file in self._entries

    def put(self, file: FollowedFile) -> None:
        rank = -file.stamp.modified if self._newest_first else 0
        if self.discard(file) != rank:
            heapq.heappush(self._heap, (rank, next(self._order), file))
        self._entries[file] = rank, file.unread
        self.unread += file.unread
        self._filled.set()

    def discard(self, file: FollowedFile) -> float | None:
        """Removes a file, and returns its rank. Its entry in the heap is passed over when it comes up."""
        rank, unread = self._entries.pop(file, (None, 0))
        self.unread -= unread
        return rank

    async def wait(self) -> None:
        """Returns once the queue holds a file."""
        while not self._entries:
            self._entries, self._heap = {}, []  # an emptied dict keeps its size
            self._filled.clear()
            await self._filled.wait()

    async def take(self) -> FollowedFile:
        await self.wait()
        while self.discard(file := heapq.heappop(self._heap)[-1]) is None:
            pass
        return file
