"""Red actions and the chart: each action counts once, and goes with its session."""

import time

import pytest

from tests.fleet.team import Team, name_of
from tests.support.events import call, result, run, use
from tests.support.processes import RedisServer
from tests.support.server import Server
from tests.support.waiting import eventually

HOUR = 3600


def reds(team, **query):
    found, page = [], None
    while True:
        answer = team.server.get("red-actions", label=team.label, page=page, **query)
        assert {row["id"] for row in answer["sessions"]} == {row["session_id"] for row in answer["actions"]}
        found += [f"{name_of(row['session_id'])} {row['id']}" for row in answer["actions"]]
        if (page := answer["next"]) is None:
            return found


def sums(server):
    charts = [server.get("fleet", span=span)["chart"] for span in ("hour", "day", "week")]
    return [(sum(chart["actions"]), sum(chart["red"])) for chart in charts]


def test_every_red_action_is_listed_newest_first(team):
    now = time.time()
    team.add(team.a, *run(team.a, "1", "make", 2, time=now - 30), *run(team.a, "2", "make", 0, time=now - 20))
    team.add(team.b, *run(team.b, "1", "pytest", 1, time=now - 10), agent="codex")
    team.post(*use(team.a, "3", "read", {"file_path": "x"}, "No such file", is_error=True))
    assert reds(team) == reds(team, limit=1) == ["a 3", "b 1", "a 1"]
    assert reds(team, agent="codex") == reds(team, q="PYTEST") == reds(team, red="still") == ["b 1"]
    assert reds(team, q="no such") == ["a 3"]


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    """A server whose chart and keys are this module's alone."""
    with RedisServer(tmp_path_factory.mktemp("redis")) as redis, Server(tmp_path_factory.mktemp("home")) as server:
        yield Team(server.start("--redis", redis.start().url)), redis


def test_an_action_counts_once_when_it_was_called_and_goes_with_its_session(lone):
    (team, redis), now = lone, time.time()
    events = [
        *run(team.a, "now", "pytest", 1),
        *run(team.a, "today", "make", 2, time=now - 5 * HOUR),
        *run(team.a, "this week", time=now - 100 * HOUR),
        *run(team.a, "long ago", "make", 2, time=now - 2000 * HOUR),
        call(team.a, "late"),
    ]
    team.add(team.a, *events)
    team.add(team.b, *run(team.b, "1", "ls"))
    team.post(*events, result(team.a, "late", None, "Timed out", is_error=True))
    assert sums(team.server) == [(3, 2), (4, 3), (5, 3)]
    day = team.server.get("fleet", span="day")["chart"]
    assert day["red"][int(now - 5 * HOUR - day["start"]) // day["step"]] == 1

    team.post(result(team.a, "late", 0))
    assert sums(team.server) == [(3, 1), (4, 2), (5, 2)]
    assert reds(team) == ["a now", "a today", "a long ago"]
    assert all(redis.client.ttl(key) > 0 for key in redis.client.keys("followspot:pulse:*"))

    team.delete(team.a)
    assert sums(team.server) == [(1, 0)] * 3
    assert not redis.client.exists("followspot:reds", f"followspot:terms:{team.a}")
    assert team.names() == ["b"]


def test_the_copy_in_memory_follows_a_redis_that_has_gone_back(lone):
    team, redis = lone
    team.add(team.c, title="before")
    row = redis.client.hget("followspot:sessions", team.c)
    team.add(team.c, title="after")
    with team.watch() as viewer:
        viewer.until(lambda: viewer.sessions[team.c]["title"] == "after")
        redis.client.hset("followspot:sessions", team.c, row)
        redis.stop()
        redis.start()
        eventually(lambda: team.names(q="before") == ["c"], "the older row is listed")
