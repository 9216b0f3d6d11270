import asyncio
import time

import pytest

from followspot.errors import Unavailable
from followspot.events import Message, ToolCall
from followspot.log.intake import Intake
from followspot.log.records import OLD_AFTER, unpack
from followspot.masking import Masker
from tests.sources.following import until
from tests.support.memory_log import MemoryLog


@pytest.mark.parametrize(("outage", "is_history"), [(OLD_AFTER - 60, False), (OLD_AFTER + 60, True)])
async def test_a_batch_that_waited_through_an_outage_arrives_when_it_is_taken(monkeypatch, outage, is_history):
    """With its old time, a call whose result is in the next batch would be taken for stuck."""
    log, began = MemoryLog(), time.time()
    intake = Intake(log, max_backlog=10, masker=Masker(["hunter2", "masked"]))
    batch = intake.pack([ToolCall(session_id="s", call_id="c1", tool="bash", arguments="hunter2", time=began)])
    (packed,) = unpack(batch.records[0].payload).events
    monkeypatch.setattr(time, "time", lambda: began + outage)

    await intake.submit_packed(batch)

    (record,) = log.records
    (event,) = record.events
    assert (record.arrived, event.time, event.backfill) == (began + outage, began, is_history)
    assert event.arguments == packed.arguments, "it is masked once only"


async def test_what_there_is_no_room_for_is_refused_before_the_work_of_masking():
    class Unwilling(Masker):
        def event(self, event):
            raise AssertionError("masked in vain")

    with pytest.raises(Unavailable, match="backlog"):
        await Intake(MemoryLog(), 0, Unwilling()).submit([Message(session_id="s", role="user", text="Hello")])


async def test_a_huge_request_leaves_room_in_the_log_for_other_sessions():
    log = MemoryLog()
    intake = Intake(log, max_backlog=10_000)
    messages = [Message(session_id="huge", role="user", text="x") for _ in range(20_000)]
    huge = asyncio.create_task(intake.submit(messages))
    await until(lambda: log.records)

    await intake.submit([Message(session_id="bystander", role="user", text="x")])

    assert [event.session_id for event in log.events].index("bystander") < 5000
    folded = 0
    while log.records or not huge.done():
        folded += len(log.events)
        log.records.clear()
        await asyncio.sleep(0.001)
    await huge
    assert folded == 20_001
