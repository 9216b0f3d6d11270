"""What the tailer needs from outside: somewhere to put events, and somewhere to keep its place."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol, TypeVar

from followspot.errors import Unavailable
from followspot.events import Event

logger = logging.getLogger(__name__)

_SHORTEST_PAUSE = 0.01
_LONGEST_PAUSE = 5

Parcel = TypeVar("Parcel")
Packer = Callable[[Sequence[Event]], Parcel]


class Sink(Protocol[Parcel]):
    async def submit(self, events: Sequence[Event]) -> None:
        """Returns once they are durable. Raises Unavailable, and is then offered the same events again."""

    @property
    def pack(self) -> Packer[Parcel]:
        """The part of `submit` that another process can do. Both it and its parcels must pickle."""

    async def submit_packed(self, parcel: Parcel, /) -> None:
        """The rest of `submit`."""

    async def wait_for_room(self) -> None:
        """Awaited before each batch of history, so that live events do not queue behind it."""


class Bookmarks(Protocol):
    """Opaque values by file. Both methods may raise Unavailable."""

    async def load(self) -> dict[str, bytes]: ...

    async def save(self, changed: Mapping[str, bytes | None]) -> None:
        """None removes one."""


async def patiently(attempt: Callable[[], Awaitable[None]]) -> None:
    """Tries again for as long as it raises Unavailable."""
    pause = 0.0
    while True:
        try:
            await attempt()
        except Unavailable as error:
            if not pause:
                logger.warning("waiting to go on: %s", error)
            pause = next_pause(pause, error)
            await asyncio.sleep(pause)
        else:
            if pause:
                logger.info("going on again")
            return


def next_pause(last: float, error: Unavailable) -> float:
    """Before the next attempt: longer each time, and never less than was asked for."""
    return max(error.retry_after, min(last * 1.5, _LONGEST_PAUSE), _SHORTEST_PAUSE)
