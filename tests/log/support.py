"""Opens a log as the product does, and reads it as a worker does."""

import asyncio
from contextlib import asynccontextmanager

from followspot.log.base import START
from followspot.log.records import Packed
from followspot.store.commit import Commit, Committer
from followspot_cli.config.settings import Settings
from followspot_cli.server.backend import open_backend


def records(session, *payloads):
    return [Packed(session, payload) for payload in payloads]


def numbered(count, start=0):
    return [b"%d" % number for number in range(start, start + count)]


@asynccontextmanager
async def opened(folding=True, **settings):
    async with open_backend(Settings(archive="none", **settings), folding) as backend:
        yield Follower(backend.connection, backend.log)


class Follower:
    def __init__(self, connection, log):
        self.connection, self.log = connection, log
        self.positions, self.stretches = {}, []

    @property
    def payloads(self):
        return [payload for stretch in self.stretches for payload in stretch.payloads]

    def go_to(self, positions):
        self.positions, self.stretches = dict(positions), []

    async def read(self, wait=0.05):
        positions = {number: self.positions.get(number, START) for number in self.log.assigned()}
        stretches = await self.log.read(positions, wait)
        self.stretches += stretches
        self.positions |= {stretch.partition: stretch.end for stretch in stretches}
        return stretches

    async def to_the_end(self, commit=True, seconds=60):
        """Reads until each partition has said that it is caught up, and gives the payloads on the way."""
        before, caught_up = len(self.payloads), set()
        async with asyncio.timeout(seconds):
            while not caught_up or caught_up != set(self.log.assigned()):
                for stretch in await self.read():
                    if commit:
                        await self.commit(stretch)
                    if stretch.caught_up:
                        caught_up.add(stretch.partition)
        return self.payloads[before:]

    async def commit(self, stretch):
        committer = Committer(self.connection, stretch.partition)
        if stretch.end != committer.position:
            committer.apply(Commit(stretch.partition, 0), stretch.end)
            await self.log.release(stretch)

    async def backlog(self):
        return (await self.log.backlog()).records
