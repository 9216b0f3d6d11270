"""The stamp that says how a store is laid out, and which log its cursors point into."""

from followspot.errors import FollowspotError
from followspot.store.connection import Connection

VERSION = 1


async def check_version(connection: Connection) -> None:
    """Stamps an empty store, and refuses a newer one without writing to it."""
    found = await _stamp(connection, "version", str(VERSION))
    if found != str(VERSION):
        raise FollowspotError(
            f"the store has format {found}, from a newer followspot; this one reads format {VERSION}. "
            "It was left untouched: upgrade followspot, or use another --data-dir or --redis"
        )


async def check_log(connection: Connection, log: str) -> None:
    """Cursors mean nothing in another log, and with other partitions a session would have two homes."""
    found = await _stamp(connection, "log", log)
    if found != log:
        raise FollowspotError(
            f"the store was filled from {found}, and cannot go on from {log}. "
            "Use the same log as before, or another --data-dir or --redis"
        )


async def _stamp(connection: Connection, field: str, value: str) -> str:
    redis, key = connection.redis, connection.keys.format
    if not await redis.hexists(key, field):
        await redis.hsetnx(key, field, value)
    found: bytes = await redis.hget(key, field)
    return found.decode(errors="replace")
