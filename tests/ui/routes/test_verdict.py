"""The verdict as a server gives it."""

import json
import random

from tests.fold.harness import TURN_END, prompt, say
from tests.fold.verdict.sessions import changes, delegates, fails, fails_hidden, passes, replayed, timed, verdicts_in
from tests.support.events import ndjson, run
from tests.support.processes import followspot
from tests.support.waiting import eventually

FAMILY = timed(
    [prompt("Fix the total"), fails("a"), delegates("t1", "fixer", changes("e"), passes("b")), say("Tests pass.")],
    [TURN_END, prompt("Have it reviewed")],
    delegates("t2", "reviewer", delegates("t3", "tester", fails_hidden("c"), parent="reviewer")),
    [say("All tests pass."), TURN_END],
)


def test_the_server_agrees_with_report_in_any_batching_and_over_a_restart(own_server, tmp_path):
    (tmp_path / "family.jsonl").write_bytes(ndjson(*FAMILY))
    reported = json.loads(followspot(tmp_path, "report", tmp_path / "family.jsonl", "--json").stdout)["sessions"]
    expected, rng = verdicts_in(replayed(FAMILY)), random.Random(1)
    assert [turn["verdict"] for turn in reported[0]["turns"]] == ["passing", "failing"]
    assert [claim["support"] for turn in reported[0]["turns"] for claim in turn["claims"]] == ["backed", "contradicted"]

    own_server.start("--keep-days", 10**6)
    waiting = sorted(FAMILY, key=lambda event: event["session_id"] != "tester")  # its parents do not exist yet
    for restart_at in (len(waiting) // 2, 0):
        while len(waiting) > restart_at:
            own_server.post(*(waiting.pop(0) for _ in range(min(rng.randint(1, 4), len(waiting)))))
        if restart_at:
            own_server.stop()
            own_server.start("--keep-days", 10**6)

    def agrees():
        for session in reported:
            assert own_server.get(f"sessions/{session['id']}/verdict") == expected[session["id"]]["verdict"]
            assert (
                own_server.whole(session["id"]) | {"turns": own_server.rows(f"sessions/{session['id']}/turns")}
                == session
            )
        return True

    eventually(agrees, "the server gives what report gives")


def test_a_subagents_failure_is_dismissed_for_its_parent_too_and_can_be_taken_back(server):
    link = {"type": "session", "session_id": "dismissed-child", "parent_id": "dismissed"}
    server.post(*run("dismissed", "look", "ls"), link, *run("dismissed-child", "a/1", "pytest", 1))
    path = "/api/v1/sessions/dismissed-child/actions/a%2F1/dismiss"

    with server.follow("dismissed") as viewer:
        viewer.until(lambda: viewer.session and viewer.session["verdict"] == "failing")
        verdict = server.http.post(path).json()
        assert (verdict["verdict"], [one["action_id"] for one in verdict["dismissed"]]) == ("none", ["a/1"])
        viewer.until(lambda: viewer.session["verdict"] == "none")
        assert server.http.delete(path).json()["verdict"] == "failing"
        viewer.until(lambda: viewer.session["verdict"] == "failing")


def test_deleting_a_subagent_dismisses_what_it_has_left_standing_on_its_parent(server):
    links = [("deleted-child", "kept"), ("deleted-grandchild", "deleted-child"), ("deleted-orphan", "never-seen")]
    server.post(
        *run("kept", "lint", "ruff check", 1),
        *({"type": "session", "session_id": child, "parent_id": parent} for child, parent in links),
        *run("deleted-grandchild", "tests", "pytest", 1),
    )
    eventually(lambda: len(server.get("sessions/kept/verdict")["standing"]) == 2, "the parent has both failures")

    assert server.http.delete("/api/v1/sessions/deleted-child").status_code == 204
    verdict = server.get("sessions/kept/verdict")
    assert [[one["action_id"] for one in verdict[part]] for part in ("standing", "dismissed")] == [["lint"], ["tests"]]
    server.settled("deleted-orphan", 0)
    assert server.http.delete("/api/v1/sessions/deleted-orphan").status_code == 204


def test_only_a_failure_can_be_dismissed(server):
    server.post(*run("undismissable", "fine", "pytest"))
    server.settled("undismissable", 1)
    paths = ["undismissable/actions/fine", "undismissable/actions/absent", "absent/actions/fine"]
    assert [server.http.post(f"/api/v1/sessions/{path}/dismiss").status_code for path in paths] == [409, 404, 404]
    assert server.http.get("/api/v1/sessions/absent/verdict").status_code == 404
