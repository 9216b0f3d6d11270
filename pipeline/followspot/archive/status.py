"""The status of the archive, as /api/v1/status, `doctor` and the page show it."""

from msgspec import Struct

from followspot.archive.database import ArchiveUnavailable
from followspot.archive.sessions import Archive, size_of_all
from followspot.store.redis.connection import Connection

_SECONDS = 2


class ArchiveStatus(Struct):
    """The archive. Its numbers are None while it cannot be read."""

    address: str
    sessions: int | None = None
    bytes: int | None = None
    trouble: str | None = None
    """Why it cannot be read or written. Live sessions are followed all the same."""


async def status_of(archive: Archive) -> ArchiveStatus:
    status = ArchiveStatus(archive.address, trouble=archive.database.damage)
    try:
        status.sessions, status.bytes = await archive.read(size_of_all, _SECONDS)
    except ArchiveUnavailable as error:
        status.trouble = str(error)
    return status


async def reported_trouble(connection: Connection) -> str | None:
    """Returns why an archiver, perhaps in another process, cannot write."""
    trouble: bytes | None = await connection.redis.get(connection.keys.archive_trouble)
    return trouble.decode() if trouble else None
