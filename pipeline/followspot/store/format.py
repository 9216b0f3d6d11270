"""The stamp that says how a store is laid out, and which log its cursors point into."""

from followspot.errors import FollowspotError
from followspot.store.redis.connection import Connection

VERSION = 1


async def check_version(connection: Connection) -> None:
    """Stamps an empty store, and refuses a newer one without writing to it."""
    await _stamp(connection, "version", str(VERSION))
    await refuse_newer(connection)


async def refuse_newer(connection: Connection) -> None:
    found = await stamped(connection, "version")
    if found not in (None, str(VERSION)):
        raise FollowspotError(
            f"the store has format {found}, from a newer followspot; this one reads format {VERSION}. "
            "It was left untouched: upgrade followspot, or use another --data-dir or --redis"
        )


async def check_log(connection: Connection, log: str) -> None:
    """Refuses another log than the stamped one: the cursors and partitions would mean nothing in it."""
    found = await _stamp(connection, "log", log)
    if found != log:
        raise FollowspotError(
            f"the store was filled from {found}, and cannot go on from {log}. "
            "Use the same log as before, or another --data-dir or --redis"
        )


async def stamped(connection: Connection, field: str) -> str | None:
    found: bytes | None = await connection.redis.hget(connection.keys.format, field)
    return None if found is None else found.decode(errors="replace")


async def _stamp(connection: Connection, field: str, value: str) -> str | None:
    """Stamps the value unless there is one already, and returns the stamp."""
    if await stamped(connection, field) is None:
        await connection.redis.hsetnx(connection.keys.format, field, value)
    return await stamped(connection, field)
