"""A tailer with its sink and its bookmarks in memory."""

import asyncio
import os
import time
from contextlib import asynccontextmanager, suppress

from followspot.errors import Unavailable
from followspot.events import ToolCall, ToolResult
from followspot.sources.files.discovery import Root
from followspot.sources.follow.tailer import Tailer


class Store:
    """Outlives a tailer, as Redis does."""

    def __init__(self):
        self.events, self.bookmarks = [], {}
        self.refusals, self.down = 0, False
        self.room = asyncio.Event()
        self.room.set()

    @property
    def calls(self):
        return [event.call_id for event in self.events if isinstance(event, ToolCall)]

    @property
    def exit_codes(self):
        return {event.call_id: event.exit_code for event in self.events if isinstance(event, ToolResult)}

    async def submit_followed(self, events):
        if self.down:
            self.refusals += 1
            raise Unavailable("the store is down", 0.01)
        self.events += events

    pack = list
    submit_packed = submit_followed

    async def wait_for_room(self):
        await self.room.wait()

    async def load(self):
        return self.bookmarks

    async def save(self, changed):
        self.bookmarks = {key: value for key, value in (self.bookmarks | changed).items() if value is not None}


@asynccontextmanager
async def following(store, *roots, sink=None, **options):
    tailer = Tailer([root if isinstance(root, Root) else Root(root) for root in roots], sink or store, store, **options)
    task = asyncio.create_task(tailer.run())
    try:
        yield tailer
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until(condition, seconds=15):
    """The default is less than the pause between searches, so a change that only a search would find fails."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition did not come true"
        await asyncio.sleep(0.005)


def append(path, content, days_ago=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content)
    if days_ago:
        os.utime(path, (time.time() - days_ago * 86_400,) * 2)
