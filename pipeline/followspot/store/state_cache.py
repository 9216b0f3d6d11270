"""The cache of a partition's session states, which are fetched in batches and written back with each commit."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import msgspec

from followspot.fold.entries import Entry
from followspot.fold.state import ALWAYS_NEEDED, HEAD, SessionState
from followspot.store import codec
from followspot.store.commit import Commit, Word
from followspot.store.redis.connection import Connection, script

_ENTRY_OVERHEAD = 400

_encode = msgspec.msgpack.Encoder().encode


class _Stored(msgspec.Struct):
    """What is known of the stored form of one session's cached entries."""

    sizes: dict[str, int] = {}
    head: bytes = b""

    @property
    def size(self) -> int:
        return sum(self.sizes.values()) + len(self.sizes) * _ENTRY_OVERHEAD

    def note(self, key: str, packed: bytes) -> int:
        """Counts an entry in place of its earlier version, and returns by how much that adds to the size."""
        growth = len(packed) - self.sizes.get(key, -_ENTRY_OVERHEAD)
        self.sizes[key] = len(packed)
        if key == HEAD:
            self.head = packed
        return growth


class _Loader:
    """Reads entries, and keeps count of their size.

    It is apart from the cache because each SessionState refers to it: in a cycle, a cache that was dropped
    would stay until the collector's rare full pass.
    """

    def __init__(self, connection: Connection) -> None:
        self._redis, self._keys = connection.blocking, connection.keys
        self._load_many = self._redis.register_script(script("load_entries"))
        self.size = 0
        self.stored: dict[str, _Stored] = {}

    def load(self, session_id: str, keys: Sequence[str]) -> list[Entry | None]:
        found = self._redis.hmget(self._keys.memory(session_id), keys)
        return [one and self.decoded(session_id, key, one) for key, one in zip(keys, found, strict=True)]

    def read_many(self, wanted: Mapping[str, list[str]]) -> list[bytes | None]:
        counted = [word for keys in wanted.values() for word in (len(keys), *keys)]
        found: list[bytes | None] = self._load_many([*map(self._keys.memory, wanted)], counted)
        return found

    def decoded(self, session_id: str, key: str, stored: bytes) -> Entry:
        packed = codec.decompressed(stored)
        self.size += self.of(session_id).note(key, packed)
        return codec.decode(packed)

    def of(self, session_id: str) -> _Stored:
        return self.stored.get(session_id) or self.stored.setdefault(session_id, _Stored())


class StateCache:
    """Session states by id. It blocks, and is right only while commits succeed: after a failure, `clear` it."""

    def __init__(self, connection: Connection) -> None:
        self._keys = connection.keys
        self._loader = _Loader(connection)
        self._cached: dict[str, SessionState] = {}

    @property
    def size(self) -> int:
        """An estimate of the bytes that it holds."""
        return self._loader.size

    def of(self, session_id: str) -> SessionState:
        if session_id not in self._cached:
            self._cached[session_id] = SessionState(partial(self._loader.load, session_id))
        return self._cached[session_id]

    def has_head(self, session_id: str) -> bool:
        """Whether the session is known to be in Redis, without asking it."""
        return session_id in self._cached and self._cached[session_id].loaded.get(HEAD) is not None

    def fetch(self, wanted: Mapping[str, list[str]]) -> Collection[str]:
        """Gets these keys of these sessions in one round trip. Gives the sessions that lacked any."""
        missing = {
            session_id: keys
            for session_id, needed in wanted.items()
            if needed and (state := self.of(session_id)).load is not None and (keys := state.missing(needed))
        }
        found = iter(self._loader.read_many(missing) if missing else ())
        for session_id, keys in missing.items():
            state = self._cached[session_id]
            for key, stored in zip(keys, found, strict=False):
                state.loaded[key] = self._loader.decoded(session_id, key, stored) if stored else None
            if HEAD in keys and state.loaded[HEAD] is None:
                state.load = None  # a new session: there is nothing to look for
        return missing

    def save(self, commit: Commit, session_id: str, changed: Mapping[str, Entry | None]) -> bool:
        """Returns False if there is nothing to save. The head is among the changes even if it is as it was."""
        loader, memory = self._loader, self._keys.memory(session_id)
        stored = loader.of(session_id)
        kept: list[Word] = []
        for key, entry in changed.items():
            if entry is None:
                commit.add("HDEL", memory, key)
                continue
            packed = _encode(entry)
            if len(changed) == 1 and key == HEAD and packed == stored.head:
                return False
            loader.size += stored.note(key, packed)
            kept += key, codec.compressed(packed, entry)
        commit.add_many("HSET", memory, kept)
        return True

    def drop(self, session_id: str) -> None:
        self._cached.pop(session_id, None)
        self._loader.size -= self._loader.stored.pop(session_id, _Stored()).size

    def trim(self, size: int) -> None:
        """Cuts sessions down, each in its turn, to the entries that every event needs, until it has this size."""
        loader = self._loader
        for session_id in [*self._cached]:
            if loader.size <= size:
                return
            state = self._cached[session_id] = self._cached.pop(session_id)
            state.load = partial(loader.load, session_id)
            state.loaded = {key: state.loaded[key] for key in ALWAYS_NEEDED if key in state.loaded}
            stored = loader.of(session_id)
            loader.size -= stored.size
            stored.sizes = {key: stored.sizes[key] for key in ALWAYS_NEEDED if key in stored.sizes}
            loader.size += stored.size

    def clear(self) -> None:
        self._cached.clear()
        self._loader.stored.clear()
        self._loader.size = 0
