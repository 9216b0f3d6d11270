import random

import pytest

from followspot.store.commit import Fenced
from followspot.store.reader import Store
from followspot.store.retention import QUIET_FOR, Keep, Retention, swept_so_far
from tests.support.events import call, run
from tests.support.folding import commit, partition_of
from tests.support.redis_contents import everything_in
from tests.support.waiting import eventually

DAY = 24 * 60 * 60


def megabyte(session, ended=True):
    """Random, so that it takes about a megabyte even when compressed."""
    work = run(session, "c1", output=random.Random(session).randbytes(900_000).hex())
    return [*work, {"type": "turn_end", "session_id": session}] if ended else work


def kept(connection):
    return sorted(name.decode() for name in connection.blocking.hkeys(connection.keys.sessions))


async def test_a_session_goes_whole_once_it_has_been_idle_too_long(connection, redis_server):
    partition = partition_of(connection)
    commit(partition, run("aged", "c1") + run("revived", "c1"), arrived=DAY)
    commit(partition, run("revived", "c2"), arrived=20 * DAY)

    Retention(connection, Keep(days=30, mb=100)).sweep(32 * DAY, {0: partition})

    assert kept(connection) == ["revived"]
    assert (await swept_so_far(connection)).by_age == 1
    redis_server.client.delete(connection.keys.swept)
    assert b"aged" not in everything_in(redis_server.client)


async def test_past_the_budget_the_oldest_idle_sessions_go_and_no_more(connection):
    partition = partition_of(connection)
    commit(partition, megabyte("running", ended=False), arrived=1)
    for arrived, session in enumerate(["oldest", "older", "newer"], 2):
        commit(partition, megabyte(session), arrived)

    progress = Retention(connection, Keep(days=30, mb=2.6)).sweep(10 + QUIET_FOR, {0: partition})

    assert kept(connection) == ["newer", "running"]
    assert progress.removed == {"budget": 2}
    assert 1_800_000 < progress.stored_bytes < 2.6 * 2**20
    assert (await swept_so_far(connection)).by_budget == 2


async def test_a_round_goes_on_in_steps_and_spares_a_session_that_wakes_meanwhile(connection):
    partition, retention = partition_of(connection), Retention(connection, Keep(days=1, mb=100))
    for arrived, session in enumerate(["first", "woken", "last"], 1):
        commit(partition, run(session, "c1"), arrived)

    while len(kept(connection)) == 3:
        retention.sweep(2 * DAY, {0: partition}, seconds=0)
    assert kept(connection) == ["last", "woken"]
    commit(partition, run("woken", "c2"), arrived=2 * DAY)
    while retention.due <= 2 * DAY:
        retention.sweep(2 * DAY, {0: partition}, seconds=0)

    assert kept(connection) == ["woken"]


async def test_what_another_worker_removes_during_a_round_counts_towards_the_budget(connection):
    mine, theirs = partition_of(connection, number=0), partition_of(connection, number=1)
    for arrived, (partition, session) in enumerate([(mine, "a"), (theirs, "b"), (mine, "c"), (mine, "d")], 1):
        commit(partition, megabyte(session), arrived)
    retention, now = Retention(connection, Keep(days=30, mb=2.6)), 10 + QUIET_FOR

    while "a" in kept(connection):
        retention.sweep(now, {0: mine}, seconds=0)
    theirs.forget("b")
    retention.sweep(now, {0: mine})

    assert kept(connection) == ["c", "d"]


async def test_a_session_that_is_deleted_once_it_has_been_measured_costs_no_other_its_place(connection):
    partition, retention = partition_of(connection), Retention(connection, Keep(days=30, mb=2.6))
    for arrived, session in enumerate("abc", 1):
        commit(partition, megabyte(session), arrived)

    retention.sweep(10 + QUIET_FOR, {0: partition}, seconds=0)
    partition.forget("c")
    retention.sweep(10 + QUIET_FOR, {0: partition})

    assert kept(connection) == ["a", "b"]


async def test_what_a_round_removed_before_it_failed_is_still_told(connection):
    partition, retention = partition_of(connection), Retention(connection, Keep(days=1, mb=100))
    commit(partition, run("a", "c1") + run("b", "c1"))
    fenced_off = partition_of(connection)

    while "a" in kept(connection):
        retention.sweep(2 * DAY, {0: partition}, seconds=0)
    with pytest.raises(Fenced):
        retention.sweep(2 * DAY, {0: fenced_off})
    retention.sweep(2 * DAY, {0: partition})

    assert (await swept_so_far(connection)).by_age == 2


async def test_no_budget_removes_a_live_session(connection, caplog):
    partition = partition_of(connection)
    commit(partition, [call("waiting", "c1", tool="question"), call("running", "c1")], arrived=1)
    commit(partition, megabyte("just-ended"), arrived=500)

    Retention(connection, Keep(days=30, mb=0.001)).sweep(501, {0: partition})

    assert kept(connection) == ["just-ended", "running", "waiting"]
    assert "--keep-mb" in caplog.text


async def test_a_worker_sweeps_only_its_own_partitions(connection):
    mine, theirs = partition_of(connection, number=0), partition_of(connection, number=1)
    commit(mine, run("mine", "c1"))
    commit(theirs, run("theirs", "c1"))

    Retention(connection, Keep(days=1, mb=100)).sweep(2 * DAY, {0: mine})

    assert kept(connection) == ["theirs"]


async def test_sweeping_makes_room_in_a_redis_that_is_full(connection, redis_server):
    partition = partition_of(connection)
    commit(partition, megabyte("a") + megabyte("b"))
    redis_server.client.config_set("maxmemory", 1)

    Retention(connection, Keep(days=30, mb=0.1)).sweep(DAY, {0: partition})

    assert await Store(connection).session_count() == 0


async def test_a_damaged_session_does_not_stop_the_sweep(connection, redis_server):
    commit(partition_of(connection), run("damaged", "c1") + run("sound", "c1"))
    redis_server.client.hset(connection.keys.memory("damaged"), "head", b"\x01")

    Retention(connection, Keep(days=1, mb=100)).sweep(2 * DAY, {0: partition_of(connection)})

    assert kept(connection) == ["damaged"]


def test_a_server_sweeps_and_says_so(own_server):
    own_server.start()
    own_server.post(*run("s", "c1"))
    own_server.settled("s", 1)
    own_server.stop()

    own_server.start("--keep-days", "0.0000001")

    eventually(lambda: own_server.get("status")["swept"]["by_age"] == 1)
    eventually(lambda: own_server.rows("sessions") == [])
    assert "removed 1 idle session past --keep-days" in own_server.log


async def test_a_round_that_is_ended_early_has_said_all_that_it_removed(connection, caplog):
    caplog.set_level("INFO")
    partition, retention = partition_of(connection), Retention(connection, Keep(days=1, mb=100))
    for arrived, session in enumerate(["first", "second", "third"], 1):
        commit(partition, run(session, "c1"), arrived)
    reported = 0
    while len(kept(connection)) > 1:
        reported += retention.sweep(2 * DAY, {0: partition}, seconds=0).removed["age"]

    retention.end_round()

    assert reported == (await swept_so_far(connection)).by_age == 2
    assert caplog.messages == ["removed 2 idle sessions past --keep-days 1"]


async def test_history_that_has_just_arrived_does_not_push_out_newer_sessions(connection):
    partition, retention = partition_of(connection), Retention(connection, Keep(days=30, mb=2.6))
    now = 10 * DAY
    commit(partition, megabyte("today") + megabyte("today too"), arrived=now - 900)
    commit(partition, [event | {"time": DAY} for event in megabyte("old") + megabyte("old too")], arrived=now)

    retention.sweep(now, {0: partition})
    assert len(kept(connection)) == 4
    retention.sweep(now + QUIET_FOR, {0: partition})

    assert kept(connection) == ["today", "today too"]


async def test_a_session_that_has_waited_for_a_day_counts_as_abandoned(connection):
    partition = partition_of(connection)
    commit(partition, [call("waiting", "c1", tool="question")], arrived=1)

    Retention(connection, Keep(days=30, mb=0.0001)).sweep(2 + DAY, {0: partition})

    assert kept(connection) == []
