"""Opens the store, the log and the archive that the settings name."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import NamedTuple

from redis.exceptions import BusyLoadingError, RedisError

from followspot.archive.sessions import Archive, open_archive
from followspot.errors import FollowspotError
from followspot.log.base import Log
from followspot.log.redis_stream import RedisStreamLog
from followspot.store.format import check_log, check_version
from followspot.store.redis.connection import Connection, explain
from followspot.store.redis.embedded import embedded_redis
from followspot.util.retry import retry
from followspot_cli.config.settings import Settings

logger = logging.getLogger(__name__)


class Backend(NamedTuple):
    """The open store, log and archive."""

    connection: Connection
    log: Log
    archive: Archive | None


@asynccontextmanager
async def open_backend(settings: Settings, folding: bool) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        archive = stack.enter_context(closing(open_archive(address))) if (address := settings.archive_address) else None
        url = settings.redis or await stack.enter_async_context(
            embedded_redis(settings.data_path, settings.cache_path, settings.fsync)
        )
        connection = await stack.enter_async_context(Connection(url))
        await _check_store(connection)
        if archive:
            await archive.in_thread(archive.refuse_newer)
        if settings.kafka:
            from followspot_cli.server.kafka import open_kafka_log

            log: Log = await stack.enter_async_context(open_kafka_log(settings, connection, folding))
        else:
            await check_log(connection, "a Redis stream")
            log = RedisStreamLog(connection)
        yield Backend(connection, log, archive)


async def _check_store(connection: Connection) -> None:
    try:
        await retry(lambda: check_version(connection), BusyLoadingError, longest=0.2, report=None)
        for warning in await connection.unsafe_settings():
            logger.warning("%s", warning)
    except RedisError as error:
        raise FollowspotError(f"{connection.address}: {explain(error)}") from None
