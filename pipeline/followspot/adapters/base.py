"""The base class of the adapters, which turn one format's records into events. `registry` lists them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import ClassVar, TypedDict

from followspot.events import Event
from followspot.util.jsontext import JsonObject


class Stamp(TypedDict):
    session_id: str
    time: float | None


class UnknownRecord(Exception):
    """A record of a type that the adapter has never heard of. It is counted, and is no fault of the input."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What is known of a recording besides its records."""

    session_id: str
    """For formats that name no session. It is the same whenever the same file is read."""
    path: PurePath | None = None
    """None for a pipe."""
    sidecars: Mapping[str, str] = field(default_factory=dict)
    """The texts of those files of `Adapter.sidecars` that exist, under the same keys."""


class Adapter(ABC):
    """Reads one recording from its first record on, and may remember whatever it likes on the way.

    A record is a JSON object: a line of a stream, a whole document, or an element of a top-level
    array. A file that is rewritten gets a new adapter and is read again, so the same fact must come
    out under the same id each time. An event left without `id` gets one from its content, and one
    without `time` gets the file's.
    """

    name: ClassVar[str]
    """The agent, as sessions name it: "claude-code"."""
    title: ClassVar[str]
    """The format, as people are told of it: "Claude Code transcript"."""
    patterns: ClassVar[tuple[str, ...]] = ()
    """The names of the recordings, at any depth of `folders`: "rollout-*.jsonl"."""
    last_resort: ClassVar[bool] = False
    """For a shape so common that the other adapters are asked first."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin

    @classmethod
    @abstractmethod
    def recognises(cls, record: JsonObject) -> bool:
        """Whether this record can only be of this format. Records before it are kept, and read first."""

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        """Where the agent keeps its recordings. They need not exist."""
        return []

    @classmethod
    def sidecars(cls, path: PurePath) -> dict[str, PurePath]:
        """Small files that say more about the recording at `path`."""
        return {}

    @abstractmethod
    def read(self, record: JsonObject) -> Iterable[Event]:
        """The events of the next record. Any field may be missing, null or of another type: see `fields`.

        Raises UnknownRecord, or BadRecord for one that is reported as skipped.
        """

    def finish(self) -> Iterable[Event]:
        """What was held back for want of a next record. A followed file has no end, so hold back little."""
        return ()
