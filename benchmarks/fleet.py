"""The fleet's routes and page with 1,000 live sessions among 10,000. Run it as `python -m benchmarks.fleet`."""

import argparse
import itertools
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

from benchmarks.figures import milliseconds, percentile, print_table, verify
from benchmarks.serving import scratch_server
from benchmarks.usage import own_and_redis_usage
from tests.browser.chromium import chromium
from tests.fleet.crowd import Crowd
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
    verify("Sessions", server.get("status")["sessions"], sessions)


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


def timed(server, path, **query):
    began = time.perf_counter()
    server.get(path, **query)
    return milliseconds(time.perf_counter() - began)


def own_usage(server):
    return own_and_redis_usage(server.popen.pid)[0]


def routes(server):
    return [
        ("The plain list", timed(server, "sessions")),
        ("Memory before anyone looks", f"{own_usage(server).memory_mb:.0f} MB"),
        ("The first list by attention, which loads all rows", timed(server, "sessions", sort="attention")),
        ("Memory after", f"{own_usage(server).memory_mb:.0f} MB"),
        ("Then a filter", timed(server, "sessions", agent="codex", red="still")),
        ("Then a search", timed(server, "sessions", q="cargo test")),
        ("Red actions", timed(server, "red-actions")),
    ]


def viewers(server, count, seconds):
    """What each of so many viewers of the page's first screen receives, and the server's CPU meanwhile."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(server.websocket("live?sort=attention&limit=40")) for _ in range(count)]
        for socket in sockets:
            socket.recv(60)
        frames, cpu_before, began = [], own_usage(server).cpu, time.monotonic()
        while time.monotonic() < began + seconds:
            time.sleep(0.05)
            for socket in sockets:
                with suppress(TimeoutError):
                    frames.append(len(socket.recv(0)))
        took = time.monotonic() - began
        cpu = (own_usage(server).cpu - cpu_before) / took
    viewer_seconds = max(count, 1) * took
    return f"{cpu:.0%}", f"{len(frames) / viewer_seconds:.1f}", f"{sum(frames) / viewer_seconds / 1000:.1f}"


def page_figures(server, seconds):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        began = time.perf_counter()
        page.goto(server.page_url())
        page.locator("[data-session]").first.wait_for()
        opened = time.perf_counter() - began
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        gaps = page.evaluate(_SCROLL_AND_TIME_FRAMES, seconds)
        used = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
        return [
            ("To the first rows", milliseconds(opened)),
            *((f"A frame while scrolling, p{rank}", milliseconds(percentile(gaps, rank) / 1000)) for rank in (50, 95)),
            ("CPU of the page's thread a frame", milliseconds(used["TaskDuration"] / len(gaps))),
            ("Elements", page.evaluate("document.querySelectorAll('*').length")),
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"sessions": 10_000, "live": 1000, "actions": 20, "seconds": 8}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size, crowd = parser.parse_args(), Crowd()
    with scratch_server() as server:
        populate(server.start(), crowd, size.sessions, size.live, size.actions)
        print_table(["Routes", "Figure"], routes(server))
        rows = []
        for rate, count in ((200, 0), (200, 1), (200, 100), (1000, 1)):
            with working(server, crowd, size.live, rate):
                rows.append((rate, count, *viewers(server, count, size.seconds)))
        print_table(["Actions/s offered", "Viewers", "CPU without Redis", "Frames/s each", "kB/s each, unpacked"], rows)
        with working(server, crowd, size.live, 200):
            print_table(["The page at 200 actions/s", "Figure"], page_figures(server, size.seconds))


if __name__ == "__main__":
    main()
