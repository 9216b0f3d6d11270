"""Measures the session page in Chromium: opening, following, a flood, scrolling and huge bodies. About two minutes.

Each opening is in a new tab with an empty cache, and lasts until the newest action's output is on the screen.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

from benchmarks.figures import milliseconds, percentile, print_table
from benchmarks.serving import scratch_server
from benchmarks.workload import Event, next_actions, session_events
from tests.browser.chromium import chromium
from tests.browser.session_page import address, element_count
from tests.support.events import run, use
from tests.support.server import Server

_OPENINGS = 5
_SPARSE_ACTIONS = 30
_FLOOD_RATE, _FLOOD_SECONDS, _FLOOD_POSTS_A_SECOND = 200, 5, 50
_EVENTS_A_POST = 2000

_NOTE_TASKS = """
  window.longestTask = 0;
  new PerformanceObserver((list) => {
    for (const task of list.getEntries()) longestTask = Math.max(longestTask, task.duration / 1000);
  }).observe({ type: "longtask" });
"""
_SCROLL = """async () => {
  const [feed, gaps] = [document.querySelector(".feed"), []];
  for (let frame = 0, before = await new Promise(requestAnimationFrame); frame < 180; frame++) {
    feed.scrollTop -= 100;
    const now = await new Promise(requestAnimationFrame);
    gaps.push((now - before) / 1000);
    before = now;
  }
  return gaps;
}"""


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.page", description=__doc__)
    parser.add_argument("--actions", type=int, nargs="+", default=[5000, 50_000], metavar="N", help="session lengths")
    lengths = parser.parse_args().actions
    with scratch_server() as server, chromium() as browser:
        server.start()
        columns = [_measure_session(browser, server, actions) for actions in lengths]
        rows = [[measure, *(column[measure] for column in columns)] for measure in columns[0]]
        print_table(["Measure", *(f"{actions:,} actions" for actions in lengths)], rows)
        print_table(
            ["Body", "From its POST to the screen", "Longest task", "Elements"], _measure_bodies(browser, server)
        )


def _measure_session(browser: Browser, server: Server, actions: int) -> dict[str, str]:
    session = f"session-{actions}"
    work = session_events(session)
    for left in range(actions - 1, 0, -_EVENTS_A_POST // 2):
        server.post(*next_actions(work, min(left, _EVENTS_A_POST // 2)))
    server.post(*_marked(session, 0))
    server.settled(session, actions, seconds=600)
    openings = []
    for _ in range(_OPENINGS):
        with _tab(browser, server, session) as page:
            openings.append(_painted(page, 0) - page.evaluate("performance.timeOrigin") / 1000)
    with _tab(browser, server, session) as page:
        _painted(page, 0)
        page.wait_for_timeout(1000)
        figures = {"Opening, median": milliseconds(statistics.median(openings))}
        figures |= _follow(page, server, session, work) | _flood(page, server, session, work)
        gaps = page.evaluate(_SCROLL)
        return figures | {
            "Scrolling 100 px a frame: between frames, p50 / p99": _p50_and_p99(gaps),
            "Elements afterwards": f"{element_count(page):,}",
        }


def _follow(page: Page, server: Server, session: str, work: Iterator[Event]) -> dict[str, str]:
    delays = []
    for number in range(1, _SPARSE_ACTIONS + 1):
        page.wait_for_timeout(150)
        sent = time.time()
        server.post(*_marked(session, number))
        delays.append(_painted(page, number) - sent)
    with _counting_bytes(page) as received:
        for _ in range(_SPARSE_ACTIONS):
            for event in (events := list(next_actions(work, 1))):
                server.post(event)
                page.wait_for_timeout(150)
            page.locator(f'[data-id="{events[-1]["call_id"]}"][aria-current="true"]').wait_for()
    return {
        "From POST to its output on the screen, p50 / p99": _p50_and_p99(delays),
        "Bytes an action, with its body pending and finished": f"{sum(received) / _SPARSE_ACTIONS:,.0f} B",
    }


def _flood(page: Page, server: Server, session: str, work: Iterator[Event]) -> dict[str, str]:
    page.evaluate("longestTask = 0")
    start, last = time.time(), _SPARSE_ACTIONS + 1
    for post in range(_FLOOD_SECONDS * _FLOOD_POSTS_A_SECOND):
        time.sleep(max(0, start + post / _FLOOD_POSTS_A_SECOND - time.time()))
        server.post(*next_actions(work, _FLOOD_RATE // _FLOOD_POSTS_A_SECOND))
    sent = time.time()
    server.post(*_marked(session, last))
    return {
        "Flood: actions a second that were sent": f"{_FLOOD_RATE * _FLOOD_SECONDS / (sent - start):.0f}",
        "Flood: from its last POST to the screen": milliseconds(_painted(page, last) - sent),
        "Flood: longest task": _longest_task(page),
    }


def _measure_bodies(browser: Browser, server: Server) -> Iterator[list[str]]:
    output = "".join(f"\x1b[32mline {number:06}\x1b[0m {'.' * 79}\n" for number in range(100_000))
    content = "".join(f"value_{number} = {number}\n" for number in range(20_000))
    cases = {
        "10 MB of output": run("huge", "output", output=output + "OUTPUT1X"),
        "A diff of 20,000 lines": use("huge", "diff", "write", {"path": "/a.py", "content": "# OUTPUT2X\n" + content}),
    }
    server.post(*_marked("huge", 0))
    with _tab(browser, server, "huge") as page:
        _painted(page, 0)
        for number, (name, events) in enumerate(cases.items(), 1):
            page.evaluate("longestTask = 0")
            sent = time.time()
            server.post(*events)
            yield [name, milliseconds(_painted(page, number) - sent), _longest_task(page), f"{element_count(page):,}"]


@contextmanager
def _tab(browser: Browser, server: Server, session: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.add_init_script(path=Path(__file__).parent / "side_by_side/painted.js")
        page.add_init_script(_NOTE_TASKS)
        page.goto(server.page_url(address(session)), wait_until="commit")
        yield page


@contextmanager
def _counting_bytes(page: Page) -> Iterator[list[int]]:
    """Answers as they crossed the wire, with their headers, and the payloads of frames."""
    received: list[int] = []

    def count_frame(event: dict[str, Any]) -> None:
        received.append(len(event["response"]["payloadData"].encode()))

    devtools = page.context.new_cdp_session(page)
    devtools.on("Network.loadingFinished", lambda event: received.append(event["encodedDataLength"]))
    devtools.on("Network.webSocketFrameReceived", count_frame)
    devtools.send("Network.enable")
    yield received
    devtools.detach()


def _marked(session: str, number: int) -> list[Event]:
    return run(session, f"marked-{number}", output=f"OUTPUT{number}X")


def _painted(page: Page, number: int) -> float:
    return page.wait_for_function(
        "(marker) => window.painted?.[marker]", arg=f"OUTPUT{number}X", polling=50
    ).json_value()


def _longest_task(page: Page) -> str:
    """Chromium reports only those of 50 ms or more."""
    longest = page.evaluate("longestTask")
    return milliseconds(longest) if longest else "under 50 ms"


def _p50_and_p99(seconds: list[float]) -> str:
    return f"{milliseconds(statistics.median(seconds))} / {milliseconds(percentile(seconds, 99))}"


if __name__ == "__main__":
    main()
