"""Measures how soon viewers see events under load, and during a large import. It takes about two minutes.

Senders keep their schedule, and each delay is counted from the time at which its event was due to be sent.
"""

import argparse
import asyncio
import gc
import time
from collections import deque
from collections.abc import Sequence
from math import ceil

import uvloop

from benchmarks.audience import audience_of
from benchmarks.figures import WorkNotDone, microseconds, milliseconds, percentile, print_table, verify
from benchmarks.senders import Crowd, Senders, schedule
from benchmarks.serving import finished_actions, scratch_server, wait_until_folded
from benchmarks.transcripts import Transcript, write_history
from benchmarks.usage import own_and_redis_usage
from benchmarks.workload import session_events
from tests.support.server import Server

_DELAYS = ["Events timed", "p50", "p99", "Largest"]
_LIVE_RATE = 10
_IMPORTED_ACTIONS = 500


def main() -> None:
    options = _parser().parse_args()
    if "crowd" in options.stages:
        rows = []
        for batch in options.batches:
            with scratch_server() as server:
                rows.append([batch, *uvloop.run(_crowd(server.start(), batch, options))])
        print(
            f"{options.sessions:,} live sessions at {options.rate:,} events/s for {options.seconds:g} s, "
            f"{options.viewers} viewers of sessions and {options.fleet_viewers} of the fleet. CPU is for an event.\n"
        )
        costs = ["followspot's CPU", "Redis's", "The rig's"]
        print_table(["Events a POST", "Events/s reached", "503s", *_DELAYS, *costs], rows)
    if "import" in options.stages:
        with scratch_server() as server:
            _during_import(server, options.imported)


async def _crowd(server: Server, batch: int, options: argparse.Namespace) -> list[str]:
    crowd, senders, results = Crowd(options.sessions), Senders(server), 0
    openings, posts_a_second = crowd.openings(), options.rate / batch
    # Made beforehand, and hidden from the collector, so that the rig takes little of the cores and never pauses.
    posts = deque([crowd.next_event()[1] for _ in range(batch)] for _ in range(ceil(posts_a_second * options.seconds)))
    gc.freeze()
    server.post(*openings)
    wait_until_folded(server, len(openings))
    async with audience_of(server) as audience:
        for session_id in crowd.session_ids[: options.viewers]:
            audience.watch(session_id)
        for _ in range(options.fleet_viewers):
            audience.watch_fleet()
        await audience.all_seated()
        began, cpu_before = time.monotonic(), _cpu_times(server)
        async with senders.connected(posts_a_second):
            async for due in schedule(posts_a_second, options.seconds):
                senders.post(events := posts.popleft())
                for event in events:
                    audience.expect(event, due)
                    results += event["type"] == "tool_result"
    wait_until_folded(server, len(openings) + senders.accepted)
    took, cpu_after = time.monotonic() - began, _cpu_times(server)
    verify("Actions stored with their results", finished_actions(server), results)
    costs = (microseconds((end - start) / senders.accepted) for start, end in zip(cpu_before, cpu_after, strict=True))
    return [f"{senders.accepted / took:,.0f}", str(senders.deferred), *_summary(audience.delays), *costs]


def _cpu_times(server: Server) -> list[float]:
    return [*(usage.cpu for usage in own_and_redis_usage(server.popen.pid)), time.process_time()]


def _during_import(server: Server, sessions: int) -> None:
    write_history(server.home, sessions, _IMPORTED_ACTIONS)
    began = time.monotonic()
    rows, live_actions = uvloop.run(_live_sessions(server.start(discover=True)))
    took = time.monotonic() - began
    wait_until_folded(server, int(server.metric("followspot_events_accepted_total")))
    verify("Actions stored with their results", finished_actions(server), sessions * _IMPORTED_ACTIONS + live_actions)
    print(f"Two live sessions while {sessions} × {_IMPORTED_ACTIONS} actions are imported, which took {took:.1f} s.\n")
    print_table(["To a viewer, from", *_DELAYS], rows)


async def _live_sessions(server: Server) -> tuple[list[list[str]], int]:
    """One is posted and one is written to a file, until the import is over. Also gives the number of their actions."""
    senders, posted, results = Senders(server), session_events("posted"), 0
    written = Transcript(server.home, "written").fill(1)
    async with audience_of(server) as of_posts, audience_of(server) as of_lines, senders.connected(_LIVE_RATE):
        of_posts.watch("posted")
        of_lines.watch(written.id)
        await asyncio.gather(of_posts.all_seated(), of_lines.all_seated())
        importing = asyncio.create_task(asyncio.to_thread(_wait_for_import, server))
        async for due in schedule(_LIVE_RATE):
            if importing.done():
                break
            senders.post([event := next(posted)])
            of_posts.expect(event, due)
            results += event["type"] == "tool_result"
            written.append(*written.bash("pytest"))
            of_lines.expect({"type": "tool_result", "session_id": written.id, "call_id": written.call_ids[-1]}, due)
        await importing
    rows = [["a POST", *_summary(of_posts.delays)], ["a line in a transcript", *_summary(of_lines.delays)]]
    return rows, results + len(written.call_ids)


def _wait_for_import(server: Server) -> None:
    def is_importing() -> bool:
        return server.get("status")["sources"]["importing"] > 0

    server.wait_until(is_importing, "the import has begun")
    while is_importing():
        time.sleep(0.25)


def _summary(delays: Sequence[float]) -> list[str]:
    if not delays:
        raise WorkNotDone("no event was timed: make the run longer")
    return [f"{len(delays):,}", *(milliseconds(percentile(delays, rank)) for rank in (50, 99, 100))]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.load", description=__doc__)
    add = parser.add_argument
    add("--stages", nargs="+", choices=["crowd", "import"], default=["crowd", "import"], help="default: both")
    add("--sessions", type=int, default=1000, metavar="N", help="live sessions (1000)")
    add("--rate", type=int, default=2000, metavar="N", help="events a second, all together (2000)")
    add("--batches", nargs="+", type=int, default=[1, 20], metavar="N", help="events a POST, a run for each (1 20)")
    add("--viewers", type=int, default=200, metavar="N", help="viewers, each of another session (200)")
    add("--fleet-viewers", type=int, default=5, metavar="N", help="viewers of the fleet, who are not timed (5)")
    add("--seconds", type=float, default=30, help="length of each run (30)")
    add("--imported", type=int, default=200, metavar="N", help=f"sessions of {_IMPORTED_ACTIONS} actions (200)")
    return parser


if __name__ == "__main__":
    main()
