"""What is the same in both lanes: a file's step is read, and its bookmark moves only once the events are stored."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import JSON_SUFFIXES, Bookmark, FileStat, Step, reason_of
from followspot.sources.files.reader_cache import ReadRequest
from followspot.sources.follow.checkpoints import Checkpoints
from followspot.sources.parsing.recording import printable
from followspot.sources.status import Skip


@dataclass(slots=True, eq=False)
class FollowedFile:
    path: Path
    root: Root
    stamp: FileStat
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

    @property
    def is_active(self) -> bool:
        return self.stamp.is_recent


logger = logging.getLogger(__name__)

Read = TypeVar("Read")

_LATEST_SKIPS = 10


class Progress:
    def __init__(self, checkpoints: Checkpoints, on_changed_meanwhile: Callable[[FollowedFile], None]) -> None:
        self._checkpoints, self._on_changed_meanwhile = checkpoints, on_changed_meanwhile
        self.skipped = self.unknown = 0
        self.latest_skips: deque[Skip] = deque(maxlen=_LATEST_SKIPS)

    async def read_step(
        self, file: FollowedFile, size: int, read: Callable[[FollowedFile, ReadRequest], Awaitable[Read]]
    ) -> Read | None:
        """None if it cannot be read. One file never stops the others, and is tried again when it is next seen."""
        file.under_way, file.changed_meanwhile = True, False
        try:
            return await read(
                file, ReadRequest(file.path, file.bookmark, size, file.history_until, file.root.not_before())
            )
        except FileNotFoundError:
            pass
        except Exception as error:
            fault = reason_of(error) if isinstance(error, OSError) else repr(error)
            if fault != file.fault:
                logger.warning("cannot read %s: %s", file.path, fault)
                self._count_skip(file, 0, fault)
            file.fault = fault
        file.under_way = False
        return None

    def move_on(self, file: FollowedFile, step: Step) -> None:
        """The step's events are stored."""
        self.unknown += step.reading.unknown
        for rejected in step.reading.skipped:
            self._count_skip(file, rejected.line, rejected.reason)
        if step.bookmark != file.bookmark:
            file.bookmark = step.bookmark
            self._checkpoints.move(file.path, step.bookmark)
        if not step.more:
            file.under_way, file.history_until, file.fault = False, 0, None
            if file.changed_meanwhile:
                self._on_changed_meanwhile(file)

    def _count_skip(self, file: FollowedFile, line: int, reason: str) -> None:
        if (skip := Skip(printable(file.path), line, reason)) not in self.latest_skips:
            self.skipped += 1
            self.latest_skips.append(skip)
            logger.debug("skipped line %d of %s: %s", line, file.path, reason)
