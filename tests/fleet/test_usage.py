"""Usage, through the route and the command."""

import csv
import io
from datetime import UTC, datetime

import pytest

from tests.support.events import call, info, message, result, use
from tests.support.processes import followspot
from tests.support.server import Server
from tests.support.waiting import eventually

EVENING = datetime(2026, 3, 1, 22, 50, tzinfo=UTC).timestamp()
HOUR = 3600
FORMULA = '=HYPERLINK("http://x")'
SETTINGS = "[prices.dear]\ninput = 0\noutput = 1_000_000\n"
"""A dollar a token."""


def command(session, call_id, line, time, seconds, exit_code=0, output="done"):
    return [
        call(session, call_id, line, time=time),
        result(session, call_id, exit_code, output, time=time + seconds),
    ]


def reply(session, time, tokens, model="dear"):
    return message(session, "Done", "assistant", id=f"r{time}", time=time, model=model, usage={"output": tokens})


def story():
    """Two days' work in the shop with a subagent, and one session on a model that has no price."""
    edit = use("shop", "e", "write", {"path": "cart.py", "content": "x"}, time=EVENING + 2 * HOUR)
    return [
        info("shop", agent="codex", cwd="/srv/shop", time=EVENING),
        message("shop", "Fix it", time=EVENING),
        *command("shop", "t", "pytest | tail", EVENING, 30, 0, "=== 1 failed in 0.1s ==="),
        *command("shop", "l", "ls -l", EVENING, 500),
        reply("shop", EVENING + 60, 2),
        {"type": "turn_end", "session_id": "shop", "time": EVENING + 60},
        message("shop", "Go on", time=EVENING + 2 * HOUR),
        edit[0] | {"time": EVENING + 2 * HOUR},
        edit[1],
        reply("shop", EVENING + 2 * HOUR, 3),
        {"type": "turn_end", "session_id": "shop", "time": EVENING + 2 * HOUR},
        info("helper", agent="codex", cwd="/srv/shop", parent_id="shop", time=EVENING),
        *command("helper", "i", "cd web && npm install", EVENING, 90),
        reply("helper", EVENING + 100, 5),
        info("odd", agent="bot", cwd=f"/srv/{FORMULA.replace('/', '')}", time=EVENING),
        reply("odd", EVENING, 7, "own"),
        *command("odd", "p", "pytest", EVENING, 10, 0, "=== 1 passed in 0.1s ==="),
    ]


@pytest.fixture(scope="module", params=["in Redis alone", "in the archive"])
def used(request, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("usage")) as server:
        (config := server.home / "config.toml").write_text(SETTINGS)
        flags = ["--config", config, *(["--archive", "none"] if request.param == "in Redis alone" else [])]
        server.start(*flags).post(*story())
        for session, actions in (("shop", 3), ("helper", 1), ("odd", 1)):
            server.settled(session, actions)
        server.stop()  # which archives them
        yield server.start(*flags)


def groups(server, **query):
    found = server.get("usage", **query)["groups"]
    return [(one["name"], one["cost"]["usd"], one["turns"], one["failing"], one["unchecked"]) for one in found]


def test_days_are_those_of_the_time_zone(used):
    assert groups(used) == [("2026-03-01", 7, 1, 1, 0), ("2026-03-02", 3, 1, 0, 1)]
    assert groups(used, timezone="Asia/Kolkata") == [("2026-03-02", 10, 2, 1, 1)]


def test_other_groups_have_the_dearest_first_and_no_price_is_not_zero(used):
    assert groups(used, by="agent") == [("codex", 10, 2, 1, 1), ("bot", None, 0, 0, 0)]
    assert [one[:2] for one in groups(used, by="model")] == [("dear", 10), ("own", None)]
    total = used.get("usage", by="project")["total"]
    assert (total["cost"], total["usage"]["output"]) == ({"usd": 10, "unpriced": ["own"]}, 17)


def test_it_takes_the_filters(used):
    assert groups(used, by="project", since="2026-03-02") == [("shop", 3, 1, 0, 1)]
    assert used.get("usage", parent="shop")["total"]["cost"] == {"usd": 10, "unpriced": []}
    assert used.get("usage", colour="red")["ignored"] == ["colour"]
    assert used.http.get("/api/v1/usage?timezone=../x").status_code == 400


def test_commands_are_ranked_and_a_hidden_failure_counts(used):
    report = used.get("usage")
    assert report["failing_commands"] == [{"name": "pytest", "runs": 2, "failures": 1, "seconds": 40, "longest": 30}]
    assert [one["name"] for one in report["slowest_commands"]] == ["npm install", "pytest"]


def test_in_csv_an_agents_text_is_no_formula(used):
    text = used.http.get("/api/v1/usage?by=project&format=csv").content.decode("utf-8-sig")
    rows = [(row["project"], row["usd"], row["unpriced"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [("shop", "10.000000", ""), ("'" + FORMULA.replace("/", ""), "", "own")]


def test_the_command_prints_a_table_in_local_days(used):
    done = followspot(used.home, "usage", "--to", used.url, TZ="America/New_York")
    assert [line.split() for line in done.stdout.splitlines()[1:]] == [
        [name, "$10.00+", "0", "0", "17", "2", "1", "1"] for name in ("2026-03-01", "total")
    ]
    assert "no price: own" in done.stderr


def test_live_cost_is_in_the_metrics(server, session_id):
    before = server.metric("followspot_cost_usd_total")
    server.post(*(message(session_id, "", "assistant", cost=2.5, backfill=is_old) for is_old in (True, False)))
    eventually(lambda: server.metric("followspot_cost_usd_total") - before == pytest.approx(2.5, abs=0.5))
