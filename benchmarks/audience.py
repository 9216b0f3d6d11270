"""Viewers that note how long after it was due each call and each result reached them."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import orjson
from websockets.asyncio.client import connect

from benchmarks.figures import verify
from benchmarks.workload import Event
from tests.support.server import Server, session_path

FLEET_FEED = "live"

_TIMEOUT = 120


def session_feed(session_id: str) -> str:
    return session_path(session_id, "/live")


def open_feed(server: Server, feed: str, **options: Any) -> connect:
    return connect(
        f"ws://127.0.0.1:{server.port}/api/v1/{feed}",
        additional_headers={"Authorization": f"Bearer {server.token}"},
        proxy=None,
        max_size=None,
        ping_interval=None,
        open_timeout=_TIMEOUT,
        **options,
    )


class Audience:
    def __init__(self, server: Server, group: asyncio.TaskGroup) -> None:
        self._server, self._group = server, group
        self._tasks: set[asyncio.Task[None]] = set()
        self._due: dict[str, dict[tuple[str, str], float]] = {}
        """By session, and then by call and type of event, what its viewer has yet to see."""
        self._ended: set[str] = set()
        self._connecting = 0
        self.delays: list[float] = []
        self.bytes_received = 0
        """By the viewers of sessions."""
        self.caught_up = asyncio.Event()
        """Set whenever a viewer has seen all that it expected."""

    def __len__(self) -> int:
        return len(self._tasks)

    def watch(self, session_id: str) -> None:
        """One viewer, who leaves when the session has ended."""
        self._due[session_id] = {}
        self._admit(self._watch(session_id))

    def watch_fleet(self) -> None:
        self._admit(self._watch_fleet())

    def expect(self, event: Event, due: float) -> None:
        if (expected := self._due.get(event["session_id"])) is None:
            return
        if "call_id" in event:
            expected[event["call_id"], event["type"]] = due
        elif event["type"] == "session_end":
            self._ended.add(event["session_id"])

    async def all_seated(self) -> None:
        while self._connecting:
            await asyncio.sleep(0.02)

    async def leave(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT):
                while any(self._due.values()):
                    await asyncio.sleep(0.02)
        verify("Events that never reached their viewer", sum(map(len, self._due.values())), 0)
        for task in self._tasks:
            task.cancel()

    def _admit(self, viewer: Coroutine[None, None, None]) -> None:
        self._connecting += 1
        self._tasks.add(task := self._group.create_task(viewer))
        task.add_done_callback(self._tasks.discard)

    async def _watch(self, session_id: str) -> None:
        expected = self._due[session_id]
        async with open_feed(self._server, session_feed(session_id)) as socket:
            self._connecting -= 1
            while expected or session_id not in self._ended:
                frame, now = await socket.recv(decode=False), time.monotonic()
                self.bytes_received += len(frame)
                for row in orjson.loads(frame).get("actions", ()):
                    for seen in ("tool_call",) if row["status"] == "pending" else ("tool_call", "tool_result"):
                        if (due := expected.pop((row["id"], seen), None)) is not None:
                            self.delays.append(now - due)
                if not expected:
                    self.caught_up.set()
        del self._due[session_id]
        self._ended.remove(session_id)

    async def _watch_fleet(self) -> None:
        async with open_feed(self._server, FLEET_FEED) as socket:
            self._connecting -= 1
            while True:
                await socket.recv(decode=False)


@asynccontextmanager
async def audience_of(server: Server) -> AsyncIterator[Audience]:
    """On leaving, it checks that all that was expected has been seen."""
    async with asyncio.TaskGroup() as group:
        audience = Audience(server, group)
        yield audience
        await audience.leave()
