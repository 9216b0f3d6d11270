"""The whole product, against receivers on loopback."""

import httpx
import pytest

from tests.support.events import call, info, message, run
from tests.support.processes import Process, free_port
from tests.support.programs import program
from tests.support.server import session_path
from tests.support.waiting import eventually


def gist(notices):
    return [(notice["rule"], notice["state"], notice["session_id"]) for notice in notices]


def test_history_sends_nothing_and_a_hundred_failures_send_one_group(own_server, receiver):
    server = own_server.start("--notify", receiver.url)
    marks = [{"backfill": True}, {"time": "2020-01-01T00:00:00Z"}]
    for n, mark in enumerate(marks):
        sessions = [f"old-{n}-{number}" for number in range(500)]
        server.post(*(event for one in sessions for event in run(one, "c", "pytest", 1, **mark)))
        server.post(*({"type": "session_end", "session_id": one} | mark for one in sessions))
    for n in range(0, 100, 10):
        server.post(
            *(event for m in range(n, n + 10) for event in run("a/b", f"c{m}", f"pytest -x -n {m}", 1, "private"))
        )
    server.post(*run("a/b", "green", "pytest"), *run("last", "c", "make", 2))

    notices = receiver.wait_for(5)
    assert gist(notices) == [
        ("red_exit", "firing", "a/b"),
        ("failure_loop", "firing", "a/b"),
        ("failure_loop", "resolved", "a/b"),
        ("red_exit", "resolved", "a/b"),
        ("red_exit", "firing", "last"),
    ]
    assert (notices[0]["url"], notices[3]["count"]) == (f"{server.url}/sessions/a%2Fb?action=c0", 100)
    assert not any(b"private" in request.body for request in receiver.requests)
    assert len(server.rows("alerts")) == 3


def test_the_quiet_mode_sends_one_verdict_with_its_evidence_and_claim(own_server, receiver, config):
    server = own_server.start("--notify", receiver.url, "--notify-on", "verdict", *config("[rules.verdict]\ndelay = 0"))
    server.post(
        message("s", "Fix the cart"),
        *run("s", "typo", "gti status", 127),
        *run("s", "hidden", "pytest | tail", 0, "=== 3 failed, 10 passed in 0.2s ==="),
        message("s", "All tests pass.", "assistant"),
        {"type": "turn_end", "session_id": "s"},
    )
    receiver.wait_for(1)
    server.post(message("s", "They do not"), *run("s", "fixed", "uv run pytest", 0, "=== 13 passed in 0.2s ==="))

    assert gist(receiver.wait_for(2)) == [("verdict", "firing", "s"), ("verdict", "resolved", "s")]
    assert b"3 failed, 10 passed" in receiver.requests[0].body
    assert receiver.notices[0]["claim"] == "All tests pass."


def test_a_receiver_that_is_down_across_a_kill_misses_nothing_and_timers_survive(own_server, receiver, config):
    flags = ["--notify", receiver.url, *config("[rules.stuck]\npending = 2")]
    receiver.status = 503
    server = own_server.start(*flags)
    server.post(*run("a", "1", "make", 2), *run("b", "1", "make", 2))
    server.post(*run("a", "2", "make"), call("c", "1"))
    eventually(lambda: server.get("destinations")["destinations"][0]["error"] == "it answered 503 Service Unavailable")
    server.settled("c", 1, pending=1)
    server.kill()
    receiver.status = 200
    server.start(*flags)
    eventually(lambda: len({*gist(receiver.notices)}) == 4, "all are received")
    assert [*dict.fromkeys(gist(receiver.notices))] == [  # one that was under way at the kill may come twice
        ("red_exit", "firing", "a"),
        ("red_exit", "firing", "b"),
        ("red_exit", "resolved", "a"),
        ("stuck", "firing", "c"),
    ]
    assert "secret-path" not in server.log + server.http.get("/metrics").text + str(server.get("destinations"))


def test_listing_acknowledging_muting_and_deleting(own_server, receiver, redis_server):
    server = own_server.start("--redis", redis_server.url, "--notify", receiver.url)
    server.post(*run("loud", "1", "make", 2), *run("loud", "2", "make"))
    receiver.wait_for(2)
    server.post(*run("loud", "3", "pytest", 1))
    receiver.wait_for(3)
    newest, oldest = server.rows("alerts", limit=1)
    assert (newest["command"], newest["url"], oldest["state"]) == ("pytest", "/sessions/loud?action=3", "resolved")
    for filters in ({}, {"session": "loud"}):
        assert [server.rows("alerts", state=state, **filters) for state in ("firing", "resolved")] == [
            [newest],
            [oldest],
        ]
    assert server.rows("alerts", session="other") == []
    assert server.http.get("/api/v1/alerts?state=red").status_code == 400
    assert server.http.post("/api/v1/alerts/absent/mute").status_code == 404

    at = f"/api/v1/alerts/{newest['id']}"
    assert server.http.post(f"{at}/acknowledge").json()["acknowledged"]
    assert server.http.post(f"{at}/mute").json()["muted"]
    server.post(*run("loud", "4", "tsc", 1), *run("other", "1", "tsc", 1))
    assert gist(receiver.wait_for(4)[3:]) == [("red_exit", "firing", "other")]
    assert [alert["muted"] for alert in server.rows("alerts", session="loud")] == [True] * 3
    assert not server.http.delete(f"{at}/mute").json()["muted"]
    server.post(*run("loud", "5", "tsc"), *run("loud", "6", "tsc", 1))
    assert gist(receiver.wait_for(5)[4:]) == [("red_exit", "firing", "loud")]

    server.http.post(f"{at}/mute")
    for session in ("loud", "other"):
        assert server.http.delete(f"/api/v1/{session_path(session)}").status_code == 204

    def only_counters_are_left():
        return sorted(redis_server.client.keys("*:alerts:*")) == [
            b"followspot:alerts:destinations",
            b"followspot:alerts:version",
        ]

    eventually(only_counters_are_left)


@pytest.fixture
def alertmanager(tmp_path):
    (tmp_path / "am.yml").write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={tmp_path}/am.yml", f"--storage.path={tmp_path}/am", f"--web.listen-address={address}"]
    command = [program("prometheus-alertmanager", "alertmanager"), *flags, "--cluster.listen-address="]
    with Process(tmp_path / "am.log") as process, httpx.Client(base_url=f"http://{address}", trust_env=False) as http:
        process.launch(command, {})
        process.wait_until(lambda: http.get("/-/ready").is_success, "Alertmanager is ready")
        yield http


def test_alertmanager_holds_an_alert_until_it_resolves(own_server, alertmanager, config):
    def held():
        return {alert["labels"]["alertname"]: alert for alert in alertmanager.get("/api/v2/alerts").json()}

    rules = "[rules.ended_red]\ndelay = 0\n[alerts]\nsend_resolved = false"
    server = own_server.start("--notify", f"{alertmanager.base_url}/api/v2/alerts", *config(rules))
    server.post(info("s", labels={"on call": "@web"}), *run("s", "c", "pytest", 1))
    server.post(message("s", "All tests pass", "assistant"), {"type": "turn_end", "session_id": "s"})
    alert = eventually(lambda: held()["ended_red"])
    assert held().keys() == {"red_exit", "ended_red"}
    assert "All tests pass" in alert["annotations"]["description"]
    assert (alert["labels"]["label_on_call"], alert["generatorURL"]) == ("_web", f"{server.url}/sessions/s?action=c")
    server.post(info("s", agent="named late"), *run("s", "d", "pytest"))
    eventually(lambda: not held(), "Alertmanager has closed them")

    server.post(*run("s", "e", "make", 2))
    eventually(held)
    assert server.http.delete(f"/api/v1/{session_path('s')}").status_code == 204
    eventually(lambda: not held(), "Alertmanager has closed the deleted session's")
