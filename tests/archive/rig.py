"""A worker, an archiver and readers on one Redis and one archive, driven by hand."""

import json
import time

import msgspec

from followspot.archive.archiver import Archiver
from followspot.archive.reader import ArchiveStore
from followspot.archive.restoring import Restorer
from followspot.archive.sessions import open_archive
from followspot.fleet.index.writer import FleetWriter
from followspot.fleet.query.overview import Overview
from followspot.fleet.search import Search
from followspot.fold.settings import FoldSettings
from followspot.store.filters import Query
from followspot.store.retention import Keep, Retention
from followspot.store.row_writer import RowWriter
from followspot.worker.partition import Partition
from tests.support.folding import commit

DAY = 24 * 60 * 60
FOR_EVER = Keep(days=None, mb=1024)
EVERYTHING = Query()


def turn_end(session):
    return {"type": "turn_end", "session_id": session}


class Rig:
    def __init__(self, connection, address):
        self.connection, self.archive = connection, open_archive(address)
        self.store, self.restorer = ArchiveStore(connection, self.archive), Restorer(self.archive, connection)
        self.fleet = Overview(connection, "", self.archive)
        self.restart_worker()

    def restart_worker(self):
        writers = [RowWriter(self.connection), FleetWriter(self.connection)]
        self.partition = Partition(0, self.connection, FoldSettings(), writers, self.restorer)

    def fold(self, *events, ago=DAY):
        commit(self.partition, events, time.time() - ago)

    def archive_all(self, keep=FOR_EVER):
        Archiver(self.archive, self.connection, keep, FoldSettings(), lambda: [0]).work([0])

    def sweep(self, keep=FOR_EVER):
        Retention(self.connection, keep, self.restorer.is_archived).sweep(time.time(), {0: self.partition})

    def evict(self, *session_ids):
        """Archives all sessions, and takes these out of Redis, or all."""
        self.archive_all()
        for session_id in session_ids or self.in_redis():
            self.partition.evict(session_id)

    def in_redis(self):
        return sorted(one.decode() for one in self.connection.blocking.hkeys(self.connection.keys.sessions))

    async def listed(self, query=EVERYTHING, start=0, limit=10_000):
        selection = await self.fleet.select(query)
        return (await selection.part(selection.order(exact=True), start, limit)).rows

    async def hits(self, phrase, query=EVERYTHING, reads=False, start=0, limit=1000):
        search = Search(self.connection, await self.fleet.select(query), phrase, reads)
        return [hit async for hit in search.hits(start, limit)]

    async def whole(self, session_id):
        """All that can be read of a session."""
        store = self.store
        frame = json.loads((await store.live.frame_after(session_id, None)).text)
        found = {
            "session": await store.session(session_id),
            "children": await store.children(session_id),
            "outline": await store.outline(session_id),
            "positions": await store.action_positions(session_id, 1, 3),
            "feed": await store.feed(session_id, range(500)),
            "turns": await store.turns(session_id, 1, 100),
            "files": await store.files(session_id, 0, 100),
            "action": await store.action(session_id, "test"),
            "head": await store.inspect(session_id, lambda state: state.get("head", object)),
            "export": [*store.export(session_id)],
            "frame": frame | {"cursor": None, "now": None},
        }
        return json.loads(msgspec.json.encode(found))
