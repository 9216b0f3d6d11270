"""WS /api/v1/live."""

import pytest
from websockets.exceptions import InvalidStatus

from tests.fleet.team import FleetViewer, asks_permission
from tests.support.events import call, run


def rows_after_the_snapshot(viewer):
    return [row["id"] for frame in viewer.frames[1:] for row in frame.get("sessions", [])]


def test_a_client_with_no_query_gets_the_newest_sessions_and_the_alerts(server, session_id):
    with FleetViewer(server.websocket("live")) as viewer:
        assert viewer.receive().keys() >= {"cursor", "sessions", "alerts", "totals"}
        server.post(*run(session_id, "1", "make", 2))
        viewer.until(lambda: viewer.sessions[session_id]["counts"]["red"] == 1)
        viewer.until(lambda: any(alert["session_id"] == session_id for alert in viewer.alerts.values()))
        assert viewer.frames[0]["type"] == "snapshot"
        assert {frame["type"] for frame in viewer.frames[1:]} <= {"update", "ping"}
        assert viewer.sessions[session_id] == server.session(session_id)


def test_only_changed_rows_in_the_window_are_sent(team):
    for session in (team.c, team.b, team.a):
        team.add(session, *run(session, "0"))
    with team.watch("sort=attention&limit=2") as viewer:
        assert [row["id"] for row in viewer.receive()["sessions"]] == [team.a, team.b]
        team.post(*run(team.c, "1"))
        team.post(*run(team.b, "1"))
        viewer.until(lambda: viewer.sessions[team.b]["counts"]["actions"] == 2)
        viewer.until(lambda: viewer.parts["totals"]["actions"] == 5)
        assert set(rows_after_the_snapshot(viewer)) == {team.b}

        for nonsense in ("[" * 500, '{"start": -1, "limit": 1}', '{"start": 0, "limit": 99999}'):
            viewer.socket.send(nonsense)
        viewer.show(1, 2)
        viewer.until(lambda: viewer.names == ["b", "c"])
        assert [row["id"] for row in viewer.frames[-1]["sessions"]] == [team.c]


def test_a_held_order_stays_while_its_rows_go_on(team):
    for session in (team.c, team.b, team.a):
        team.add(session, *run(session, "0"))
    with team.watch("sort=attention&limit=2") as viewer:
        viewer.show(0, 10, hold=True)
        viewer.until(lambda: viewer.names == ["a", "b", "c"])
        team.post(call(team.c, "1"), asks_permission(team.c))
        team.add(team.d, *run(team.d, "0"))
        viewer.until(
            lambda: viewer.sessions[team.c]["state"] == "waiting" and viewer.sessions[team.d]["counts"]["actions"]
        )
        assert viewer.names == ["a", "b", "c", "d"]
        assert viewer.parts["listing"]["held"]
        team.delete(team.b)
        viewer.until(lambda: viewer.names == ["a", "c", "d"])
        assert viewer.parts["listing"]["groups"] == {"running": 2, "new": 1}

        viewer.show(0, 10)
        viewer.until(lambda: viewer.names == ["c", "d", "a"])
        assert not viewer.parts["listing"]["held"]


def test_a_client_that_comes_back_gets_what_it_missed(team):
    team.add(team.a)
    team.add(team.b)
    with team.watch() as viewer:
        cursor = viewer.receive()["cursor"]
    team.post(*run(team.a, "1"))
    with team.watch(f"after={cursor}") as viewer:
        frame = viewer.receive()
        assert (frame["type"], [row["id"] for row in frame["sessions"]]) == ("update", [team.a])
    with team.watch("after=unknown") as viewer:
        assert (viewer.receive()["type"], viewer.names) == ("snapshot", ["a", "b"])


def test_a_mistake_in_a_filter_refuses_the_connection(team):
    with pytest.raises(InvalidStatus, match="400"):
        team.watch("state=asleep")
