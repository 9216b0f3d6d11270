"""The two products behind one interface. Each runs under a scratch home, and finds the transcripts there."""

import sqlite3
import threading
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
_MEMORY_EVERY = 0.25
_FILES_EVERY = 0.25


class Product(ABC):
    """It is launched when it is entered, and ready when that returns."""

    name: str
    shows_output: bool
    """Whether its page shows the newest action's output without a click."""
    page_script = ""
    process: Process
    data_dir: Path
    peak_memory_mb = 0.0

    def __enter__(self) -> Self:
        self.launched = time.monotonic()
        self._launch()
        threading.Thread(target=self._watch_memory, daemon=True).start()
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

    def stored_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.data_dir.rglob("*") if path.is_file())

    def wait_for_files(self, expected: int) -> None:
        while (read := self._files_read()) < expected and time.monotonic() < self.launched + _TIMEOUT:
            time.sleep(_FILES_EVERY)
        verify(f"Transcripts that {self.name} has read", read, expected)

    def wait_for_actions(self, expected: int, seconds: float = _TIMEOUT) -> None:
        """Counting slows the product, so it counts seldom until the end is near."""
        began = time.monotonic()
        while (stored := self.finished_actions()) < expected and (waited := time.monotonic() - began) < seconds:
            left = waited * (expected - stored) / stored if stored else 0
            time.sleep(min(max(left / 4, 0.05), 0.5))
        verify(f"Actions that {self.name} has stored with their results", stored, expected)

    @abstractmethod
    def page_url(self, session_id: str) -> str: ...

    @abstractmethod
    def updates(self, session_id: str) -> Iterator[str]:
        """What a client is told of the session: once when it has connected, and then until the product ends."""

    @abstractmethod
    def search(self, phrase: str, limit: int) -> int:
        """Searches the text of all sessions, output included, and gives the number of hits."""

    @abstractmethod
    def finished_actions(self) -> int: ...

    def _watch_memory(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while self.process.popen.returncode is None:
                self.peak_memory_mb = max(self.peak_memory_mb, self.usage().memory_mb)
                time.sleep(_MEMORY_EVERY)

    @abstractmethod
    def _launch(self) -> None: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @abstractmethod
    def _files_read(self) -> int: ...


class Followspot(Product):
    name = "followspot"
    shows_output = True

    def __init__(self, program: Path | None, home: Path) -> None:
        self.process = self._server = Server(home, program=[program.absolute()] if program else FOLLOWSPOT)
        self.data_dir = self._server.data_dir

    def page_url(self, session_id: str) -> str:
        return self._server.page_url(f"/{session_path(session_id)}")

    def updates(self, session_id: str) -> Iterator[str]:
        with suppress(ConnectionClosed), self._server.websocket(session_path(session_id, "/live")) as socket:
            yield from socket

    def search(self, phrase: str, limit: int) -> int:
        return len(self._server.get("search", q=phrase, limit=limit)["hits"])

    def finished_actions(self) -> int:
        return finished_actions(self._server)

    def _launch(self) -> None:
        self._server.start(discover=True, wait=False)

    def _is_ready(self) -> bool:
        return self._server.is_ready()

    def _files_read(self) -> int:
        return self._server.get("status")["sources"]["imported"]["files_done"]


class Agentsview(Product):
    name = "agentsview"
    shows_output = False
    page_script = "localStorage.setItem('agentsview-follow-latest', 'true');"

    def __init__(self, program: Path, home: Path) -> None:
        self.process = Process(home / "agentsview.log")
        self._program, self._home, self._port = program, home, free_port()
        self.data_dir = home / ".agentsview"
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

    def search(self, phrase: str, limit: int) -> int:
        every_session = dict.fromkeys(("include_children", "include_automated", "include_one_shot"), True)
        answer = self._http.get("search/content", params={"pattern": phrase, "limit": limit, **every_session})
        return len(answer.raise_for_status().json()["matches"])

    def finished_actions(self) -> int:
        with closing(sqlite3.connect(f"file:{self.data_dir}/sessions.db?mode=ro", uri=True)) as database:
            tables = ("tool_calls", "tool_result_events")
            return min(database.execute(f"select count(*) from {table}").fetchone()[0] for table in tables)

    def _launch(self) -> None:
        quiet = {"DO_NOT_TRACK": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
        self.process.launch(
            [self._program, "serve", "--no-browser", "--no-update-check", "--port", self._port],
            {"HOME": str(self._home), "PATH": "/usr/bin:/bin", **quiet},
        )

    def _is_ready(self) -> bool:
        return not self._http.get("sync/status").raise_for_status().json().get("startup_pending")

    def _files_read(self) -> int:
        return self._http.get("sync/status").raise_for_status().json()["stats"]["total_sessions"]
