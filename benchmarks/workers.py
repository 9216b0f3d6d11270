"""Workers on Kafka: events a second for one and for two, what an event costs, and the pause when a worker goes."""

import argparse
import asyncio
import signal
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from benchmarks.figures import milliseconds, percentile, print_table, verify
from benchmarks.usage import usage_of
from benchmarks.workload import Event, session_events
from followspot.log.intake import Intake
from followspot.sources.posted import read_posted
from followspot_cli.config.settings import Settings
from followspot_cli.server.backend import open_backend
from tests.support.events import call, ndjson
from tests.support.kafka import Broker
from tests.support.processes import Process, RedisServer
from tests.support.server import Server
from tests.support.waiting import eventually

PARTITIONS = Settings().kafka_partitions
_TIMEOUT = 600


class Installation(ExitStack):
    """A new Redis, a new topic and a gateway."""

    def __init__(self, broker: Broker) -> None:
        super().__init__()
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.redis = self.enter_context(RedisServer(self._folder)).start()
        self.settings = Settings(archive="none", redis=self.redis.url, kafka=broker.url, topic=uuid.uuid4().hex)
        self._flags = ["--redis", self.redis.url, "--kafka", broker.url, "--topic", self.settings.topic]
        self._flags += ["--max-backlog", str(10**9)]
        self.gateway = self.enter_context(Server(self._folder, "gateway")).start(*self._flags)
        self.workers: list[Server] = []

    def add_workers(self, count: int) -> None:
        for _ in range(count):
            self.workers.append(self.enter_context(Server(self._folder, "worker")).start(*self._flags, wait=False))
        share = PARTITIONS / len(self.workers)
        eventually(lambda: all(one.metric("followspot_partitions_assigned") == share for one in self.workers), "shares")

    def folded(self) -> float:
        return sum(worker.metric("followspot_events_folded_total") for worker in self.workers)

    def wait_until_folded(self) -> None:
        eventually(lambda: self.gateway.get("status")["backlog"] == 0, "the backlog is empty", _TIMEOUT)


def rounds(sessions: int, events: int, in_a_record: int) -> Iterator[list[Event]]:
    """In each round every session has its next events, so that none is in a worker's cache by luck."""
    work = [session_events(f"s{number}") for number in range(sessions)]
    for _ in range(events // sessions // in_a_record):
        yield [event for own in work for event in islice(own, in_a_record)]


async def fill(settings: Settings, batches: Iterator[list[Event]]) -> None:
    async with open_backend(settings, folding=False) as backend:
        intake = Intake(backend.log, max_backlog=10**9)
        for batch in batches:
            await intake.submit(read_posted(ndjson(*batch))[0])


def cpu_of(*processes: Process) -> float:
    return sum(usage_of(process.popen.pid).cpu for process in processes)


def drain(broker: Broker, workers: int, sessions: int, events: int, in_a_record: int) -> list[str]:
    """Workers meet a backlog. It is timed from when each has its share until a fifth is left."""
    with Installation(broker) as own:
        asyncio.run(fill(own.settings, rounds(sessions, events, in_a_record)))
        own.add_workers(workers)
        samples = []
        while not samples or samples[-1][0] < 0.8 * events:
            time.sleep(0.25)
            samples.append((own.folded(), time.monotonic(), cpu_of(*own.workers), cpu_of(own.redis), cpu_of(broker)))
        done, seconds, *cpu = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
        memory = usage_of(own.workers[0].popen.pid).memory_mb
        own.wait_until_folded()
        sent = sum(event["type"] == "tool_call" for batch in rounds(sessions, events, in_a_record) for event in batch)
        verify("actions", sum(row["counts"]["actions"] for row in own.gateway.rows("sessions")), sent)
        stored = own.redis.client.info("memory")["used_memory"]
    costs = [f"{1e6 * one / done:.0f}" for one in cpu]
    shape = [f"{workers}", f"{sessions:,}", f"{in_a_record}"]
    return [*shape, f"{done / seconds:,.0f}", *costs, f"{memory:.0f} MB", f"{stored / events:,.0f} B"]


def live(broker: Broker, rate: int, seconds: int) -> list[str]:
    """One event a request, at a steady rate. Every tenth is timed from the request to a viewer's frame."""
    with Installation(broker) as own, own.gateway.follow("watched") as viewer:
        own.add_workers(1)
        parts = (own.gateway, own.workers[0], own.redis, broker)
        events = (event for batch in rounds(100, rate * seconds, 1) for event in batch)
        own.gateway.post(call("watched", "first"))
        viewer.until_status("first", "pending")
        before, began, delays = [cpu_of(part) for part in parts], time.monotonic(), []
        for number, event in enumerate(events):
            time.sleep(max(0, began + number / rate - time.monotonic()))
            if number % 10:
                own.gateway.post(event)
            else:
                posted = time.monotonic()
                own.gateway.post(call("watched", f"c{number}"))
                viewer.until_status(f"c{number}", "pending")
                delays.append(time.monotonic() - posted)
        reached = rate * seconds / (time.monotonic() - began)
        own.wait_until_folded()
        verify("events folded", own.folded(), rate * seconds + 1)
        costs = [f"{1e6 * (cpu_of(part) - cpu) / rate / seconds:.0f}" for part, cpu in zip(parts, before, strict=True)]
        memory = usage_of(own.gateway.popen.pid).memory_mb
    return [
        f"{reached:.0f}",
        *(milliseconds(percentile(delays, rank)) for rank in (50, 99)),
        *costs,
        f"{memory:.0f} MB",
    ]


def pauses(broker: Broker, ending: signal.Signals, runs: int) -> list[str]:
    """From the signal until events that were posted just after it, to every partition, are all committed."""
    taken = []
    with Installation(broker) as own:
        own.add_workers(1)
        for run in range(runs):
            own.add_workers(1)
            leaving, began = own.workers.pop(0), time.monotonic()
            leaving.stop(ending)
            own.gateway.post(*(call(f"s{number}", f"c{run}") for number in range(20 * PARTITIONS)))
            own.wait_until_folded()
            taken.append(time.monotonic() - began)
    return [ending.name, f"{runs}", f"{statistics.median(taken):.1f} s", f"{max(taken):.1f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="in each backlog; a multiple of 50,000")
    parser.add_argument("--runs", type=int, default=5, help="of each way for a worker to go")
    options = parser.parse_args()
    costs = ["Worker µs", "Redis µs", "Broker µs"]
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)).start() as broker:
        shapes = [(workers, *shape) for shape in ((10_000, 1), (1000, 50)) for workers in (1, 2)]
        print_table(
            ["Workers", "Sessions", "Events a record", "Events/s", *costs, "A worker's memory", "Stored an event"],
            [drain(broker, workers, sessions, options.events, size) for workers, sessions, size in shapes],
        )
        print_table(["Requests/s", "p50", "p99", "Gateway µs", *costs, "Gateway's memory"], [live(broker, 200, 20)])
        endings = (signal.SIGKILL, signal.SIGTERM)
        print_table(
            ["Signal", "Runs", "Median pause", "Longest"], [pauses(broker, one, options.runs) for one in endings]
        )


if __name__ == "__main__":
    main()
