"""A followspot of a benchmark's own, and checks of what it has stored."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.figures import verify
from tests.support.server import Server

_TIMEOUT = 120


@contextmanager
def scratch_server() -> Iterator[Server]:
    """Not started yet. Its home is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="benchmark-") as home, Server(Path(home)) as server:
        yield server


def finished_actions(server: Server) -> int:
    return sum(row["counts"]["actions"] - row["counts"]["pending"] for row in server.rows("sessions"))


def wait_until_folded(server: Server, events: int) -> None:
    """Until it has committed so many events since it started."""
    deadline = time.monotonic() + _TIMEOUT
    while (folded := server.metric("followspot_events_folded_total")) < events and time.monotonic() < deadline:
        time.sleep(0.05)
    verify("Events folded", folded, events)
