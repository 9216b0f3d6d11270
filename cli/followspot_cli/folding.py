"""What a partition needs in order to fold, in this process or in the one that relieves it."""

from collections.abc import Callable
from functools import partial

from followspot.alerts.writer import AlertWriter
from followspot.fleet.writer import FleetWriter
from followspot.partition import Partition
from followspot.store.commit import Writer
from followspot.store.connection import Connection
from followspot.store.row_writer import RowWriter
from followspot_cli.logs import set_up_logging
from followspot_cli.settings import Settings


def writers_for(settings: Settings, connection: Connection) -> list[Writer]:
    alerts = AlertWriter(connection.keys, settings.alerts, settings.notify, settings.rules)
    return [RowWriter(connection), FleetWriter(connection), alerts]


def set_up_relief(settings: Settings, redis_url: str) -> Callable[[int], Partition]:
    set_up_logging(settings)
    connection = Connection(redis_url)
    writers = writers_for(settings, connection)
    return partial(Partition, connection=connection, rules=settings.rules, writers=writers)
