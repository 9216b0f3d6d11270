"""Measures how long a red result takes from the start of its POST to a webhook's receipt of the notice."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import milliseconds, percentile, print_table, verify
from tests.alerts.receiver import Receiver
from tests.support.events import call, result
from tests.support.server import Server


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.alert_latency", description=__doc__)
    parser.add_argument("--alerts", type=int, default=200, metavar="N", help="failures, one after another (200)")
    delays = list(_delays(parser.parse_args().alerts))
    figures = (delays[0], percentile(delays, 50), percentile(delays, 99))
    print_table(["Alerts", "The first", "Median", "99th percentile"], [[len(delays), *map(milliseconds, figures)]])


def _delays(count: int) -> Iterator[float]:
    with tempfile.TemporaryDirectory() as home, Receiver() as receiver, Server(Path(home)) as server:
        config = Path(home, "config.toml")
        config.write_text(f"[alerts]\nstorm_cap = {count}\n")
        server.start("--notify", receiver.url, "--config", config)
        for number in range(count):
            session = f"s{number}"
            server.post(call(session, "c"))
            server.settled(session, 1, pending=1)
            began = time.time()
            server.post(result(session, "c", 1))
            receiver.wait_for(number + 1)
            yield receiver.requests[number].time - began
        verify("notices", len(receiver.notices), count)


if __name__ == "__main__":
    main()
