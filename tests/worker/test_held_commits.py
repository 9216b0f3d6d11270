"""Under load a commit is held until the next batch, which is folded while Redis applies it."""

import random

import pytest

from followspot.fleet.index.writer import FleetWriter
from followspot.fold.turns import SILENT_AFTER
from followspot.log.base import Segment
from followspot.log.records import Packed, Record, pack
from followspot.log.redis_stream import RedisStreamLog
from followspot.store.commit import Fenced
from followspot.store.keys import ORIGIN_FIELD
from followspot.store.reader import Store
from followspot.worker import loop
from followspot_cli.config.settings import Settings
from followspot_cli.server.worker import loop_for
from tests.support.events import call, result, run, use
from tests.support.folding import Fragile, commit, partition_of, payloads
from tests.support.redis_contents import everything_in


def segment_of(events, end):
    return Segment(0, payloads(events, 1000), end, caught_up=False)


async def test_it_is_stored_and_counted_only_with_the_next_call(connection):
    partition = partition_of(connection)

    assert partition.fold(segment_of([call("s", "c1")], "1"), 0, may_hold=True) == []
    assert (partition.committer.position, partition_of(connection).committer.position) == ("1", "")

    (counts,) = partition.fold(segment_of([result("s", "c1"), call("s", "c2")], "2"), 0, may_hold=True)
    assert (counts.events, partition_of(connection).committer.position) == (1, "1")
    assert (await Store(connection).session("s")).counts.actions == 1

    assert [counts.events for counts in partition.fold(segment_of([], "2"), 0)] == [2, 0]
    assert (await Store(connection).session("s")).counts.actions == 2


async def test_if_it_is_fenced_off_so_is_what_was_folded_on_it(connection, redis_server):
    zombie = partition_of(connection)
    zombie.fold(segment_of(run("s", "c1"), "1"), 0, may_hold=True)
    commit(partition_of(connection), run("s", "other"))
    before = everything_in(redis_server.client)

    with pytest.raises(Fenced):
        zombie.fold(segment_of(run("s", "c2"), "2"), 0)

    assert everything_in(redis_server.client) == before


async def test_a_commit_that_could_not_be_sent_is_not_passed_over(connection, monkeypatch):
    def fail_once(*command):
        monkeypatch.undo()
        raise MemoryError

    partition = partition_of(connection)
    partition.fold(segment_of(run("a", "c1"), "1"), 0, may_hold=True)
    monkeypatch.setattr(connection, "sent", fail_once)

    partition.fold(segment_of(run("b", "c1"), "2"), 0)

    assert sorted(await connection.redis.hkeys(connection.keys.sessions)) == [b"a", b"b"]


def records_at(dice, now):
    """Work of a few sessions, with all that makes a partition read Redis or drop its cache."""
    session, call_id, roll = dice.choice("abc"), f"c{dice.randrange(30)}", dice.random()
    if roll < 0.05:
        return [packed.payload for packed in pack(Record(session, now, forget=True))]
    if roll < 0.1:
        return payloads([call(session, "poison")], now)
    if roll < 0.15:
        return [b"stray"]
    write = use(session, call_id, "write", {"path": "/a", "content": f"{dice.randrange(3)}\n"})
    return payloads(dice.choice([write, write[:1], write[1:], run(session, call_id, exit_code=1)]), now)


def stored_after(connection, seed, may_hold):
    dice, redis, keys, now = random.Random(seed), connection.blocking, connection.keys, 1000
    redis.flushall()
    partition, events = partition_of(connection, FleetWriter(connection), Fragile()), 0
    for end in range(1, 40):
        now += dice.choice([1, 1, 1, SILENT_AFTER])
        segment = Segment(0, [one for _ in range(dice.randrange(4)) for one in records_at(dice, now)], str(end), True)
        events += sum(counts.events for counts in partition.fold(segment, now, may_hold=may_hold and end < 39))
    for session in "abc":
        redis.hdel(keys.rows(session), ORIGIN_FIELD)
    hashes = [keys.sessions, *(key(session) for session in "abc" for key in (keys.rows, keys.memory))]
    sorted_sets = [redis.zrange(key, 0, -1, withscores=True) for key in (keys.reds, keys.timers(0))]
    return events, [*map(redis.hgetall, hashes)], sorted_sets


@pytest.mark.parametrize("seed", range(8))
async def test_holding_changes_nothing_that_is_stored(connection, seed):
    assert stored_after(connection, seed, may_hold=True) == stored_after(connection, seed, may_hold=False)


async def test_the_log_keeps_what_is_held_and_the_next_poll_commits_it(connection, monkeypatch):
    monkeypatch.setattr(loop, "_HELD_FROM_RECORDS", 1)
    monkeypatch.setattr(loop, "_CHORES_EVERY", 3600)
    log = RedisStreamLog(connection)
    worker = loop_for(Settings(), connection, log)
    await log.append([Packed("s", one) for one in payloads([call("s", "c1")], 1000)])

    assert (await worker.poll()).tallies == []
    assert (await log.backlog()).records == 1

    assert sum(counts.events for counts in (await worker.poll(wait=3600)).tallies) == 1
    assert (await log.backlog()).records == 0
    assert (await Store(connection).session("s")).counts.actions == 1


async def test_the_cache_is_bounded_when_a_timer_ends_the_holding(connection, monkeypatch):
    bounded = []
    monkeypatch.setattr(loop, "_HELD_FROM_RECORDS", 1)
    monkeypatch.setattr(loop, "_CHORES_EVERY", 3600)
    monkeypatch.setattr(loop, "bound_caches", bounded.append)
    log = RedisStreamLog(connection)
    worker = loop_for(Settings(), connection, log)
    silent_by_the_second = [*payloads([call("a", "c1")], 1000), *payloads([call("b", "c1")], 1000 + 2 * SILENT_AFTER)]
    for payload in silent_by_the_second:
        await log.append([Packed("s", payload)])
        await worker.poll()

    assert len(bounded) == 1
