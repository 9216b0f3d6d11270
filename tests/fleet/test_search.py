"""The search route, the filters that it shares with the lists, and both in a terminal."""

import json

import pytest

from tests.support.events import message, run, use
from tests.support.processes import followspot

MAY_DAY = 1_777_636_800  # 2026-05-01 12:00 UTC


@pytest.fixture
def two(team):
    edit = use(team.a, "edit", "edit", {"path": "/srv/src/cart.py", "old_string": "a", "new_string": "b"})
    output = "a line before\nError: \x1b]0;x\x07 Quota\u2028exceeded\x9b\nand after"
    events = *edit, *run(team.a, "deploy", "make deploy", 2, output)
    team.add(team.a, *(event | {"time": MAY_DAY} for event in events), time=MAY_DAY, branch="main", title="Ship it")
    read = use(team.b, "read", "read", {"path": "/srv/src/cart.py"}, "quota = 1")
    team.add(team.b, *read, message(team.b, "Is it the quota?"), agent="bot")
    return team


def found(team, **query):
    return [(hit["session_id"], hit["field"]) for hit in team.server.get("search", label=team.label, **query)["hits"]]


def test_a_search_takes_the_filters_and_pages(two):
    a, b = (two.a, "output"), (two.b, "message")
    assert found(two, q="QUOTA") == [b, a]
    assert sorted(found(two, q="quota", reads=True, session=two.b)) == [b, (two.b, "read")]
    assert found(two, q="quota", until="2026-05-01") == found(two, q="quota", branch="main") == [a]
    assert found(two, q="quota", since="2026-05-02") == found(two, q="quota", since="1h") == [b]
    assert found(two, q="quota", file="src/Cart.py") == [a]
    assert found(two, q="quota", file="art.py") == []
    assert found(
        two, q="quota", limit=1, page=two.server.get("search", q="quota", label=two.label, limit=1)["next"]
    ) == [a]


def test_hits_stream_as_lines_and_the_last_line_says_how_to_go_on(two):
    answer = two.server.http.get(
        "/api/v1/search", params={"q": "quota", "label": two.label, "stream": True, "limit": 1}
    )
    hit, ending = map(json.loads, answer.content.splitlines())
    assert (hit["marked"], hit["action_id"], ending) == (["Is it the ", "quota", "?"], None, {"next": "1"})
    assert answer.headers["content-encoding"] == "identity"


@pytest.mark.parametrize("route", ["sessions", "red-actions", "fleet", "search"])
def test_an_unknown_filter_is_named_and_a_bad_value_refused(server, route):
    assert server.get(route, q="x", brnach="main")["ignored"] == ["brnach"]
    assert "ignored" not in server.get(route, q="x", branch="main")
    for name, value in (("since", "last week"), ("until", "9999-12-31"), ("verdict", "red")):
        answer = server.http.get(f"/api/v1/{route}", params={"q": "x", name: value})
        assert (answer.status_code, answer.json()["error"].split()[0]) == (400, name)


def test_a_search_needs_a_phrase(server):
    assert server.http.get("/api/v1/search?q=+").status_code == 400


def test_the_terminal_lists_and_searches_and_obeys_nothing_in_the_text(two, tmp_path):
    def ask(*words):
        return followspot(tmp_path, *words, "--label", two.label, "--to", two.server.url, TZ="UTC-14")

    hits, none = ask("search", "quota", "--until", "2026-05-02"), ask("search", "quota", "--until", "2026-05-01")
    assert hits.stdout.split("\n")[0].strip() == "Ship it"
    assert (
        "?action=deploy\n  2026-05-02 02:00  output   Error: \\x1b]0;x\\x07 Quota\u2028exceeded\\x9b\n" in hits.stdout
    )
    assert (hits.returncode, none.returncode, none.stdout) == (0, 1, "")

    listed = ask("sessions", "--limit", 1)
    assert [line.split()[-1] for line in listed.stdout.splitlines()] == ["TITLE", "quota?"]
    assert "raise --limit" in listed.stderr
    assert json.loads(ask("sessions", "--file", "cart.py", "--json").stdout)["id"] == two.a


def test_a_phrase_that_is_not_text_is_refused_in_one_line(server, tmp_path):
    done = followspot(tmp_path, "search", "caf\udce9", "--to", server.url)

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "not valid Unicode" in done.stderr
