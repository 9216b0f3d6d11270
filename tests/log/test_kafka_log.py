"""What only Kafka can do to a log."""

import asyncio
import random

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from followspot.log.kafka.framing import PART_BYTES, Kind, index_of
from followspot.store.dead_letters import newest_set_aside
from tests.log.support import numbered, opened, records


@pytest.fixture
def settings(broker, redis_server, topic):
    return {"redis": redis_server.url, "kafka": broker.url, "topic": topic, "kafka_partitions": 1}


async def reasons(follower):
    return [record.reason for record in await newest_set_aside(follower.connection, 10)]


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


async def test_redis_says_where_to_read_and_kafkas_offsets_follow(broker, settings, topic):
    async def kafka_has_committed(offset):
        found = await asyncio.to_thread(
            broker.administer, lambda admin: admin.list_consumer_group_offsets(f"{topic}-workers")
        )
        return [one.offset for one in found.values()] == [offset]

    async with opened(**settings) as follower:
        await follower.log.append(records("s", *numbered(500)))
        await follower.to_the_end()
        follower.go_to({0: "100"})
        assert await follower.to_the_end() == numbered(400, start=100)
        await until(lambda: kafka_has_committed(500))
    async with opened(**settings) as follower:
        assert await follower.to_the_end() == numbered(500)
        await follower.log.append(records("s", *numbered(500, start=500)))
    async with opened(**settings) as follower:
        follower.go_to({0: "990"})
        assert await follower.to_the_end() == numbered(10, start=990)
        await until(lambda: kafka_has_committed(1000))


async def test_a_rebalance_does_not_wait_for_unreleased_records(settings):
    settings["kafka_partitions"] = 2
    async with opened(**settings) as first, opened(folding=False, **settings) as gateway:
        for session in "abcd":
            await gateway.log.append(records(session, *[bytes(100_000)] * 50))
        await until(first.read)
        assert (set(first.log.assigned()), set(gateway.log.assigned())) == ({0, 1}, set())
        async with opened(**settings) as second:

            async def shared_out():
                return len(first.log.assigned()) == len(second.log.assigned()) == 1

            await until(shared_out)
            first.go_to({})
            assert len(await first.to_the_end()) + len(await second.to_the_end()) == 200


async def test_large_records_survive_other_producers_and_a_replay(broker, settings, topic):
    broker.create_topic(topic, 1)
    one, other = (random.Random(seed).randbytes(5 * PART_BYTES + seed) for seed in (0, 1))
    async with opened(**settings) as follower, opened(folding=False, **settings) as gateway:
        broker.produce(topic, b"its producer died here", headers=Kind.PART.headers)
        await asyncio.gather(follower.log.append(records("a", one)), gateway.log.append(records("b", other, b"small")))
        broker.produce(topic, b"and so did this one's", headers=Kind.PART.headers)
        first_time = await follower.to_the_end()
        is_whole = sorted(first_time) == sorted([one, other, b"small"])
        assert is_whole
        assert await follower.backlog() == 0
        follower.go_to({0: "4"})  # among the parts
        is_same = await follower.to_the_end() == first_time
        assert is_same
        assert await reasons(follower) == []


async def test_an_index_without_its_parts_is_set_aside(broker, settings, topic):
    async with opened(**settings) as follower:
        await follower.log.append(records("s", b"before"))
        broker.produce(topic, index_of([0]), index_of([99]), b"nonsense", headers=Kind.INDEX.headers)
        await follower.log.append(records("s", b"after"))
        assert await follower.to_the_end() == [b"before", b"after"]
        assert await reasons(follower) == [
            "not an index of a large record's parts",
            "the part of a large record at offset 99 is not in the topic",
            "the part of a large record at offset 0 is not in the topic",
        ]


async def test_offsets_that_hold_no_record_are_no_gap(broker, settings, topic):
    async with opened(**settings) as follower:
        for payload in (b"one", b"two"):
            broker.produce(topic, payload, headers=Kind.WHOLE.headers, transaction="commit")
        assert await follower.to_the_end() == [b"one", b"two"]
        assert await reasons(follower) == []

        async def marker_is_passed():
            await follower.to_the_end()
            return follower.positions == {0: "4"}

        await until(marker_is_passed)


async def test_a_gap_left_by_retention_is_reported(broker, settings, topic):
    async with opened(**settings) as follower:
        await follower.log.append(records("s", *numbered(10)))
        broker.administer(lambda admin: admin.delete_records({TopicPartition(topic, 0): RecordsToDelete(7)}))
        follower.go_to({0: "3"})
        assert await follower.to_the_end() == numbered(3, start=7)
        assert await reasons(follower) == ["Kafka removed offsets 3 to 6 before they were folded: raise retention.ms"]


async def test_a_cursor_past_the_end_is_reported_and_nothing_new_is_skipped(settings):
    async with opened(**settings) as follower:
        await follower.log.append(records("s", *numbered(3)))
        follower.go_to({0: "50"})
        assert await follower.to_the_end() == numbered(3)
        (reason,) = await reasons(follower)
        assert reason.startswith("Kafka has lost records")
