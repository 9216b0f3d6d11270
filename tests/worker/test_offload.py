import asyncio
import itertools
import logging
import math
import time
from contextlib import suppress
from functools import partial

import pytest
from prometheus_client import REGISTRY

from followspot.log.records import Packed
from followspot.log.redis_stream import RedisStreamLog
from followspot.store.reader import Store
from followspot.util.cores import usable_cores
from followspot.worker import offload
from followspot.worker.runner import Worker
from followspot_cli.config.settings import Settings
from followspot_cli.server.worker import loop_for, set_up_offload
from tests.support.events import info, run, use
from tests.support.folding import commit, partition_of, payloads
from tests.support.processes import children_running, has_ended
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(usable_cores() == 1, reason="with one core there is no second process")


class Flood:
    """Edits of one file, whose ledger shows any event that is lost or counted twice."""

    def __init__(self, server):
        self._server, self._numbers, self.sent = server, itertools.count(), 0

    def more(self):
        edit = {"path": "/a.py", "oldString": "x", "newString": "y\nz"}
        self._server.post(*(event for _ in range(1000) for event in use("s", f"c{next(self._numbers)}", "edit", edit)))
        self.sent += 1000

    def until_relieved(self):
        eventually(lambda: self.more() or "folding in a second process" in self._server.log, "a child folds", 120)
        self.more()
        (child,) = children_running("fold", self._server.popen.pid)
        return child

    def check(self):
        self._server.settled("s", self.sent, seconds=120)
        (file,) = self._server.rows("sessions/s/files")
        assert (file["edits"], file["added"], file["removed"]) == (self.sent, 2 * self.sent, self.sent)


@pytest.fixture
def flood(own_server):
    return Flood(own_server.start("--log-level", "debug"))


def test_the_fold_changes_over_and_back_with_nothing_lost(own_server, flood):
    child = flood.until_relieved()
    flood.check()
    eventually(lambda: own_server.metric("followspot_events_folded_total") == 2 * flood.sent)
    own_server.post(*use("other", "c1", "bash", {}))
    own_server.settled("other", 1)
    assert own_server.http.delete("/api/v1/sessions/other").status_code == 204

    flood.more()
    child.kill()
    flood.more()

    flood.check()
    assert "folding without a second process" in own_server.log
    assert "Traceback" not in own_server.log


def test_one_burst_starts_the_child(own_server):
    own_server.start("--log-level", "debug")
    own_server.post(*(info(f"s{number}") for number in range(2000)))
    eventually(lambda: "folding in a second process" in own_server.log)


def test_the_child_ends_with_its_parent(own_server, flood):
    child = flood.until_relieved()

    own_server.kill()

    eventually(lambda: has_ended(child))
    own_server.start()
    flood.check()
    assert "Traceback" not in own_server.log


until = partial(asyncio.to_thread, eventually)


def counted(name, **labels):
    return REGISTRY.get_sample_value(f"followspot_{name}_total", labels) or 0


@pytest.fixture
async def relieved(connection, monkeypatch, caplog):
    """A worker to which any load is heavy, once its child has taken over. Only the child removes old sessions."""
    monkeypatch.setattr(offload, "_BUSY_SHARE", -1)
    monkeypatch.setattr(offload, "_QUIET_SHARE", -1)
    monkeypatch.setattr(offload, "_QUIET_FOR", 2)
    caplog.set_level(logging.DEBUG, offload.__name__)
    commit(partition_of(connection), run("aged", "c1"), arrived=1, end="0-1")
    helper = offload.Offload(partial(set_up_offload, Settings(archive="none"), connection.url))
    worker = Worker(loop_for(Settings(keep_days=100_000), connection, RedisStreamLog(connection)), helper)
    running = asyncio.create_task(worker.run())
    try:
        await until(lambda: "folding in a second process" in caplog.text)
        yield worker
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
        await helper.stop()


async def fold_a_command(connection, call_id):
    before = counted("events_folded")
    await RedisStreamLog(connection).append([Packed("s", one) for one in payloads(run("s", call_id), time.time())])
    await until(lambda: counted("events_folded") == before + 2)


@pytest.fixture
def swept_before():
    """Named before `relieved`, it is read before the child starts."""
    return counted("sessions_swept", reason="age")


async def test_what_the_child_folds_and_removes_is_counted_by_its_parent(swept_before, relieved, connection):
    await fold_a_command(connection, "c1")

    await until(lambda: counted("sessions_swept", reason="age") == swept_before + 1)
    assert await connection.redis.hkeys(connection.keys.sessions) == [b"s"]


async def test_the_childs_trouble_is_the_workers_until_it_has_passed(relieved, redis_server, connection):
    redis_server.kill()
    await until(lambda: "Redis cannot be reached" in (relieved.trouble or ""))

    await asyncio.to_thread(redis_server.start)

    await until(lambda: relieved.trouble is None)
    await connection.redis.connection_pool.disconnect()
    await fold_a_command(connection, "c1")
    assert children_running("fold")


async def test_when_it_is_quiet_the_child_ends_and_the_parent_goes_on(relieved, connection, monkeypatch):
    await fold_a_command(connection, "c1")
    (child,) = children_running("fold")

    monkeypatch.setattr(offload, "_BUSY_SHARE", math.inf)
    monkeypatch.setattr(offload, "_QUIET_SHARE", math.inf)

    await until(lambda: has_ended(child))
    await fold_a_command(connection, "c2")
    assert (await Store(connection).session("s")).counts.actions == 2
