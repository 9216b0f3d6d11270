"""The state of each file that is being read. Its bookmark moves only once a step's events are stored."""

import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from followspot.sources.files.discovery import Root
from followspot.sources.files.reader import JSON_SUFFIXES, Bookmark, FileStat, Step, reason_of
from followspot.sources.files.reader_cache import ReadRequest
from followspot.sources.follow.checkpoints import Checkpoints
from followspot.sources.parsing.recording import printable
from followspot.sources.status import Skip

logger = logging.getLogger(__name__)

Read = TypeVar("Read")

_LATEST_SKIPS = 10
_STALLED_AFTER = 60
_PACKED_SUFFIXES = (".gz", ".zst")


@dataclass(slots=True, eq=False)
class FollowedFile:
    """A file that has something to read, or has had lately. A cold one has only its checkpoint."""

    path: Path
    root: Root
    stamp: FileStat
    """As last seen."""
    bookmark: Bookmark
    history_until: float
    """Until it has been read to its end once: events from before this time are history."""
    under_way: bool = False
    """A follower has taken it, and no other may."""
    changed_meanwhile: bool = False
    offset: int = 0
    """The furthest byte reached while it has been under way."""
    advanced: float = 0
    """When it was taken or last got further, by the monotonic clock."""
    fault: str | None = None

    @property
    def unread(self) -> int:
        return max(self.stamp.size - max(self.bookmark.position, self.offset), 0)

    @property
    def is_json(self) -> bool:
        return self.path.suffix in JSON_SUFFIXES

    @property
    def is_text(self) -> bool:
        """Whether its name shows that it is no database."""
        return self.is_json or self.path.suffix in _PACKED_SUFFIXES

    @property
    def is_active(self) -> bool:
        return self.stamp.is_recent

    def request(self, size: int, bookmark: Bookmark | None = None) -> ReadRequest:
        return ReadRequest(self.path, bookmark or self.bookmark, size, self.history_until, self.root.not_before())


class Progress:
    """The bookkeeping that all followers share. Each calls `begin`, `move_on` for each stored step, and `end`."""

    def __init__(self, checkpoints: Checkpoints, on_end: Callable[[FollowedFile], None]) -> None:
        self._checkpoints, self._on_end = checkpoints, on_end
        self.skipped = self.unknown = 0
        self.latest_skips: deque[Skip] = deque(maxlen=_LATEST_SKIPS)

    def begin(self, file: FollowedFile) -> None:
        file.under_way, file.changed_meanwhile, file.advanced = True, False, time.monotonic()

    async def attempt(self, file: FollowedFile, reading: Awaitable[Read]) -> Read | None:
        """Awaits a read, and returns None if it fails. The file is tried again when it is next seen."""
        try:
            return await reading
        except FileNotFoundError:
            pass
        except Exception as error:  # one file never stops the others
            fault = reason_of(error) if isinstance(error, OSError) else repr(error)
            if fault != file.fault:
                logger.warning("cannot read %s: %s", file.path, fault)
                self._count_skip(file, 0, fault)
            file.fault = fault
        return None

    def move_on(self, file: FollowedFile, step: Step) -> None:
        """Records a step whose events are stored."""
        self.unknown += step.reading.unknown
        for rejected in step.reading.skipped:
            self._count_skip(file, rejected.line, rejected.reason)
        if step.bookmark != file.bookmark:
            file.bookmark = step.bookmark
            self._checkpoints.move(file.path, step.bookmark)
        if step.offset is None or step.offset > file.offset:
            file.offset, file.advanced = step.offset or 0, time.monotonic()
        if not step.more:
            file.history_until, file.fault = 0, None

    def end(self, file: FollowedFile) -> None:
        file.under_way, file.offset = False, 0
        self._on_end(file)

    def _count_skip(self, file: FollowedFile, line: int, reason: str) -> None:
        if (skip := Skip(printable(file.path), line, reason)) not in self.latest_skips:
            self.skipped += 1
            self.latest_skips.append(skip)
            logger.debug("skipped line %d of %s: %s", line, file.path, reason)


def stall_of(in_hand: Collection[FollowedFile]) -> str | None:
    """Describes the stall of a follower, if none of the files that it has taken gets any further."""
    file = max(in_hand, key=lambda file: file.advanced, default=None)
    if file is None or (seconds := time.monotonic() - file.advanced) < _STALLED_AFTER:
        return None
    return f"following has made no progress for {seconds:.0f} seconds, at {printable(file.path)}"
