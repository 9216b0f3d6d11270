"""Puts a worker's shift together, in this process or in the one that relieves it."""

from followspot.alerts.writer import AlertWriter
from followspot.fleet.index.writer import FleetWriter
from followspot.log.base import Log
from followspot.log.redis_stream import RedisStreamLog
from followspot.store.redis.connection import Connection
from followspot.store.retention import Retention
from followspot.store.row_writer import RowWriter
from followspot.worker.loop import Shift
from followspot_cli.config.settings import Settings
from followspot_cli.logs import set_up_logging


def shift_for(settings: Settings, connection: Connection, log: Log) -> Shift:
    alerts = AlertWriter(connection.keys, settings.alerts, settings.notify, settings.rules)
    writers = (RowWriter(connection), FleetWriter(connection), alerts)
    return Shift(log, connection, settings.rules, writers, Retention(connection, settings.keep))


def set_up_relief(settings: Settings, redis_url: str) -> Shift:
    set_up_logging(settings)
    connection = Connection(redis_url)
    return shift_for(settings, connection, RedisStreamLog(connection))
