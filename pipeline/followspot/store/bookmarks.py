"""The position reached in each followed file. It is kept in Redis, so it is lost or restored with the state."""

from collections.abc import Mapping

from followspot.store.redis.connection import Connection, as_unavailable

_ANY_FILE_NAME = "surrogateescape"


class StoredBookmarks:
    """Opaque bookmarks by file name."""

    def __init__(self, connection: Connection) -> None:
        self._redis, self._key = connection.redis, connection.keys.bookmarks

    async def load(self) -> dict[str, bytes]:
        with as_unavailable():
            stored = await self._redis.hgetall(self._key)
        return {name.decode(errors=_ANY_FILE_NAME): bookmark for name, bookmark in stored.items()}

    async def save(self, changed: Mapping[str, bytes | None]) -> None:
        fields = {name.encode(errors=_ANY_FILE_NAME): bookmark for name, bookmark in changed.items()}
        with as_unavailable():
            if kept := {name: bookmark for name, bookmark in fields.items() if bookmark is not None}:
                await self._redis.hset(self._key, mapping=kept)
            if gone := fields.keys() - kept.keys():
                await self._redis.hdel(self._key, *gone)
