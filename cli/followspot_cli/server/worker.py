"""Builds the worker's loop, in this process or in the subprocess that it offloads to."""

from followspot.alerts.writer import AlertWriter
from followspot.archive.restoring import Restorer
from followspot.archive.sessions import Archive, open_archive
from followspot.fleet.index.writer import FleetWriter
from followspot.log.base import Log
from followspot.log.redis_stream import RedisStreamLog
from followspot.store.redis.connection import Connection
from followspot.store.retention import Retention
from followspot.store.row_writer import RowWriter
from followspot.worker.loop import WorkerLoop
from followspot_cli.config.settings import Settings
from followspot_cli.logs import set_up_logging


def loop_for(settings: Settings, connection: Connection, log: Log, archive: Archive | None = None) -> WorkerLoop:
    alerts = AlertWriter(connection.keys, settings.alerts, settings.notify, settings.rules)
    writers = (RowWriter(connection), FleetWriter(connection), alerts)
    restorer = Restorer(archive, connection) if archive else None
    retention = Retention(connection, settings.keep, restorer.is_archived if restorer else None)
    return WorkerLoop(log, connection, settings.fold, writers, retention, restorer)


def set_up_offload(settings: Settings, redis_url: str) -> WorkerLoop:
    set_up_logging(settings)
    connection = Connection(redis_url)
    archive = open_archive(address) if (address := settings.archive_address) else None
    return loop_for(settings, connection, RedisStreamLog(connection), archive)
