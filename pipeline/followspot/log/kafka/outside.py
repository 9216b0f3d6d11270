"""Events that other programs produce to Kafka. They enter the log as posted ones do, under their session's key."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence

from msgspec.structs import replace

from followspot import metrics
from followspot.events import Event, ToolCall, ToolResult
from followspot.log.intake import Intake
from followspot.log.kafka.framing import TopicRecord
from followspot.masking import Masker
from followspot.sources.posted import read_posted
from followspot.store.dead_letters import DeadLetter, note, set_aside_now
from followspot.store.redis.connection import Connection

logger = logging.getLogger(__name__)


class Outside:
    """Submits other programs' records to the intake, and stores the unusable ones as dead letters."""

    def __init__(self, intake: Intake, connection: Connection, masker: Masker | None = None) -> None:
        """The intake masks the events, and `masker` the dead letters."""
        self._intake, self._connection, self._masker = intake, connection, masker

    async def take(self, records: Sequence[TopicRecord]) -> None:
        """Returns once each event is in the log or a dead letter. Taking the same records again changes no session."""
        await self._intake.check_room()
        events, notes = await asyncio.to_thread(_read, records)
        if notes:
            if masker := self._masker:
                notes = [replace(one, reason=masker.text(one.reason), sample=masker.text(one.sample)) for one in notes]
            await self._store_dead_letters(notes)
            metrics.EVENTS_REJECTED.inc(len(notes))
        await self._intake.submit(events)

    async def report(self, topic: str, partition: int, offset: int, reason: str) -> None:
        """Tells the operator of something that was in a topic and cannot be folded."""
        await self._store_dead_letters([note(_origin(topic, partition, offset), reason)])

    async def _store_dead_letters(self, notes: list[DeadLetter]) -> None:
        await set_aside_now(self._connection, notes)
        metrics.RECORDS_SET_ASIDE.inc(len(notes))
        more = f" (and {len(notes) - 1} more)" if len(notes) > 1 else ""
        logger.warning("set aside %s: %s%s", notes[0].origin, notes[0].reason, more)


def _read(records: Sequence[TopicRecord]) -> tuple[list[Event], list[DeadLetter]]:
    events, notes = list[Event](), list[DeadLetter]()
    for record in records:
        own, rejected = read_posted(record.value)
        for number, event in enumerate(own):
            _complete(event, record, number)
        events += own
        origin = _origin(record.topic, record.partition, record.offset)
        # Beside good events a sample could show their words, which must go when their session does.
        notes += (note(origin, f"line {one.line}: {one.reason}", b"" if own else record.value) for one in rejected)
    return events, notes


def _complete(event: Event, record: TopicRecord, number: int) -> None:
    """Fills in a missing time and id, so that they are the same when the record is read again."""
    if event.time is None and record.time and 0 < record.time < time.time():
        event.time = record.time
    if event.id is None and not isinstance(event, ToolCall | ToolResult):
        place = f"{record.topic} {record.partition} {record.offset} {record.time} {number}"
        event.id = hashlib.blake2b(place.encode(), digest_size=8).hexdigest()


def _origin(topic: str, partition: int, offset: int) -> str:
    return f"topic {topic}, partition {partition}, offset {offset}"
