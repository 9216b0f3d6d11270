"""Runs followspot under load and a small budget for 20 minutes, and fails unless all stays level.

Sessions end and are replaced. Every 80 seconds some viewers arrive that never read and never leave, so followspot
has to drop them. The first third of the run is for filling the budget; the last is then compared with the second.
"""

import argparse
import asyncio
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from statistics import median
from typing import NamedTuple

import uvloop
from redis import Redis

from benchmarks.audience import FLEET_FEED, Audience, audience_of, open_feed, session_feed
from benchmarks.figures import milliseconds, percentile, print_table
from benchmarks.senders import Crowd, Senders, schedule
from benchmarks.serving import scratch_server, wait_until_folded
from benchmarks.usage import Usage, own_and_redis_usage
from followspot.store.keys import Keys
from tests.support.server import Server

_SAMPLE_EVERY = 2
_STALL_EVERY = 80
_ROWS_SHOWN = 20
_POSTS_A_SECOND = 25
_MEMORY_TOLERANCE = 1.05
_SPARE_DESCRIPTORS = 10
_FULL_POOLS = 2 * 64 + 20  # and the files of Redis itself
_LONGEST_DELAY = 0.250
_DELAY_TOLERANCE = 1.5
_SPARE_DELAY = 0.010


class Sample(NamedTuple):
    seconds: float
    own: Usage
    redis: Usage
    stalled: int
    """Stalled viewers that followspot has not dropped yet."""
    evicted: int
    """Sessions that are only in the archive."""
    delays: list[float]
    """Since the sample before."""

    @property
    def other_descriptors(self) -> int:
        """About those of followspot that do not lead to Redis. Its pools of those grow with the busiest moment."""
        return self.own.descriptors - self.redis.descriptors


class Check(NamedTuple):
    name: str
    before: str
    after: str
    passed: bool


def main() -> int:
    options = _parser().parse_args()
    with scratch_server() as server:
        samples = uvloop.run(_soak(server.start("--keep-mb", options.keep_mb), options))
    _print_course(samples)
    checks = [*_levels(samples), _keeps_up(samples), *_cost_of_stalled_viewers(samples, options.stalled)]
    rows = [[*check[:3], "passed" if check.passed else "FAILED"] for check in checks]
    print_table(["Check", "Reference", "Found", "Outcome"], rows)
    return 0 if all(check.passed for check in checks) else 1


async def _soak(server: Server, options: argparse.Namespace) -> list[Sample]:
    crowd = Crowd(options.sessions, range(options.actions // 2, options.actions * 3 // 2 + 1))
    senders, seconds = Senders(server), options.minutes * 60
    readers, batch = options.viewers - options.stalled, max(1, round(options.rate / _POSTS_A_SECOND))
    server.post(*(openings := crowd.openings()))
    async with audience_of(server) as audience, senders.connected(_POSTS_A_SECOND), asyncio.TaskGroup() as group:
        for session_id in crowd.session_ids[:readers]:
            audience.watch(session_id)
        await audience.all_seated()
        sampling = group.create_task(_sample(server, audience, seconds))
        stalling = group.create_task(_keep_stalling(server, crowd, options.stalled))
        async for due in schedule(options.rate / batch, seconds):
            seated = [crowd.next_event() for _ in range(batch)]
            senders.post(event for _, event in seated)
            for seat, event in seated:
                if seat < readers and event["type"] == "session":
                    audience.watch(event["session_id"])
                audience.expect(event, due)
        stalling.cancel()
    wait_until_folded(server, len(openings) + senders.accepted)
    return sampling.result()


async def _keep_stalling(server: Server, crowd: Crowd, viewers: int) -> None:
    """Half of them take the fleet's feed, which is busy enough to fill their connections."""
    with ExitStack() as connections:
        async for _ in schedule(1 / _STALL_EVERY):
            for number, session_id in enumerate(crowd.session_ids[:viewers]):
                feed = session_feed(session_id) if number % 2 else FLEET_FEED
                viewer = await open_feed(server, feed, sock=_narrow_connection(server.port))
                viewer.transport.pause_reading()
                connections.callback(viewer.transport.abort)


def _narrow_connection(port: int) -> socket.socket:
    """On loopback the system would otherwise take megabytes before the server had to wait."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.connect(("127.0.0.1", port))
    return connection


async def _sample(server: Server, audience: Audience, seconds: float) -> list[Sample]:
    samples, began = [], time.monotonic()
    async for due in schedule(1 / _SAMPLE_EVERY, seconds):
        own, redis = await asyncio.to_thread(own_and_redis_usage, server.popen.pid)
        viewers = await asyncio.to_thread(server.metric, "followspot_viewers")
        stalled = max(0, int(viewers) - len(audience))
        evicted = await asyncio.to_thread(_evicted, server)
        delays, audience.delays = audience.delays, []
        samples.append(Sample(due - began, own, redis, stalled, evicted, delays))
    return samples


def _evicted(server: Server) -> int:
    listed = server.get("status")["sessions"]
    with Redis(unix_socket_path=str(server.data_dir / "redis" / "socket")) as store:
        return max(0, listed - store.hlen(Keys().sessions))


def _print_course(samples: Sequence[Sample]) -> None:
    step, rows = max(1, len(samples) // _ROWS_SHOWN), []
    for start in range(0, len(samples), step):
        last, delays = (some := samples[start : start + step])[-1], _delays_in(some)
        rows.append(
            [
                f"{last.seconds / 60:.1f}",
                *(f"{usage.memory_mb:.0f} MB" for usage in (last.own, last.redis)),
                f"{last.own.descriptors}; {last.redis.descriptors}",
                last.stalled,
                f"{last.evicted:,}",
                *(milliseconds(percentile(delays, rank)) if delays else "" for rank in (50, 99)),
            ]
        )
    header = ["Minute", "followspot", "Redis", "Descriptors of each", "Stalled", "Sessions evicted", "p50", "p99"]
    print_table(header, rows)


def _levels(samples: Sequence[Sample]) -> Iterator[Check]:
    """The middle third is the reference for the last."""
    third = len(samples) // 3
    parts = samples[third : 2 * third], samples[2 * third :]
    evicted = parts[0][-1].evicted
    yield Check("Sessions evicted for the budget, before the last third", "some", f"{evicted:,}", evicted > 0)
    for name, field in (("followspot", "own"), ("Redis", "redis")):
        before, after = (median(getattr(sample, field).memory_mb for sample in part) for part in parts)
        is_level = after <= before * _MEMORY_TOLERANCE
        yield Check(f"{name}'s memory, median, middle and last third", f"{before:.0f} MB", f"{after:.0f} MB", is_level)
    # The fewest, because stalled viewers come and go.
    before, after = (min(sample.other_descriptors for sample in part) for part in parts)
    is_level = after <= before + _SPARE_DESCRIPTORS
    yield Check("followspot's descriptors less Redis's, fewest, likewise", str(before), str(after), is_level)
    most = max(sample.redis.descriptors for sample in samples)
    yield Check("Redis's descriptors, most", f"at most {_FULL_POOLS}", str(most), most <= _FULL_POOLS)


def _keeps_up(samples: Sequence[Sample]) -> Check:
    """If it does not, the cost of stalled viewers is lost in the rest."""
    found = percentile(_delays_in(samples), 99)
    return Check("POST to viewer, p99", milliseconds(_LONGEST_DELAY), milliseconds(found), found <= _LONGEST_DELAY)


def _cost_of_stalled_viewers(samples: Sequence[Sample], stalled: int) -> Iterator[Check]:
    if not stalled:
        return
    without = _delays_in([sample for sample in samples if sample.stalled < stalled / 4])
    beside = _delays_in([sample for sample in samples if sample.stalled >= stalled / 4])
    both = bool(without and beside)
    yield Check("Events timed, without and with stalled viewers", f"{len(without):,}", f"{len(beside):,}", both)
    for rank in (50, 99) if both else ():
        before, after = percentile(without, rank), percentile(beside, rank)
        is_free = after <= before * _DELAY_TOLERANCE + _SPARE_DELAY
        yield Check(f"POST to viewer, p{rank}, without and with", milliseconds(before), milliseconds(after), is_free)


def _delays_in(samples: Sequence[Sample]) -> list[float]:
    return [delay for sample in samples for delay in sample.delays]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=20, help="length of the run (20)")
    add("--sessions", type=int, default=1000, metavar="N", help="live sessions (1000)")
    add("--actions", type=int, default=30, metavar="N", help="actions in a session, on average (30)")
    add("--rate", type=int, default=500, metavar="N", help="events a second, all together (500)")
    add("--viewers", type=int, default=200, metavar="N", help="viewers, each of another session (200)")
    add("--stalled", type=int, default=20, metavar="N", help="how many of them are stalled (20)")
    add("--keep-mb", type=float, default=128, metavar="MIB", help="followspot's budget (128)")
    return parser


if __name__ == "__main__":
    sys.exit(main())
