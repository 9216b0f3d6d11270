"""One atomic, fenced write: all that a batch changed, together with the partition's cursor."""

import secrets
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import msgspec

from followspot.fold.session import Changes
from followspot.fold.state import SessionState
from followspot.store.redis.connection import Connection, script

Word = str | bytes | int | float
"""Numbers pass through Lua, as doubles. So an int must be below 2^53, and a float may be spelt in another way."""
Item = TypeVar("Item")

_CHUNK = 3000  # Lua cannot unpack many more than twice this
_STRING_HEADER = struct.Struct("!BI")


class Fenced(Exception):
    """The cursor is not the one that was read: another worker has committed, or Redis has gone back."""


class Cursor(NamedTuple):
    """How far a partition has been folded. The token is new with every commit."""

    token: str = ""
    position: str = ""

    @classmethod
    def parse(cls, stored: bytes | None) -> Self:
        return cls(*stored.decode().split(" ", 1)) if stored else cls()

    def __str__(self) -> str:
        return f"{self.token} {self.position}" if self.token else ""


class Commit:
    """Collects commands. Nothing reaches Redis until a Committer applies it."""

    def __init__(self, partition: int, time: float, *, is_move: bool = False) -> None:
        self.partition = partition
        self.is_move = is_move
        """Its session only moves between Redis and the archive, so totals over all sessions stay as they are."""
        self.time = time
        """When the last of the batch's records arrived."""
        self.changed_sessions: set[str] = set()
        """Their viewers are woken."""
        self.live_usd = 0.0
        """What the batch's replies cost, for the metrics."""
        self._commands: list[Sequence[Word]] = []
        self._gathered: dict[tuple[str, str], list[Word]] = {}
        self._collected: dict[Callable[[Commit, list[Any]], None], list[Any]] = {}

    def add(self, *command: Word) -> None:
        """Any Redis command of up to a few thousand words, or TOUCH (see commit.lua). They run in order."""
        self._commands.append(command)

    def add_many(self, command: str, key: str, words: list[Word]) -> None:
        """A command that takes any number of members or pairs, none too."""
        for start in range(0, len(words), _CHUNK):
            self.add(command, key, *words[start : start + _CHUNK])

    def gather(self, command: str, key: str, *words: Word) -> None:
        """Like `add_many`, but merged with others of its kind and run after the rest. For keys that sessions share."""
        self._gathered.setdefault((command, key), []).extend(words)

    def collect(self, write: Callable[["Commit", list[Item]], None], items: Iterable[Item]) -> None:
        """Keeps items for `write`, which is called once, at the end, with those of all sessions."""
        self._collected.setdefault(write, []).extend(items)

    def packed(self) -> bytes:
        """The commands as MessagePack. Both ends handle that much faster than thousands of arguments."""
        while self._gathered:
            command, key = next(iter(self._gathered))
            self.add_many(command, key, self._gathered.pop((command, key)))
        while self._collected:
            write, items = self._collected.popitem()
            write(self, items)
        return msgspec.msgpack.encode(
            [[_as_string(word) if type(word) is bytes else word for word in command] for command in self._commands]
        )


def _as_string(word: bytes) -> msgspec.Raw:
    """Redis's decoder knows no binary type, but takes any bytes for a string."""
    return msgspec.Raw(_STRING_HEADER.pack(0xDB, len(word)) + word)


class Writer(Protocol):
    """Keeps something in Redis in step with the sessions. It runs in the worker's thread."""

    def write(self, commit: Commit, session_id: str, changes: Changes) -> None:
        """Adds the commands that store the changes. It is called at most once a commit for each session."""

    def forget(self, commit: Commit, session_id: str, state: SessionState) -> None:
        """Adds the commands that delete the session. The commit holds nothing else, so it may read Redis."""


class Committer:
    """Applies a partition's commits through `commit.lua`, and keeps its cursor.

    Each method may raise Fenced. After a Redis error the commit may or may not have happened.
    """

    def __init__(self, connection: Connection, partition: int) -> None:
        self._connection, self._partition = connection, partition
        self.cursor = Cursor.parse(connection.blocking.hget(connection.keys.cursors, partition))
        self._held: tuple[Cursor, bytes] | None = None

    @property
    def is_holding(self) -> bool:
        return self._held is not None

    @property
    def position(self) -> str:
        """Where the cursor will be once the held commit is applied."""
        return (self._held[0] if self._held else self.cursor).position

    def apply(self, commit: Commit, position: str | None = None) -> None:
        self.hold(commit, position)
        self.flush()

    def hold(self, commit: Commit, position: str | None = None) -> None:
        """Keeps a commit for `flush` or `flushing`. One that is held already is applied first."""
        self.flush()
        if commit.changed_sessions:
            commit.add("PUBLISH", self._connection.keys.wake, msgspec.json.encode(commit.changed_sessions))
        self._held = Cursor(secrets.token_hex(8), self.position if position is None else position), commit.packed()

    def flush(self) -> None:
        with self.flushing():
            pass

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Redis applies the held commit, if there is one, while the block runs.

        It stays held until Redis has confirmed it, so that no later commit can pass over it.
        """
        if self._held is None:
            yield
            return
        (cursor, commands), keys = self._held, self._connection.keys
        arguments = keys.cursors, keys.revision, self._partition, str(self.cursor), str(cursor), commands
        with self._connection.sent("EVAL", script("commit"), 2, *arguments) as read_reply:
            try:
                yield
            finally:
                if not read_reply():
                    raise Fenced
                self.cursor, self._held = cursor, None
