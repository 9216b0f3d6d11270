"""What is the same in both lanes: a file's step is read, and its bookmark moves only once the events are stored."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeVar

from followspot.sources.followed import FollowedFile
from followspot.sources.places import Places
from followspot.sources.reader import Step, reason_of
from followspot.sources.readers import Order
from followspot.sources.recording import printable
from followspot.sources.status import Skip

logger = logging.getLogger(__name__)

Read = TypeVar("Read")

_LATEST_SKIPS = 10


class Progress:
    def __init__(self, places: Places, on_changed_meanwhile: Callable[[FollowedFile], None]) -> None:
        self._places, self._on_changed_meanwhile = places, on_changed_meanwhile
        self.skipped = self.unknown = 0
        self.latest_skips: deque[Skip] = deque(maxlen=_LATEST_SKIPS)

    async def read_step(
        self, file: FollowedFile, size: int, read: Callable[[FollowedFile, Order], Awaitable[Read]]
    ) -> Read | None:
        """None if it cannot be read. One file never stops the others, and is tried again when it is next seen."""
        file.under_way, file.changed_meanwhile = True, False
        try:
            return await read(file, Order(file.path, file.bookmark, size, file.history_until, file.root.not_before()))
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
            self._places.move(file.path, step.bookmark)
        if not step.more:
            file.under_way, file.history_until, file.fault = False, 0, None
            if file.changed_meanwhile:
                self._on_changed_meanwhile(file)

    def _count_skip(self, file: FollowedFile, line: int, reason: str) -> None:
        if (skip := Skip(printable(file.path), line, reason)) not in self.latest_skips:
            self.skipped += 1
            self.latest_skips.append(skip)
            logger.debug("skipped line %d of %s: %s", line, file.path, reason)
