"""The interfaces that the tailer needs: somewhere to put events, and somewhere to keep bookmarks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar

from followspot.events import Event
from followspot.sources.files.reader import Step
from followspot.sources.files.reader_cache import ReadRequest

Parcel = TypeVar("Parcel")
Packer = Callable[[Sequence[Event]], Parcel]


class Sink(Protocol[Parcel]):
    """Takes the events of followed files."""

    async def submit_followed(self, events: Sequence[Event]) -> None:
        """Returns once they are durable. Raises Unavailable, and is then offered the same events again."""

    @property
    def pack(self) -> Packer[Parcel]:
        """The part of `submit_followed` that another process can do. Both it and its parcels must pickle."""

    async def submit_packed(self, parcel: Parcel, /) -> None:
        """The rest of `submit_followed`."""

    async def wait_for_room(self) -> None:
        """Awaited before each batch of history, so that live events do not queue behind it."""


class FileImporter(Protocol):
    """Stores whole files of history by a faster way than the sink. `reader_cache.read_whole` reads one."""

    @property
    def workers(self) -> int:
        """How many files it takes at once."""

    async def import_file(self, request: ReadRequest) -> Step | None:
        """Returns the file's last step once its events are durable, or None to leave the file to the sink."""


class Bookmarks(Protocol):
    """A store of opaque values by file. Both methods may raise Unavailable."""

    async def load(self) -> dict[str, bytes]: ...

    async def save(self, changed: Mapping[str, bytes | None]) -> None:
        """Stores the values. None removes one."""
