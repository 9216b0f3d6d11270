"""Senders that keep their schedule, however slowly the server answers. They are cheap, as they share its cores."""

import asyncio
import math
import random
import re
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing
from itertools import count, islice

import orjson

from benchmarks.figures import WorkNotDone
from benchmarks.workload import Event, session_events
from tests.support.server import Server

_MOST_CONNECTIONS = 128
_ATTEMPTS = 10
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


async def schedule(rate: float, seconds: float = math.inf) -> AsyncIterator[float]:
    """Gives the time at which each send is due, as soon as it has come. Delays are measured from it."""
    began = time.monotonic()
    for number in count():
        if number >= rate * seconds:
            return
        due = began + number / rate
        while (early := due - time.monotonic()) > 0:
            await asyncio.sleep(max(early, 0.001))  # uvloop takes less for no time at all, and would spin
        yield due


def ndjson(events: Iterable[Event]) -> bytes:
    return b"\n".join(map(orjson.dumps, events))


class Senders:
    """What is posted goes out on the first free connection, and nobody waits for the answer."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._waiting: asyncio.Queue[bytes] = asyncio.Queue()
        self._head = (
            f"POST /api/v1/events HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nAuthorization: Bearer {server.token}\r\n"
        ).encode()
        self.accepted = 0
        self.deferred = 0
        """Posts that were answered with 503, and sent again."""

    def post(self, events: Iterable[Event]) -> None:
        self._waiting.put_nowait(ndjson(events))

    async def all_answered(self) -> None:
        await self._waiting.join()

    @asynccontextmanager
    async def connected(self, posts_a_second: float) -> AsyncIterator[None]:
        """So few connections that none is ever idle long enough to be closed."""
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._send()) for _ in range(min(math.ceil(posts_a_second), _MOST_CONNECTIONS))]
            yield
            await self.all_answered()
            for task in tasks:
                task.cancel()

    async def _send(self) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._server.port)
        with closing(writer):
            while True:
                accepted = await self._deliver(await self._waiting.get(), reader, writer)
                self.accepted += accepted
                self._waiting.task_done()

    async def _deliver(self, body: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> int:
        """HTTP by hand: a client library would take more CPU for a request than the server does."""
        for _ in range(_ATTEMPTS):
            writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (self._head, len(body), body))
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = orjson.loads(await reader.readexactly(int(_LENGTH.search(headers)[1])))
            if headers.startswith(b"HTTP/1.1 202") and not answer["rejected"]:
                return answer["accepted"]
            if not headers.startswith(b"HTTP/1.1 503"):
                break
            self.deferred += 1
            await asyncio.sleep(1)
        raise WorkNotDone(f"the server refused events: {answer}")


class Crowd:
    """So many live sessions. With `lengths`, each ends after some such number of actions and another takes its seat."""

    def __init__(self, size: int, lengths: range | None = None) -> None:
        self._lengths, self._random, self._numbers = lengths, random.Random(1), count()
        self.session_ids = [""] * size
        self._seats = [self._sessions_in(seat) for seat in range(size)]

    def openings(self) -> list[Event]:
        """What comes before each session's first action."""
        return [event for seat in self._seats for event in islice(seat, 2)]

    def next_event(self) -> tuple[int, Event]:
        """With the number of its seat."""
        seat = self._random.randrange(len(self._seats))
        return seat, next(self._seats[seat])

    def _sessions_in(self, seat: int) -> Iterator[Event]:
        while True:
            session_id = self.session_ids[seat] = f"session-{next(self._numbers)}"
            yield from session_events(session_id, self._lengths and self._random.choice(self._lengths))
