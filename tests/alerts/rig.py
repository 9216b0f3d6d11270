"""The alert writer and dispatchers on a real Redis, with no gateway around them."""

import asyncio
import time
from contextlib import asynccontextmanager

import msgspec
import pytest

from followspot.alerts.dispatcher import Dispatcher
from followspot.alerts.settings import AlertSettings
from followspot.alerts.store import AlertStore
from followspot.alerts.writer import AlertWriter
from followspot.events import Event
from followspot.fold.alerting.rules import Rules
from followspot.fold.session import Fold
from followspot.fold.settings import FoldSettings
from followspot.fold.state import SessionState
from followspot.store.commit import Commit, Committer
from followspot.store.redis.connection import Connection
from tests.support.events import run
from tests.support.waiting import eventually


class Rig:
    def __init__(self, connection, settings, rules, notify):
        self.connection, self.settings, self.rules, self.notify = connection, settings, rules, notify
        self.alert_store = AlertStore(connection.redis, connection.keys)
        self._states = {}

    def commit(self, *runs, at=None, then_pass=0):
        """Each of `runs` is the events of one session."""
        now, commit = at or time.time(), Commit(0, 0)
        writer = AlertWriter(self.connection.keys, self.settings, self.notify, self.rules)
        for events in runs:
            session_id = events[0]["session_id"]
            fold = Fold(session_id, self._states.setdefault(session_id, SessionState()), FoldSettings(rules=self.rules))
            fold.take(msgspec.convert(events, list[Event]), now)
            fold.pass_time(now + then_pass)
            changes = fold.finish()
            commit.add("HSET", self.connection.keys.sessions, session_id, msgspec.json.encode(changes.session))
            writer.write(commit, session_id, changes)
        Committer(self.connection, 0).apply(commit)

    def forget(self, session_id):
        commit, writer = (
            Commit(0, time.time()),
            AlertWriter(self.connection.keys, self.settings, self.notify, self.rules),
        )
        writer.forget(commit, session_id, self._states.pop(session_id))
        Committer(self.connection, 0).apply(commit)

    async def until(self, condition):
        """Gives the destinations by name, once the condition holds of them."""
        loop = asyncio.get_running_loop()

        def found():
            rows = {
                row.name: row
                for row in asyncio.run_coroutine_threadsafe(self.alert_store.destinations(), loop).result()
            }
            return condition(rows) and rows

        return await asyncio.to_thread(eventually, found)

    async def drained(self, name="hook"):
        return (await self.until(lambda rows: rows[name].waiting == 0))[name]


@pytest.fixture
def rig(redis_server, receiver):
    @asynccontextmanager
    async def running(dispatchers=1, rules=None, masker=None, notify=(), **table):
        settings = msgspec.convert({"destinations": {"hook": receiver.url}} | table, AlertSettings)
        async with Connection(redis_server.url) as connection:
            dispatcher = (connection.redis, connection.keys, settings, notify, "https://spot.example", masker)
            tasks = [asyncio.create_task(Dispatcher(*dispatcher).run()) for _ in range(dispatchers)]
            try:
                yield Rig(connection, settings, msgspec.convert(rules or {}, Rules), notify)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    return running


def red(session):
    return run(session, "c", "make", 2)


def sessions_of(notices):
    return [notice["session_id"] for notice in notices]
