"""Programs that produce events to Kafka themselves."""

import json
import re
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from followspot.log.kafka.framing import TopicRecord
from followspot.log.kafka.outside import Outside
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
