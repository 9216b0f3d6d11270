"""Drives a partition by hand, with times of the test's choosing."""

import msgspec

from followspot.events import Event
from followspot.fold.settings import FoldSettings
from followspot.log.base import Segment
from followspot.log.records import Record, pack
from followspot.store.row_writer import RowWriter
from followspot.worker.partition import Partition


class Fragile:
    """A writer with a bug, which the call "poison" meets."""

    def write(self, commit, session_id, changes):
        if any(row.id == "poison" for row in changes.feed):
            raise ZeroDivisionError

    def forget(self, commit, session_id, state):
        pass


def partition_of(connection, *more_writers, number=0):
    return Partition(number, connection, FoldSettings(), [RowWriter(connection), *more_writers])


def payloads(events, arrived):
    """A record for each event."""
    typed = [msgspec.convert({"time": arrived} | event, Event) for event in events]
    return [packed.payload for event in typed for packed in pack(Record(event.session_id, arrived, [event]))]


def commit(partition, events, arrived=1000.0, end="end", now=None):
    """With `now`, the log has nothing more."""
    partition.fold(Segment(partition.number, payloads(events, arrived), end, now is not None), now or 0)
