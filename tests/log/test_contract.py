"""What log/base.py promises, on both logs."""

import asyncio
import random

import pytest

from followspot import limits
from followspot.log.base import START
from tests.log.support import numbered, opened, records


@pytest.fixture(params=["redis", "kafka"])
def settings(request, redis_server, topic):
    if request.param == "redis":
        return {"redis": redis_server.url}
    url = request.getfixturevalue("broker").url
    return {"redis": redis_server.url, "kafka": url, "topic": topic, "kafka_partitions": 3}


async def test_each_session_comes_back_whole_in_order_and_in_one_partition(settings):
    async def send(session):
        for start in range(0, 100, 10):
            await follower.log.append(records(session, *(session.encode() + b" " + n for n in numbered(10, start))))

    sessions = ["a", "b", "c/d", "сессия", "{e}", "f" * 256]
    async with opened(**settings) as follower:
        await asyncio.gather(*map(send, sessions))
        await follower.to_the_end()
    for session in sessions:
        prefix = session.encode() + b" "
        own = [(one.partition, data) for one in follower.stretches for data in one.payloads if data.startswith(prefix)]
        assert [payload for _, payload in own] == [prefix + number for number in numbered(100)]
        assert len({partition for partition, _ in own}) == 1


async def test_it_is_caught_up_only_at_the_end(settings):
    async with opened(**settings) as follower:
        assert await follower.to_the_end() == []
        assert set(follower.positions.values()) == {START}
        for _ in range(3):
            await asyncio.sleep(0.25)  # what the log knew of its end is old by now
            payloads = [bytes(100_000)] * 40
            await follower.log.append(records("s", *payloads))
            assert await follower.to_the_end() == payloads


async def test_a_read_gives_what_follows_any_uncommitted_position(settings):
    async with opened(**settings) as follower:
        await follower.log.append(records("s", *numbered(5)))
        await follower.to_the_end(commit=False)
        middle = dict(follower.positions)
        await follower.log.append(records("s", *numbered(5, start=5)))
        assert await follower.to_the_end(commit=False) == numbered(5, start=5)
        follower.go_to({})
        assert await follower.to_the_end(commit=False) == numbered(10)
        follower.go_to(middle)
        assert await follower.to_the_end(commit=False) == numbered(5, start=5)


async def test_the_next_reader_goes_on_from_the_cursor_and_the_backlog_counts_the_rest(settings):
    async with opened(**settings) as first:
        await first.log.append(records("s", *numbered(5)))
        assert await first.backlog() == 5
        await first.to_the_end()
        assert await first.backlog() == 0
        committed = dict(first.positions)
        await first.log.append(records("s", *numbered(3, start=5)))
        await first.to_the_end(commit=False)
        assert await first.backlog() == 3
    async with opened(**settings) as second:
        second.go_to(committed)
        assert await second.to_the_end() == numbered(3, start=5)
        assert await second.backlog() == 0


async def test_the_largest_event_keeps_its_place_among_small_ones(settings):
    largest = random.Random(1).randbytes(limits.EVENT_BYTES + 1024)
    async with opened(**settings) as follower:
        await follower.log.append(records("s", b"before", largest, b"", b"after"))
        is_same = await follower.to_the_end() == [b"before", largest, b"", b"after"]
        assert is_same
        assert await follower.backlog() == 0


async def test_a_record_ends_the_wait(settings):
    async with opened(**settings) as follower:
        await follower.to_the_end()
        reading = asyncio.create_task(follower.read(wait=600))
        await follower.log.append(records("s", b"news"))
        await asyncio.wait_for(reading, 60)
        assert follower.payloads == [b"news"]
