"""The list of sessions: its orders, filters, search and totals."""

import time

import pytest

from tests.fleet.team import Team, asks_permission, name_of, turn_end
from tests.support.events import call, run, use

DAY = 24 * 60 * 60


@pytest.fixture(scope="module")
def mixed(server):
    """One session in each standing, from the least recently active to the most."""
    team, old = Team(server), {"time": time.time() - 2 * DAY, "backfill": True}
    team.add(team.old, *run(team.old, "1", "make", 2, **old), turn_end(team.old, **old), time=old["time"])
    team.add(team.asking, call(team.asking, "1", "rm -r build"), asks_permission(team.asking), agent="codex")
    team.add(team.left_red, *run(team.left_red, "1", "pytest", 1), turn_end(team.left_red), cwd="/srv/shop/")
    team.add(team.failing, *run(team.failing, "1", "npm test", 1), cwd="C:\\work\\shop", agent="codex")
    team.add(team.fixed, *run(team.fixed, "1", "pytest", 1), *run(team.fixed, "2", "pytest"), labels={"host": "ci-1"})
    team.add(team.done, *run(team.done, "1", "grep x y", 1), turn_end(team.done), title="Tidy the Ёлка")
    return team


def test_the_most_recently_active_come_first(mixed):
    assert mixed.names() == ["done", "fixed", "failing", "left_red", "asking", "old"]
    everyone = [row["id"] for row in mixed.server.rows("sessions")]
    assert [name_of(one) for one in everyone if one.startswith(mixed.old[:8])] == mixed.names()


def test_by_attention_those_that_need_a_person_come_first(mixed):
    assert mixed.names(sort="attention") == ["asking", "left_red", "failing", "fixed", "done", "old"]
    assert mixed.names(sort="attention", limit=2) == mixed.names(sort="attention")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"attention": "true"}, ["left_red", "asking"]),
        ({"state": "waiting,running"}, ["fixed", "failing", "asking"]),
        ({"state": ["waiting", "running"], "agent": "codex"}, ["failing", "asking"]),
        ({"red": "still"}, ["failing", "left_red", "old"]),
        ({"red": "fixed"}, ["fixed"]),
        ({"project": "shop"}, ["failing", "left_red"]),
        ({"q": "HOST=ci-1"}, ["fixed"]),
        ({"q": "ёлка"}, ["done"]),
        ({"q": "pytest", "red": "still"}, ["left_red"]),
        ({"agent": "nobody"}, []),
    ],
)
def test_filters(mixed, query, names):
    assert mixed.names(**query) == names


def test_a_session_must_have_every_label(mixed):
    assert [row["id"] for row in mixed.server.rows("sessions", label=[mixed.label, "host=ci-1"])] == [mixed.fixed]


def test_totals_count_the_scope_whatever_the_standing(mixed):
    fleet = mixed.server.get("fleet", label=mixed.label, state="idle")
    states = {"running": 2, "waiting": 1, "idle": 3, "silent": 0, "ended": 0}
    states |= {"failing": 3, "unchecked": 0, "passing": 1}
    assert fleet["totals"] == {"sessions": 6, "attention": 2, "still_red": 3, "actions": 7, "red": 5} | states
    assert "codex" in fleet["facets"]["agent"]
    assert "shop" in fleet["facets"]["project"]


@pytest.mark.parametrize(
    "query", ["state=asleep", "red=yes", "sort=name", "label=team", "attention=1", "q=" + "x" * 501]
)
def test_a_mistake_in_a_filter_is_named(server, query):
    for route in ("sessions", "fleet", "red-actions"):
        answer = server.http.get(f"/api/v1/{route}?{query}")
        assert answer.status_code == 400
        assert answer.json()["error"].startswith(query.partition("=")[0] + " m")


def test_a_search_finds_any_line_of_a_command_and_a_resolved_path(team):
    team.add(team.a, *run(team.a, "1", "cd web\nNPM   run build"), *run(team.a, "2", "npm run build -w"))
    team.add(team.b, *use(team.b, "1", "read", {"file_path": "src/cart.py"}), cwd="/srv/shop")
    assert team.names(q="web npm run") == ["a"]
    assert team.names(q="/srv/shop/src/cart.py") == team.names(q="src\\cart") == ["b"]
    assert team.names(q="build npm") == []
    [found] = team.server.rows("sessions", label=team.label, q="npm run")
    assert found["match"]["id"] == "2"


def test_a_search_goes_on_with_the_sessions(team):
    team.add(team.a, *run(team.a, "1", "ls"))
    assert team.names(q="deploy") == []
    team.post(*run(team.a, "2", "./deploy.sh"))
    assert team.names(q="deploy") == ["a"]
    team.delete(team.a)
    team.add(team.a, *run(team.a, "1", "a namesake that only looks around"))
    assert team.names(q="deploy") == []


def test_subagents_stand_under_their_parent_and_lift_it(team):
    team.add(team.parent, turn_end(team.parent))
    team.add(team.other, *run(team.other, "1"))
    for name in ("c1", "c2", "c3", "c4"):
        child = getattr(team, name)
        team.add(child, *run(child, "1", "./probe.sh", 1), turn_end(child), parent_id=team.parent)
    assert team.names(sort="attention") == ["other", "parent", "c1", "c2", "c3", "c4"]
    team.add(team.asking, call(team.asking, "1"), asks_permission(team.asking), parent_id=team.c1)
    assert team.names(sort="attention") == ["parent", "c1", "asking", "c2", "c3", "c4", "other"]
    assert team.names(parent=team.c1) == ["asking", "c1"]
