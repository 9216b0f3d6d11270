import json

import pytest

from followspot.store.format import VERSION
from followspot.store.reader import Store
from tests.store.make_format import FORMATS, KEEP_FOR_EVER, restore, served
from tests.support.events import call, result, run, use
from tests.support.folding import commit, partition_of
from tests.support.processes import followspot
from tests.support.redis_contents import everything_in

CHANGES_WITH_TIME = {"state", "updated", "reason", "expired", "failures", "url"}


def as_far_as(found, expected):
    """A later version may add fields, and rows to the end of a list."""
    if isinstance(expected, dict):
        return {
            name: value if name in CHANGES_WITH_TIME else as_far_as(found[name], value)
            for name, value in expected.items()
        }
    if isinstance(expected, list):
        return [as_far_as(*pair) for pair in zip(found, expected, strict=False)]
    return found


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_store_of_each_version_opens_whole_and_goes_on(own_server, redis_server, version):
    folder = FORMATS / str(version)
    restore(redis_server.client, map(json.loads, (folder / "store.jsonl").read_text().splitlines()))
    expected = json.loads((folder / "served.json").read_text())

    own_server.start("--redis", redis_server.url, *KEEP_FOR_EVER)

    own_server.settled("late", 1)
    found = served(own_server)
    found["alerts"] = [alert for alert in found["alerts"] if alert["rule"] == "red_exit"]
    assert as_far_as(found, expected) == expected
    rewritten = "".join(f"line {n}\n" for n in range(300))
    own_server.post(
        result("shop", "pending"),
        call("shop", "early"),
        *run("shop", "test"),
        *use("shop", "undo", "write", {"path": "cart.py", "content": rewritten}),
    )
    own_server.settled("shop", 7)
    *_, test, _, early, undo = own_server.whole("shop")["actions"]
    assert (test["exit_code"], early["exit_code"]) == (1, 3)
    assert [(diff["basis"], diff["added"], diff["removed"]) for diff in undo["diffs"]] == [("written", 1, 1)]


async def test_a_failure_stored_before_verdicts_stands_until_it_is_put_right(connection, redis_server):
    restore(redis_server.client, map(json.loads, (FORMATS / "1" / "store.jsonl").read_text().splitlines()))
    store, partition = Store(connection), partition_of(connection)
    assert (await store.session("shop")).verdict is None

    commit(partition, run("shop", "look", "ls"))
    session = await store.session("shop")
    assert (session.verdict, session.last_failure.action_id, session.counts.failures) == ("failing", "test", 1)

    commit(partition, run("shop", "again", "pytest"))
    session = await store.session("shop")
    assert (session.verdict, session.counts.still_red) == ("passing", 0)


def test_a_newer_store_is_refused_and_left_untouched(redis_server, tmp_path):
    redis_server.client.hset("followspot:format", "version", VERSION + 1)
    before = everything_in(redis_server.client)

    done = followspot(tmp_path, "--no-discover", "--port", 0, "--redis", redis_server.url)

    assert done.returncode == 2
    assert f"the store has format {VERSION + 1}, from a newer followspot" in done.stderr
    assert everything_in(redis_server.client) == before
