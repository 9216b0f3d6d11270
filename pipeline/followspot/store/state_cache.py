"""The cache of a partition's session states, which are fetched in batches and written back with each commit."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from followspot.fold.entries import Entry
from followspot.fold.state import HEAD, SessionState
from followspot.store import codec
from followspot.store.commit import Commit, Word
from followspot.store.redis.connection import Connection, script

_ENTRY_OVERHEAD = 400


class _Loader:
    """Reads entries, and keeps count of their size.

    It is apart from the cache because each SessionState refers to it: in a cycle, a cache that was dropped
    would stay until the collector's rare full pass.
    """

    def __init__(self, connection: Connection) -> None:
        self._redis, self._keys = connection.blocking, connection.keys
        self._load_many = self._redis.register_script(script("load_entries"))
        self.size = 0
        self._sizes: dict[tuple[str, str], int] = {}

    def load(self, session_id: str, keys: Sequence[str]) -> list[Entry | None]:
        return self._decoded({session_id: keys}, self._redis.hmget(self._keys.memory(session_id), keys))

    def load_many(self, wanted: Mapping[str, list[str]]) -> list[Entry | None]:
        counted = [word for keys in wanted.values() for word in (len(keys), *keys)]
        return self._decoded(wanted, self._load_many([*map(self._keys.memory, wanted)], counted))

    def count(self, session_id: str, key: str, stored: bytes) -> None:
        """Counts an entry in place of its earlier version."""
        size = codec.unpacked_size(stored) + _ENTRY_OVERHEAD
        self.size += size - self._sizes.get((session_id, key), 0)
        self._sizes[session_id, key] = size

    def reset(self) -> None:
        self.size = 0
        self._sizes.clear()

    def _decoded(self, wanted: Mapping[str, Sequence[str]], stored: list[bytes | None]) -> list[Entry | None]:
        names = ((session_id, key) for session_id, keys in wanted.items() for key in keys)
        for name, one in zip(names, stored, strict=True):
            if one:
                self.count(*name, one)
        return [codec.decode(one) if one else None for one in stored]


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
        found = iter(self._loader.load_many(missing) if missing else ())
        for session_id, keys in missing.items():
            state = self._cached[session_id]
            state.loaded.update(zip(keys, found, strict=False))
            if HEAD in keys and state.loaded[HEAD] is None:
                state.load = None  # a new session: there is nothing to look for
        return missing

    def save(self, commit: Commit, session_id: str, changed: Mapping[str, Entry | None]) -> None:
        kept: list[Word] = []
        for key, entry in changed.items():
            if entry is not None:
                stored = codec.encode(entry)
                kept += key, stored
                self._loader.count(session_id, key, stored)
        commit.add_many("HSET", self._keys.memory(session_id), kept)
        commit.add_many("HDEL", self._keys.memory(session_id), [key for key, entry in changed.items() if entry is None])

    def drop(self, session_id: str) -> None:
        self._cached.pop(session_id, None)

    def clear(self) -> None:
        self._cached.clear()
        self._loader.reset()
