"""Measures what an event costs as sessions get longer, more numerous or heavier. It takes about a minute.

Each case fills a new followspot. Then one of its sessions goes on, an event at a time, each awaited at a viewer.
"""

import argparse
import asyncio
import statistics
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import uvloop

from benchmarks.audience import audience_of
from benchmarks.figures import microseconds, milliseconds, print_table, verify
from benchmarks.senders import Senders, ndjson
from benchmarks.serving import finished_actions, scratch_server, wait_until_folded
from benchmarks.usage import own_and_redis_usage
from benchmarks.workload import Event, next_actions, session_events
from tests.support.server import Server

_SHORT = 100
_EVENTS_A_POST = 500
_PROBED = "probed"
_PAUSE = 0.015  # longer than the least time between two frames


class Case(NamedTuple):
    sessions: int
    probed_actions: int = _SHORT
    body_scale: int = 1

    def __str__(self) -> str:
        long = f", one of {self.probed_actions:,}" if self.probed_actions != _SHORT else ""
        heavy = f", bodies × {self.body_scale}" if self.body_scale != 1 else ""
        return f"{self.sessions:,} sessions of {_SHORT} actions{long}{heavy}"


def main() -> None:
    options = _parser().parse_args()
    usual = Case(options.sessions)
    cases = [usual, usual._replace(probed_actions=options.long), Case(10 * usual.sessions)]
    cases.append(usual._replace(body_scale=10))
    columns = []
    for case in cases:
        with scratch_server() as server:
            columns.append(_measure(server.start(), case, options.probes))
    rows = [[measure, *(column[measure] for column in columns)] for measure in columns[0]]
    print_table(["Measure", *map(str, cases)], rows)


def _measure(server: Server, case: Case, probes: int) -> dict[str, str]:
    probed = session_events(_PROBED, body_scale=case.body_scale)
    others = (session_events(f"other-{n}", _SHORT, case.body_scale) for n in range(case.sessions - 1))
    empty_bytes, (own_empty, redis_empty) = _redis_bytes(server), own_and_redis_usage(server.popen.pid)
    events, sent_bytes = _fill(server, chain(*others, next_actions(probed, case.probed_actions)))
    full_bytes, (own_full, redis_full) = _redis_bytes(server), own_and_redis_usage(server.popen.pid)
    delays, frame_bytes = uvloop.run(_probe(server, next_actions(probed, probes)))
    own, redis = own_and_redis_usage(server.popen.pid)
    actions = (case.sessions - 1) * _SHORT + case.probed_actions + probes
    verify("Actions stored with their results", finished_actions(server), actions)
    filling_cpu = own_full.cpu + redis_full.cpu - own_empty.cpu - redis_empty.cpu
    return {
        "An event, as posted": f"{sent_bytes / events:,.0f} B",
        "One at a time: POST to viewer, p50": milliseconds(statistics.median(delays)),
        "One at a time: followspot's CPU": microseconds((own.cpu - own_full.cpu) / len(delays)),
        "One at a time: Redis's CPU": microseconds((redis.cpu - redis_full.cpu) / len(delays)),
        "One at a time: bytes to the viewer": f"{frame_bytes / len(delays):,.0f} B",
        "In bulk: CPU of both for an event": microseconds(filling_cpu / events),
        "Redis's data for an event": f"{(full_bytes - empty_bytes) / events:,.0f} B",
        "Redis's memory in all": f"{redis.memory_mb:,.0f} MB",
        "followspot's memory in all": f"{own.memory_mb:,.0f} MB",
    }


def _fill(server: Server, events: Iterator[Event]) -> tuple[int, int]:
    """Gives the number of events and of bytes. It keeps only a few posts ahead, so that no backlog takes memory."""
    sent = size = 0
    while some := list(islice(events, _EVENTS_A_POST)):
        server.http.post("/api/v1/events", content=(body := ndjson(some))).raise_for_status()
        sent, size = sent + len(some), size + len(body)
        if sent % (10 * _EVENTS_A_POST) == 0:
            wait_until_folded(server, sent)
    wait_until_folded(server, sent)
    return sent, size


async def _probe(server: Server, events: Iterator[Event]) -> tuple[list[float], int]:
    """Gives the delays, and the bytes that the viewer got after its snapshot."""
    senders = Senders(server)
    async with audience_of(server) as audience, senders.connected(1):
        audience.watch(_PROBED)
        await audience.caught_up.wait()
        snapshot_bytes = audience.bytes_received
        for event in events:
            await asyncio.sleep(_PAUSE)
            audience.caught_up.clear()
            audience.expect(event, time.monotonic())
            senders.post([event])
            await asyncio.wait_for(audience.caught_up.wait(), 30)
    return audience.delays, audience.bytes_received - snapshot_bytes


def _redis_bytes(server: Server) -> int:
    return server.get("status")["redis_bytes"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.growth", description=__doc__)
    add = parser.add_argument
    add("--sessions", type=int, default=100, metavar="N", help="the usual number of sessions (100)")
    add("--long", type=int, default=50_000, metavar="N", help="actions in the long session (50000)")
    add("--probes", type=int, default=200, metavar="N", help="actions that are sent an event at a time (200)")
    return parser


if __name__ == "__main__":
    main()
