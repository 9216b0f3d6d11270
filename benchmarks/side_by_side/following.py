"""The stages in which a session is open while commands are appended to its transcript.

Each command and each output holds a numbered marker. A line has arrived when its marker has, or a later one: a
product may pass over what is already out of date. That none was lost is checked in the product's store.
"""

import math
import random
import re
import statistics
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import percentile
from benchmarks.side_by_side.comparison import Figure, ProductAt
from benchmarks.side_by_side.products import Product
from benchmarks.side_by_side.tab import Tab
from benchmarks.transcripts import Transcript
from tests.browser.chromium import chromium
from tests.support.waiting import eventually


class Pace(NamedTuple):
    gap: tuple[float, float]
    """The least and the most seconds before a command."""
    commands: int


PACES = {"sparse": Pace((5.5, 7), 12), "busy": Pace((0.5, 1.5), 30), "rapid": Pace((0.05, 0.15), 200)}

_SHORT = 100
_COMMANDS_FOR_BYTES = 4
_TAB_SETTLING = 1.5
_SETTLING = 2
_CALL, _OUTPUT = "CALL{}X", "OUTPUT{}X"


def measure_latency(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    session = _Session(folder, _SHORT)
    with product_at(folder) as product, chromium() as browser:
        product.wait_for_actions(session.actions)
        heard, tab = _listen(product, session.id), Tab(browser, product)
        session.open_in(tab)
        for name in options.paces:
            sent = session.go_on(product, tab, PACES[name].gap, math.ceil(PACES[name].commands * options.share))
            eventually(lambda: _CALL.format(session.newest) in heard, "the client has heard of the last command")
            painted = tab.painted()
            ways = {"a client": _delays(sent, heard, _CALL), "its row painted": _delays(sent, painted, _CALL)}
            if product.shows_output:
                ways["its output painted"] = _delays(sent, painted, _OUTPUT)
            for way, delays in ways.items():
                for rank in (50, 99):
                    yield Figure(f"Line to {way}, {name}, p{rank} of {len(sent)}", percentile(delays, rank), "time")


def measure_opening(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    """A new browser context keeps a core busy for a while by itself, so the last tab is left to settle first."""
    session = _Session(folder, options.long)
    with product_at(folder) as product, chromium() as browser:
        product.wait_for_actions(session.actions)
        with closing(Tab(browser, product)) as tab:
            session.open_in(tab)  # not timed, as the browser is still starting
        for name, pause in (("a tab just made", 0), ("a tab at rest", _TAB_SETTLING)):
            with closing(Tab(browser, product)) as tab:
                tab.pause(pause)
                yield Figure(f"Opening {options.long:,} actions, in {name}", session.open_in(tab), "time")


def measure_long_session(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    session = _Session(folder, options.long)
    with product_at(folder) as product, chromium() as browser:
        product.wait_for_actions(session.actions)
        tab = Tab(browser, product)
        session.open_in(tab)
        opening_bytes = tab.bytes_received
        sent = session.go_on(product, tab, PACES["sparse"].gap, math.ceil(_COMMANDS_FOR_BYTES * options.share))
        action_bytes = (tab.bytes_received - opening_bytes) / len(sent)
        painted = statistics.median(_delays(sent, tab.painted(), _CALL))
    size = f"{options.long:,} actions"
    yield Figure(f"Bytes to open {size}", opening_bytes / 1000, "kB")
    yield Figure(f"Bytes for an action, at {size}", action_bytes / 1000, "kB")
    yield Figure(f"Line to its row painted, at {size}, p50 of {len(sent)}", painted, "time")


class _Session:
    def __init__(self, home: Path, actions: int) -> None:
        self._transcript, self._random = Transcript(home, "followed").fill(actions - 1), random.Random(1)
        self.id, self.newest = self._transcript.id, -1
        self._run_command()

    @property
    def actions(self) -> int:
        return len(self._transcript.call_ids)

    def open_in(self, tab: Tab) -> float:
        """Gives the seconds until the newest action was painted."""
        began = time.time()
        tab.open(self.id)
        took = tab.wait_for(_CALL.format(self.newest)) - began
        tab.pause(_SETTLING)
        return took

    def go_on(self, product: Product, tab: Tab, gap: tuple[float, float], commands: int) -> dict[int, float]:
        """Gives the time at which each number was appended, once all are stored and the last is painted."""
        sent = {}
        for _ in range(commands):
            tab.pause(self._random.uniform(*gap))
            appended = self._run_command()
            sent[self.newest] = appended
        tab.pause(_SETTLING)
        tab.wait_for((_OUTPUT if product.shows_output else _CALL).format(self.newest))
        product.wait_for_actions(self.actions, seconds=30)
        return sent

    def _run_command(self) -> float:
        self.newest += 1
        output = "tests/test_cart.py::test_sum PASSED\n" * 10 + _OUTPUT.format(self.newest)
        lines = self._transcript.bash(f"echo {_CALL.format(self.newest)}", output)
        appended = time.time()
        self._transcript.append(*lines)
        return appended


def _listen(product: Product, session_id: str) -> dict[str, float]:
    """Gives a table that fills with the time at which a client first heard of each marker."""
    heard: dict[str, float] = {}
    updates = product.updates(session_id)
    next(updates)

    def listen() -> None:
        for text in updates:
            now = time.time()
            for marker in re.findall(_CALL.format(r"\d+"), text):
                heard.setdefault(marker, now)

    threading.Thread(target=listen, daemon=True).start()
    return heard


def _delays(sent: dict[int, float], arrived: dict[str, float], marker: str) -> list[float]:
    delays, soonest = [], math.inf
    for number in reversed(sent):
        soonest = min(soonest, arrived.get(marker.format(number), math.inf))
        delays.append(soonest - sent[number])
    return delays
