"""The fleet's routes and page with 1,000 live sessions among 10,000. Run it as `python -m benchmarks.fleet`."""

import argparse
import itertools
import json
import os
import statistics
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.browser.chromium import chromium
from tests.fleet.crowd import Crowd
from tests.support.server import Server
from tests.support.waiting import eventually

_WEEK = 7 * 24 * 60 * 60
_POSTS_A_SECOND = 10
_SCROLL_AND_TIME_FRAMES = """async (seconds) => {
  const list = document.querySelector(".runs"), gaps = [];
  const frame = () => new Promise(requestAnimationFrame);
  for (let last = await frame(), end = last + seconds * 1000; last < end; ) {
    list.scrollTop += 12;
    const now = await frame();
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def populate(server, crowd, sessions, live, actions):
    now, past = time.time(), sessions - live
    ended = (crowd.history(f"past-{n}", now - _WEEK * (n + 1) / past, actions) for n in range(past))
    running = (crowd.under_way(f"live-{n}", now, actions, f"live-{n - 1}" if n % 9 == 8 else None) for n in range(live))
    events = itertools.chain.from_iterable(itertools.chain(ended, running))
    while batch := [*itertools.islice(events, 5000)]:
        server.post(*batch)
        eventually(lambda: server.get("status")["backlog"] < 2000, "the worker keeps up", 300)
    eventually(lambda: server.get("status")["backlog"] == 0, "all is folded", 300)


@contextmanager
def working(server, crowd, live, actions_a_second):
    """The live sessions act in turn for as long as this lasts."""
    done, sessions = threading.Event(), itertools.cycle(f"live-{n}" for n in range(live))

    def work():
        due = time.monotonic()
        while not done.wait(max(0, (due := due + 1 / _POSTS_A_SECOND) - time.monotonic())):
            acting = itertools.islice(sessions, actions_a_second // _POSTS_A_SECOND)
            server.post(*(event for session in acting for event in crowd.action(session, time.time())))

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def milliseconds(server, path, **query):
    began = time.perf_counter()
    server.get(path, **query)
    return round((time.perf_counter() - began) * 1000)


def cpu_seconds(server):
    fields = Path(f"/proc/{server.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(server):
    return round(int(Path(f"/proc/{server.popen.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6)


def routes(server):
    return {
        "plain list, ms": milliseconds(server, "sessions"),
        "resident before anyone looks, MB": resident_mb(server),
        "first list by attention, ms": milliseconds(server, "sessions", sort="attention"),
        "resident after, MB": resident_mb(server),
        "then a filter, ms": milliseconds(server, "sessions", agent="codex", red="still"),
        "then a search, ms": milliseconds(server, "sessions", q="cargo test"),
        "red actions, ms": milliseconds(server, "red-actions"),
    }


def viewers(server, count, seconds):
    """What each of so many viewers of the page's first screen receives, and the server's CPU meanwhile."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(server.websocket("live?sort=attention&limit=40")) for _ in range(count)]
        for socket in sockets:
            socket.recv(60)
        frames, cpu_before, began = [], cpu_seconds(server), time.monotonic()
        while time.monotonic() < began + seconds:
            time.sleep(0.05)
            for socket in sockets:
                with suppress(TimeoutError):
                    frames.append(len(socket.recv(0)))
        took = time.monotonic() - began
        figures = {"server CPU, %": round(100 * (cpu_seconds(server) - cpu_before) / took)}
    if count:
        figures["frames/s each"] = round(len(frames) / count / took, 1)
        figures["kB/s each"] = round(sum(frames) / count / took / 1000, 1)
    return figures


def page_figures(server, seconds):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        began = time.perf_counter()
        page.goto(server.page_url())
        page.locator("[data-session]").first.wait_for()
        opened = time.perf_counter() - began
        gaps = page.evaluate(_SCROLL_AND_TIME_FRAMES, seconds)
        return {
            "first rows, ms": round(opened * 1000),
            "frame while scrolling, p50 ms": round(statistics.median(gaps), 1),
            "frame while scrolling, p95 ms": round(statistics.quantiles(gaps, n=20)[-1], 1),
            "elements": page.evaluate("document.querySelectorAll('*').length"),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"sessions": 10_000, "live": 1000, "actions": 20, "seconds": 8}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size, crowd = parser.parse_args(), Crowd()
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server:
        populate(server.start(), crowd, size.sessions, size.live, size.actions)
        figures = {"routes": routes(server)}
        for rate, count in ((200, 0), (200, 1), (200, 100), (1000, 1)):
            with working(server, crowd, size.live, rate):
                figures[f"{rate} actions/s, {count} viewers"] = viewers(server, count, size.seconds)
        with working(server, crowd, size.live, 200):
            figures["page at 200 actions/s"] = page_figures(server, size.seconds)
    print(json.dumps(figures | {"load average": os.getloadavg()[0]}, indent=2))


if __name__ == "__main__":
    main()
