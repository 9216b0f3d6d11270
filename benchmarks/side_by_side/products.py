"""The two products behind one interface. Each runs under a scratch home, and finds the transcripts there."""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

import httpx
import psutil
from websockets.exceptions import ConnectionClosed

from benchmarks.figures import verify
from benchmarks.serving import finished_actions
from benchmarks.usage import Usage, process_tree, usage_of
from tests.support.processes import FOLLOWSPOT, Process, free_port
from tests.support.server import Server, session_path

_TIMEOUT = 600


class Product(ABC):
    """It is launched when it is entered, and ready when that returns."""

    name: str
    shows_output: bool
    """Whether its page shows the newest action's output without a click."""
    page_script = ""
    process: Process

    def __enter__(self) -> Self:
        self.launched = time.monotonic()
        self._launch()
        try:
            self.process.wait_until(self._is_ready, f"{self.name} is ready", _TIMEOUT)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            for member in process_tree(self.process.popen.pid):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        self.process.popen.wait()

    def usage(self) -> Usage:
        return usage_of(self.process.popen.pid)

    def wait_for_actions(self, expected: int, seconds: float = _TIMEOUT) -> None:
        """Counting slows the product, so it counts seldom until the end is near."""
        began = time.monotonic()
        while (stored := self._finished_actions()) < expected and (waited := time.monotonic() - began) < seconds:
            left = waited * (expected - stored) / stored if stored else 0
            time.sleep(min(max(left / 4, 0.05), 0.5))
        verify(f"Actions that {self.name} has stored with their results", stored, expected)

    @abstractmethod
    def page_url(self, session_id: str) -> str: ...

    @abstractmethod
    def updates(self, session_id: str) -> Iterator[str]:
        """What a client is told of the session: once when it has connected, and then until the product ends."""

    @abstractmethod
    def _launch(self) -> None: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @abstractmethod
    def _finished_actions(self) -> int: ...


class Followspot(Product):
    name = "followspot"
    shows_output = True

    def __init__(self, program: Path | None, home: Path) -> None:
        self.process = self._server = Server(home, program=[program.absolute()] if program else FOLLOWSPOT)

    def page_url(self, session_id: str) -> str:
        return self._server.page_url(f"/{session_path(session_id)}")

    def updates(self, session_id: str) -> Iterator[str]:
        with suppress(ConnectionClosed), self._server.websocket(session_path(session_id, "/live")) as socket:
            yield from socket

    def _launch(self) -> None:
        self._server.start(discover=True, wait=False)

    def _is_ready(self) -> bool:
        return self._server.is_ready()

    def _finished_actions(self) -> int:
        return finished_actions(self._server)


class Agentsview(Product):
    name = "agentsview"
    shows_output = False
    page_script = "localStorage.setItem('agentsview-follow-latest', 'true');"

    def __init__(self, program: Path, home: Path) -> None:
        self.process = Process(home / "agentsview.log")
        self._program, self._home, self._port = program, home, free_port()
        self._url = f"http://127.0.0.1:{self._port}"
        self._http = httpx.Client(base_url=f"{self._url}/api/v1/", timeout=60, trust_env=False)

    def page_url(self, session_id: str) -> str:
        return f"{self._url}/sessions/{session_id}"

    def updates(self, session_id: str) -> Iterator[str]:
        """It sends only a notice, after which a client fetches the newest messages."""
        with suppress(httpx.TransportError), self._http.stream("GET", f"sessions/{session_id}/watch") as notices:
            yield ""
            for line in notices.iter_lines():
                if line == "event: session_updated":
                    yield self._http.get(f"sessions/{session_id}/messages?direction=desc&limit=30").text

    def _launch(self) -> None:
        quiet = {"DO_NOT_TRACK": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
        self.process.launch(
            [self._program, "serve", "--no-browser", "--no-update-check", "--port", self._port],
            {"HOME": str(self._home), "PATH": "/usr/bin:/bin", **quiet},
        )

    def _is_ready(self) -> bool:
        return not self._http.get("sync/status").raise_for_status().json().get("startup_pending")

    def _finished_actions(self) -> int:
        with closing(sqlite3.connect(f"file:{self._home}/.agentsview/sessions.db?mode=ro", uri=True)) as database:
            tables = ("tool_calls", "tool_result_events")
            return min(database.execute(f"select count(*) from {table}").fetchone()[0] for table in tables)
