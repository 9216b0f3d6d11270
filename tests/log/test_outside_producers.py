"""Programs that produce events to Kafka themselves."""

import asyncio
import json
import re
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from followspot.errors import FollowspotError, Unavailable
from followspot.log.kafka.cluster import Cluster, addresses_in
from followspot.log.kafka.framing import TopicRecord
from followspot.log.kafka.outside import Outside
from followspot.log.kafka.relay import relay
from followspot_cli.lifetime import in_background
from tests.log.support import numbered
from tests.support.events import call, message, ndjson, run
from tests.support.server import Server, session_path
from tests.support.waiting import eventually

LOG, EVENTS = (f"{name}-{uuid.uuid4().hex[:8]}" for name in ("log", "events"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, broker):
    flags = ["--kafka", broker.url, "--topic", LOG, "--events-topic", EVENTS, "--kafka-partitions", 3, "--redact"]
    with Server(tmp_path_factory.mktemp("home")) as own:
        yield own.start(*flags, FOLLOWSPOT_SECRET_PATTERN="hunter[0-9]")


def lines(events):
    return [json.dumps(event).encode() for event in events]


def test_the_example_in_the_manual_works(server, broker):
    manual = (Path(__file__).parents[2] / "docs" / "scaling.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    example = example.replace("127.0.0.1:9092", broker.address).replace('"agent-events"', repr(EVENTS))
    subprocess.run([sys.executable, "-c", example], check=True, timeout=60)
    assert server.settled("build-17", actions=1)["counts"]["red"] == 1


@pytest.mark.parametrize("topic", [EVENTS, LOG], ids=["events topic", "log topic"])
def test_events_from_any_partition_join_their_session_and_are_masked(server, broker, topic, session_id):
    server.post(*run(session_id, "posted"))
    for partition in range(3):
        broker.produce(topic, *lines(run(session_id, f"c{partition}", output="it is hunter2")), partition=partition)
    server.settled(session_id, actions=4)
    shown = server.get(session_path(session_id, "/actions/c1"))["raw"]["result"]
    assert shown.startswith("it is ")
    assert "hunter2" not in shown


@pytest.mark.parametrize("topic", [EVENTS, LOG], ids=["events topic", "log topic"])
def test_bad_records_are_set_aside_and_cost_their_neighbours_nothing(server, broker, topic, session_id):
    before = server.metric("followspot_records_set_aside_total")
    mixed = ndjson(*run(session_id, "c1"), call("x" * 300, "c2"))
    broker.produce(topic, b"\x00\xff plain words", None, mixed, *lines(run(session_id, "c3")), partition=1)
    server.settled(session_id, actions=2)
    too_long, words = server.get("status")["set_aside"][:2]
    assert too_long["origin"].startswith(f"topic {topic}, partition 1, offset ")
    assert re.match("line 3: .*256", too_long["reason"])
    assert (too_long["sample"], words["sample"][-11:]) == ("", "plain words")
    assert server.metric("followspot_records_set_aside_total") == before + 2
    eventually(lambda: server.get("status")["backlog"] == 0, "the cursor has passed them")


@pytest.mark.parametrize("topic", [EVENTS, LOG], ids=["events topic", "log topic"])
def test_what_is_set_aside_is_masked_with_the_added_patterns_too(server, broker, topic, session_id):
    broker.produce(topic, b"no event, but hunter2", *lines(run(session_id, "c1")), partition=1)
    server.settled(session_id, actions=1)
    assert server.get("status")["set_aside"][0]["sample"] == "no event, but ‹masked›"


def test_any_compression_is_read_and_an_aborted_transaction_is_not(server, broker, session_id):
    broker.produce(EVENTS, *lines(run(session_id, "aborted")), transaction="abort")
    kinds = ["gzip", "snappy", "lz4", "zstd"]
    for kind in kinds:
        broker.produce(EVENTS, *lines(run(session_id, kind)), compression_type=kind, transaction="commit")
    server.settled(session_id, actions=4)
    assert [row["id"] for row in server.rows(session_path(session_id, "/actions"))] == kinds


async def test_a_record_that_is_read_again_gives_the_same_events():
    class Collector(list):
        async def check_room(self):
            pass

        async def submit(self, events):
            self.append(events)

    taken, twins = Collector(), ndjson(message("s", "again"), message("s", "again"))
    for offset in (7, 7, 8):
        await Outside(taken, None).take([TopicRecord("t", 0, offset, 1_700_000_000, None, twins)])
    assert taken[0] == taken[1]
    assert len({event.id for events in taken for event in events}) == 4
    assert taken[0][0].time == 1_700_000_000


class Sink:
    """Stands where the log would. It fails with `failure` once it has taken `room` records."""

    def __init__(self, taken, room=10**9, failure=None):
        self.taken, self.room, self.failure, self.has_failed = taken, room, failure, False

    async def take(self, records):
        if len(self.taken) >= self.room:
            self.has_failed = True
            raise self.failure
        self.taken += [record.value for record in records]

    def fed_from(self, broker, topic):
        return relay(Cluster(addresses_in(broker.url)), topic, f"{topic}-relay", self)


async def until(condition):
    await asyncio.to_thread(eventually, condition, seconds=60)


def committed(broker, topic):
    offsets = broker.administer(lambda admin: admin.list_consumer_group_offsets(f"{topic}-relay"))
    return sum(one.offset for one in offsets.values())


async def test_the_relay_loses_and_reorders_nothing_over_a_bug_an_outage_and_a_rebalance(broker, topic):
    taken, values = [], numbered(1000)
    broker.create_topic(topic, 1)
    broker.produce(topic, *values)
    with pytest.raises(FollowspotError, match="a bug"):
        await Sink(taken, 100, ValueError("a bug")).fed_from(broker, topic)
    stalled = Sink(taken, 400, Unavailable("the log is down", 0))
    async with in_background(stalled.fed_from(broker, topic)):
        await until(lambda: stalled.has_failed)
    stalled = Sink(taken, 700, Unavailable("the log is down", 0))
    async with in_background(stalled.fed_from(broker, topic)):
        await until(lambda: stalled.has_failed)
        async with in_background(stalled.fed_from(broker, topic)):
            await until(lambda: members(broker, topic) == 2)
            stalled.room = 10**9
            await until(lambda: committed(broker, topic) == len(values))
    assert [*dict.fromkeys(taken)] == values


def members(broker, topic):
    (answer,) = broker.administer(lambda admin: admin.describe_consumer_groups([f"{topic}-relay"]))
    ((_, _, state, _, _, found, *_),) = answer.groups
    return len(found) if state == "Stable" else 0


async def test_the_relays_offset_passes_an_aborted_transaction(broker, topic):
    taken = []
    broker.create_topic(topic, 1)
    broker.produce(topic, b"first")
    broker.produce(topic, *numbered(5), transaction="abort")
    broker.produce(topic, b"last")
    async with in_background(Sink(taken).fed_from(broker, topic)):
        await until(lambda: committed(broker, topic) >= 7)
    assert taken == [b"first", b"last"]
