"""The base class of the adapters, which turn one format's records into events. `registry` lists them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, ClassVar, Protocol, TypedDict

from followspot.adapters.database import Schema
from followspot.events import Event
from followspot.util.jsontext import JsonObject

HookReader = Callable[[JsonObject], Event | None]
"""Returns the event in a hook's payload, or None if it tells nothing new. Raises BadRecord."""

_RESUMABLE_ID = re.compile(r"\w[\w.:-]*", re.ASCII)  # it must not pass for an option


class Stamp(TypedDict):
    """The session and time that an adapter gives to the events of the current record."""

    session_id: str
    time: float | None


class UnknownRecord(Exception):
    """A record of a type that the adapter has never heard of. It is counted, and is no fault of the input."""


class Neighbours(Protocol):
    """Read-only access to other recordings and indexes, for what a recording leaves to them. `sources` provides it."""

    def text(self, path: PurePath) -> str:
        """Returns the opening of a small file as it is now. A file that cannot be read is empty."""

    def records(self, path: PurePath, containing: str) -> Iterator[JsonObject]:
        """Yields those lines of a JSONL file that contain the text. A file that cannot be read has none."""

    def values(self, path: PurePath, *fields: str) -> Iterator[tuple[Any, ...]]:
        """Yields these top-level fields of each line of a JSONL file. It is much quicker than `records`."""

    def opening_alike(self, path: PurePath, field: str) -> list[PurePath]:
        """Returns the file and those beside it whose first `field` has the same value, least recently changed first."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What is known of a recording besides its records."""

    session_id: str
    """For formats that name no session. It is the same whenever the same file is read."""
    path: PurePath | None = None
    """None for a pipe."""
    sidecars: Mapping[str, str] = field(default_factory=dict)
    """The texts of those files of `Adapter.sidecars` that exist, under the same keys."""
    neighbours: Neighbours | None = None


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
    schemas: ClassVar[tuple[Schema, ...]] = ()
    """The layouts of the agent's SQLite database, newest first. Each turns rows into this adapter's records."""
    hook: ClassVar[HookReader | None] = None
    """Reads what the agent posts to `/api/v1/hooks/NAME`. One adapter of an agent names it."""
    resume: ClassVar[tuple[str, ...]] = ()
    """The command that reopens a session, less the session's id: ("claude", "--resume")."""
    resembles: ClassVar[str | None] = None
    """The agent whose adapters would also claim this one's records. This one is asked first."""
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

    def resume_command(self, session_id: str) -> list[str]:
        """Returns `SessionInfo.resume` for a session that is no subagent. Empty if the id is not the agent's own."""
        is_agents_own = session_id != self.origin.session_id and _RESUMABLE_ID.fullmatch(session_id)
        return [*self.resume, session_id] if self.resume and is_agents_own else []

    @abstractmethod
    def read(self, record: JsonObject) -> Iterable[Event]:
        """The events of the next record. Any field may be missing, null or of another type: see `fields`.

        Raises UnknownRecord, or BadRecord for one that is reported as skipped.
        """

    def may_hold_calls(self, record: JsonObject) -> bool:
        """Whether calls in the record just read should have given events. False for a copy or a draft. See `unread`."""
        return True

    def finish(self) -> Iterable[Event]:
        """What was held back for want of a next record. A followed file has no end, so hold back little."""
        return ()
