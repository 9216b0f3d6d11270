"""A subagent's checks reach a parent that another worker folds."""

import pytest

from followspot.store.commit import Fenced
from followspot.store.inboxes import Inboxes
from followspot.store.reader import Store
from tests.support.events import info, run
from tests.support.folding import commit, partition_of
from tests.support.redis_contents import everything_in

CHILD = [info("child", parent_id="parent"), *run("child", "test", "pytest", 1)]
PARENT = run("parent", "look", "ls")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_report_waits_for_its_parents_partition_whichever_session_comes_first(connection, order):
    for number in order:
        assert await Inboxes(connection).unread() == {}
        commit(partition_of(connection, number=number), [CHILD, PARENT][number])
    assert await Inboxes(connection).unread() == {"parent": 1}

    partition_of(connection, number=1).fold_reports("parent")

    assert (await Store(connection).session("parent")).last_failure.session_id == "child"
    assert (await Inboxes(connection).unread(), Inboxes(connection).read("parent")) == ({}, [])


async def test_a_worker_that_has_lost_the_partition_takes_no_report(connection):
    zombie = partition_of(connection)
    commit(partition_of(connection), [*CHILD, *PARENT])

    with pytest.raises(Fenced):
        zombie.fold_reports("parent")

    assert len(Inboxes(connection).read("parent")) == 1


@pytest.mark.parametrize("parent", [PARENT, []])
async def test_an_inbox_goes_with_its_sessions(connection, redis_server, parent):
    partition = partition_of(connection)
    commit(partition, [*CHILD, *parent])

    partition.forget("child")
    if parent:
        partition.forget("parent")

    assert "parent" not in repr(everything_in(redis_server.client))
