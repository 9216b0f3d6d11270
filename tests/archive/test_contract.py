"""What holds for SQLite and PostgreSQL alike."""

import json
import random
import time
from unittest import mock

import pytest

from followspot.archive.database import FORMAT, NewerArchive
from followspot.archive.packing import pack
from followspot.archive.sessions import Write, open_archive, size_of_all, versions
from followspot.fleet.index.time_series import chart
from followspot.store.filters import Query
from followspot.store.retention import Keep, swept_so_far
from followspot.store.snapshot import read_snapshot
from tests.archive.rig import DAY, turn_end
from tests.support.events import call, info, message, result, run, use
from tests.support.folding import commit
from tests.support.redis_contents import everything_in

ODD_ID = "a\0/é%?'"


def story(session):
    return [
        info(session, agent="bot", cwd="/srv/shop", title="Fix \0 the total"),
        message(session, "Fix the cart", id="m1"),
        *use(session, "write", "write", {"path": "cart.py", "content": "x\ny\n"}),
        *(event for number in range(110) for event in run(session, f"ls{number}", "ls")),
        message(session, "And test it", id="m2"),
        *run(session, "test", "pytest", 1, "1 failed"),
        turn_end(session),
    ]


def rewrite(session):
    return use(session, "rewrite", "write", {"path": "cart.py", "content": "x\nz\n"})


def bulky(session):
    return [*run(session, "c1", output=random.Random(session).randbytes(400_000).hex()), turn_end(session)]


def as_history(*events):
    """So that they raise no alert, which would keep their session in Redis."""
    return [event | {"backfill": True} for event in events]


def unable_to_restore(rig):
    """As while the archive is down."""
    return mock.patch.object(rig.restorer, "restoring", return_value=None)


@pytest.mark.parametrize(("all_or_none", "stored"), [(False, {"old", "new"}), (True, {"old"})])
async def test_a_write_that_was_overtaken_holds_back_the_others_only_on_request(rig, all_or_none, stored):
    rig.fold(*run("old", "c1"), turn_end("old"))
    rig.archive_all()
    rig.fold(*run("new", "c1"))
    writes = [Write(pack(read_snapshot(rig.connection, one)[0])) for one in ("new", "old")]

    assert rig.archive.store(writes, all_or_none=all_or_none) == {"old"}

    with rig.archive.database.transaction() as sql:
        assert versions(sql, ["old", "new"]).keys() == stored


async def test_a_page_that_was_away_while_its_session_was_evicted_reads_the_verdict_again(rig):
    rig.fold(*run("s", "c1", "pytest", 1, "1 failed"))
    cursor, _ = await rig.store.live.frame_after("s", None, {})
    rig.fold(*run("s", "c2", "ruff check .", 1, "Found 1 error."), turn_end("s"))
    rig.evict()
    rig.fold(*run("s", "c3", "ls"))

    frame = json.loads((await rig.store.live.frame_after("s", cursor, {})).text)

    assert (frame["type"], frame["has_ruled"]) == ("update", True)


async def test_an_evicted_session_reads_as_it_did_and_leaves_nothing_in_redis(rig, redis_server):
    rig.fold(*story(ODD_ID), info("child", parent_id=ODD_ID), info("live child", parent_id=ODD_ID))
    before = await rig.whole(ODD_ID)
    counted = await chart(rig.connection, "week", time.time())

    rig.evict(ODD_ID, "child")

    assert rig.in_redis() == ["live child"]
    assert b"cart" not in everything_in(redis_server.client)
    assert await rig.whole(ODD_ID) == before
    assert before["children"] == ["child", "live child"]
    assert sum((await chart(rig.connection, "week", time.time())).actions) == sum(counted.actions) == 112


async def test_a_session_that_goes_on_is_as_if_it_had_never_left(rig):
    for session in ("stays", "evicted"):
        commit(rig.partition, story(session), arrived=1000)
    rig.evict("evicted")

    for session in ("stays", "evicted"):
        commit(rig.partition, [*rewrite(session), *run(session, "again", "pytest", 1, "1 failed")], arrived=2000)

    stayed, left = await rig.whole("stays"), await rig.whole("evicted")
    assert json.loads(json.dumps(left).replace("evicted", "stays")) == stayed
    assert (left["feed"][-2]["added"], left["feed"][-2]["removed"], left["session"]["verdict"]) == (1, 1, "failing")


async def test_a_viewer_follows_a_session_out_of_redis_and_back(rig):
    rig.fold(*story("s"))
    cursor, _ = await rig.store.live.frame_after("s", None)
    rig.evict()
    cursor, text = await rig.store.live.frame_after("s", cursor)
    assert json.loads(text)["session"]["counts"]["actions"] == 112
    assert await rig.store.live.frame_after("s", cursor) == (cursor, None)

    rig.fold(*rewrite("s"))

    frame = json.loads((await rig.store.live.frame_after("s", cursor)).text)
    assert (frame["type"], frame["actions"][-1]["id"]) == ("snapshot", "rewrite")


async def test_only_what_is_archived_and_idle_leaves_redis(rig):
    rig.fold(*story("idle"), *story("changed"))
    rig.fold(*story("recent"), call("running", "c1"), ago=60)
    rig.sweep()
    assert len(rig.in_redis()) == 4
    rig.archive_all()
    rig.fold(*rewrite("changed"), turn_end("changed"))

    rig.sweep(Keep(days=None, mb=1024))
    assert "changed" in rig.in_redis()
    rig.sweep(Keep(days=None, mb=0.001))

    assert rig.in_redis() == ["changed", "running"]
    assert len(await rig.listed()) == 4
    assert (await swept_so_far(rig.connection)).by_budget == 0


async def test_nothing_leaves_redis_while_the_archive_cannot_be_read(rig):
    rig.fold(*story("s"))
    rig.archive_all()
    with rig.archive.database.transaction(writes=True) as sql:
        sql.run("ALTER TABLE sessions RENAME TO lost")

    rig.sweep(Keep(days=None, mb=0.001))

    assert rig.in_redis() == [*await rig.listed()] == ["s"]
    assert "cannot be used" in (await rig.fleet.select(Query())).archived.trouble


async def test_a_session_that_began_without_its_archived_part_is_joined_with_it(rig):
    rig.fold(*story("s"))
    rig.evict()
    with unable_to_restore(rig):
        rig.fold(*rewrite("s"), ago=100)
    rig.archive_all()
    assert [hit.action_id for hit in await rig.hits("cart.py")] == ["rewrite", "write"]
    rig.fold(*run("s", "last", "ls"), turn_end("s"), ago=90)

    rig.archive_all()
    rig.sweep()

    feed = (await rig.whole("s"))["feed"]
    assert [(row["id"], row.get("removed")) for row in feed[-3:]] == [("test", 0), ("rewrite", 1), ("last", 0)]


@pytest.mark.parametrize("archived", ["parent", "child"])
async def test_a_subagents_failure_while_the_archive_was_down_reaches_its_parent(rig, archived):
    rig.fold(*use("parent", "task", "task", {}, child_id="child"), info("child", parent_id="parent"), ago=100)
    rig.partition.fold_reports("parent")
    rig.evict(archived)
    with unable_to_restore(rig):
        rig.fold(*run("parent", "ls", "ls"), *run("child", "test", "pytest", 1, "1 failed"), ago=90)
        rig.partition.fold_reports("parent")

    rig.evict(archived)
    rig.partition.fold_reports("parent")

    assert (await rig.store.session("parent")).counts.standing == 1


@pytest.mark.parametrize("is_evicted", [False, True])
async def test_a_deleted_session_is_gone_from_both_even_if_its_log_is_read_again(rig, is_evicted):
    commit(rig.partition, story("s"), arrived=1000)
    rig.evict() if is_evicted else rig.archive_all()

    rig.partition.forget("s", when=1001)
    rig.archive_all()
    rig.connection.blocking.flushall()
    rig.restart_worker()
    commit(rig.partition, story("s"), arrived=1000)

    assert (await rig.store.session("s"), await rig.listed(), await rig.hits("cart")) == (None, {}, [])


async def test_archived_subagents_go_with_a_session_whose_deletion_did_not_name_them(rig):
    rig.fold(info("s"), info("child", parent_id="s"), info("grandchild", parent_id="child"), info("other"))
    rig.evict("child", "grandchild", "other")

    rig.partition.forget("s", when=time.time())
    rig.archive_all()

    assert [*await rig.listed()] == ["other"]


async def test_a_redis_that_filled_up_while_the_archive_was_down_is_archived(rig):
    rig.fold(*story("s"), info("child", parent_id="s"))
    rig.evict()
    with unable_to_restore(rig):
        rig.fold(*rewrite("s"), *run("child", "test", "pytest", 1, "1 failed"), *story("new"))

    rig.connection.blocking.config_set("maxmemory", 1)
    try:
        rig.archive_all()
    finally:
        rig.connection.blocking.config_set("maxmemory", 0)

    assert [rig.restorer.is_archived(one) for one in ("s", "new", "child")] == [True, True, False]


async def test_a_session_that_begins_anew_right_after_its_deletion_has_none_of_its_past(rig):
    rig.fold(*story("s"))
    rig.archive_all()
    rig.partition.forget("s")

    rig.fold(*run("s", "new", "ls"), ago=-1)
    rig.evict()

    assert (await rig.store.session("s")).counts.actions == 1


async def test_the_archive_drops_what_is_too_old_then_the_oldest_past_its_budget(rig):
    for days, session in enumerate(["newest", "newer", "older", "oldest", "aged"], 1):
        rig.fold(*bulky(session), ago=days * DAY)
    rig.evict()
    _, size = await rig.archive.read(size_of_all)

    rig.archive_all(Keep(days=4.5, mb=1024, archive_mb=size / 2**20 / 2))

    assert [*await rig.listed()] == ["newest", "newer"]
    swept = await swept_so_far(rig.connection)
    assert (swept.by_age, swept.by_budget) == (1, 2)


def copy_of_redis(rig):
    return {key: rig.connection.blocking.dump(key) for key in rig.connection.blocking.scan_iter()}


def go_back_to(rig, copy):
    rig.connection.blocking.flushall()
    for key, value in copy.items():
        rig.connection.blocking.restore(key, 0, value)
    rig.restart_worker()


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("lost", [rewrite("s"), [result("s", "slow", 1)]], ids=["an action", "a result"])
async def test_an_older_copy_of_redis_gives_way_to_the_archive(rig, lost, goes_on):
    rig.fold(*as_history(call("s", "slow", "make"), *story("s")), ago=100)
    older = copy_of_redis(rig)
    rig.fold(*as_history(*lost, turn_end("s")), ago=90)
    rig.archive_all()
    before = (await rig.store.session("s")).counts
    go_back_to(rig, older)
    if goes_on:
        rig.fold(*run("s", "last", "ls"), turn_end("s"), ago=80)

    rig.archive_all()
    rig.sweep()

    counts = (await rig.store.session("s")).counts
    assert (counts.actions, counts.red) == (before.actions + goes_on, before.red)


async def test_a_session_that_goes_on_as_usual_stays_in_redis(rig):
    rig.fold(*as_history(call("s", "slow", "make"), *story("s")), ago=100)
    rig.archive_all()
    rig.fold(result("s", "slow"), *rewrite("s"), turn_end("s"), ago=90)

    rig.archive_all()
    rig.sweep()

    assert rig.in_redis() == ["s"]


async def test_a_damaged_session_is_replaced_by_the_copy_in_redis(rig):
    rig.fold(*story("s"))
    rig.archive_all()
    with rig.archive.database.transaction(writes=True) as sql:
        sql.run("UPDATE snapshots SET entries = ?", b"damaged")
    rig.fold(*rewrite("s"))

    rig.evict()

    assert (await rig.store.action("s", "rewrite")).row.removed == 1


def test_a_newer_archive_is_refused_and_left_untouched(archive_address):
    archive = open_archive(archive_address)
    with archive.database.transaction(writes=True) as sql:
        sql.run("UPDATE archive SET format = ?", FORMAT + 1)

    with pytest.raises(NewerArchive, match=f"has format {FORMAT + 1}, from a newer followspot") as refusal:
        open_archive(archive_address).refuse_newer()

    assert "hunter2" not in str(refusal.value)
    with archive.database.transaction() as sql:
        assert sql.run("SELECT * FROM archive") == [(FORMAT + 1, 0)]
    archive.close()
