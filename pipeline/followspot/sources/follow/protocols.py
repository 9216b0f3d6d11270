"""What the tailer needs from outside: somewhere to put events, and somewhere to keep its place."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar

from followspot.events import Event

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
