import gc
import weakref

import msgspec
import pytest

from followspot.fleet.index.writer import FleetWriter
from followspot.fold.turns import SILENT_AFTER
from followspot.limits import LARGEST_COUNT
from followspot.log.base import Segment
from followspot.log.records import Record, pack
from followspot.store.commit import Fenced
from followspot.store.dead_letters import newest_set_aside
from followspot.store.reader import Store
from followspot.worker import partition as partitions
from tests.support.events import call, info, message, result, run, use
from tests.support.folding import Fragile, commit, partition_of, payloads
from tests.support.redis_contents import everything_in


async def action_ids(connection, session):
    return [msgspec.json.decode(row)["id"] for row in await Store(connection).feed(session, range(10_000))]


async def test_a_worker_whose_cursor_has_moved_writes_nothing(connection, redis_server):
    zombie, successor = partition_of(connection), partition_of(connection)
    commit(successor, run("s", "c1"))
    before = everything_in(redis_server.client)

    with pytest.raises(Fenced):
        commit(zombie, run("s", "c2"))

    assert everything_in(redis_server.client) == before


async def test_another_worker_goes_on_from_what_is_stored(connection):
    commit(partition_of(connection), use("s", "c1", "write", {"path": "/a", "content": "1\n2\n"}), end="7")
    successor = partition_of(connection)
    assert successor.committer.cursor.position == "7"

    commit(successor, use("s", "c2", "write", {"path": "/a", "content": "1\n3\n"}))

    counts = (await Store(connection).session("s")).counts
    assert (counts.actions, counts.added, counts.removed) == (2, 3, 1)


async def test_one_commit_takes_more_rows_than_lua_can_unpack(connection):
    commit(partition_of(connection), [call("s", f"c{n}") for n in range(6000)])

    assert await action_ids(connection, "s") == [f"c{n}" for n in range(6000)]


async def test_an_event_that_breaks_the_worker_is_set_aside_alone(connection):
    partition = partition_of(connection, Fragile())

    commit(partition, [*run("s", "c1"), *run("other", "c1"), call("s", "poison"), *run("s", "c2")], end="9")

    assert await action_ids(connection, "s") == ["c1", "c2"]
    assert await action_ids(connection, "other") == ["c1"]
    assert partition_of(connection).committer.cursor.position == "9"
    (kept,) = await newest_set_aside(connection, 10)
    assert "ZeroDivisionError" in kept.reason


async def test_a_record_that_is_not_ours_is_set_aside(connection):
    partition = partition_of(connection)

    partition.fold(Segment(0, [b"stray", *payloads(run("s", "c1"), 1)], "3", caught_up=False), 0)

    assert await action_ids(connection, "s") == ["c1"]
    assert [kept.sample for kept in await newest_set_aside(connection, 10)] == ["stray"]


async def test_forgetting_takes_its_place_among_the_events(connection):
    forget = [packed.payload for packed in pack(Record("s", 2, forget=True))]
    segment = Segment(0, [*payloads(run("s", "old"), 1), *forget, *payloads(run("s", "new"), 3)], "5", caught_up=False)

    partition_of(connection).fold(segment, 0)

    assert await action_ids(connection, "s") == ["new"]


async def test_timers_outlive_the_worker_and_fire_only_when_it_has_caught_up(connection):
    async def state():
        return (await Store(connection).session("s")).state

    commit(partition_of(connection), [call("s", "c1")], arrived=1000)
    successor, much_later = partition_of(connection), 1000 + 2 * SILENT_AFTER

    successor.fold(Segment(0, payloads([result("other", "c1")], 1001), "2", caught_up=False), much_later)
    assert await state() == "running"

    successor.fold(Segment(0, [], "2", caught_up=True), much_later)
    assert await state() == "silent"


async def test_token_counts_cannot_add_up_to_more_than_can_be_read_back(connection):
    reply = message("s", "Done", "assistant", usage={"input": LARGEST_COUNT})
    commit(partition_of(connection), [reply, reply])

    commit(partition_of(connection), run("s", "c1"))

    session = await Store(connection).session("s")
    assert (session.usage.input, session.counts.actions) == (LARGEST_COUNT, 1)


async def test_a_dropped_partition_frees_its_cache_without_the_collector(connection):
    partition = partition_of(connection)
    commit(partition, run("s", "c1"))
    partition.states.clear()
    commit(partition, run("s", "c2"))
    cache = weakref.ref(partition.states)

    del partition

    assert cache() is None


def work_of(sessions, name):
    edit = {"path": "a.py", "oldString": "x", "newString": name}
    return [
        event
        for session in sessions
        for event in (
            info(session, cwd="/srv", id="info"),
            message(session, "Go on", id=name),
            *use(session, f"{name}-edit", "edit", edit),
            *run(session, f"{name}-test", exit_code=1),
        )
    ]


async def test_sessions_that_are_folded_together_share_their_round_trips(connection, monkeypatch):
    sessions, sent = [f"s{number}" for number in range(20)], []
    commit(partition_of(connection), work_of(sessions, "before"))
    execute = connection.blocking.execute_command
    monkeypatch.setattr(connection.blocking, "execute_command", lambda *a, **k: sent.append(a[0]) or execute(*a, **k))

    def round_trips(some):
        with_an_empty_cache = partition_of(connection, FleetWriter(connection))
        sent.clear()
        commit(with_an_empty_cache, work_of(some, "after"))
        return len(sent)

    assert 1 < round_trips(sessions[:1]) == round_trips(sessions[1:])
    assert (await Store(connection).session(sessions[-1])).counts.added == 2


@pytest.mark.parametrize("is_enough", [True, False])
async def test_a_full_cache_is_trimmed_or_else_emptied_and_the_fold_goes_on(connection, monkeypatch, is_enough):
    partition = partition_of(connection)
    commit(partition, work_of(["s"], "before"))
    monkeypatch.setattr(partitions, "_CACHE_BYTES", partition.states.size - 1)
    monkeypatch.setattr(partitions, "_TRIMMED_BYTES", partition.states.size - 1 if is_enough else 0)

    partitions.bound_caches([partition])

    assert partition.states.has_head("s") == is_enough
    commit(partition, [*work_of(["s"], "before"), *work_of(["s"], "after")])
    counts = (await Store(connection).session("s")).counts
    assert (counts.actions, counts.added, counts.standing) == (4, 2, 1)


async def test_sessions_take_turns_to_be_trimmed(connection):
    partition = partition_of(connection)
    commit(partition, work_of(["a", "b"], "before"))
    states = partition.states

    def untrimmed():
        return [session for session in "ab" if "call:before-edit" in states.of(session).loaded]

    states.trim(states.size - 1)
    assert untrimmed() == ["b"]
    commit(partition, work_of(["a"], "before"))
    states.trim(states.size - 1)
    assert untrimmed() == ["a"]


async def test_folding_leaves_no_reference_cycles(connection):
    """The process that folds under load seldom looks for them."""
    partition = partition_of(connection, FleetWriter(connection))
    commit(partition, work_of(["known"], "before"))
    partition.states.clear()
    gc.collect()
    gc.disable()
    try:
        commit(partition, work_of(["known", "new"], "after"), now=1000 + 2 * SILENT_AFTER)
        partition.states.clear()
        assert gc.collect() == 0
    finally:
        gc.enable()
