import json
from collections import ChainMap

from followspot.store.row_writer import LONGEST_RESUME
from tests.support.events import call, info, message, result, run, use
from tests.support.server import session_path

BEFORE_A_PING = 12
"""Seconds. The ping after 15 brings any news with it, so a longer wait would pass with no wake-ups at all."""


def many(session, count, first=0):
    return [event for n in range(first, first + count) for event in run(session, f"c{n}")]


def test_a_call_is_pending_and_then_red(server, session_id):
    with server.follow(session_id) as viewer:
        assert viewer.receive() | {"cursor": "", "now": 0} == {
            "type": "snapshot",
            "cursor": "",
            "now": 0,
            "session": None,
            **{name: [] for name in ("actions", "messages", "turns", "files", "children")},
        }
        server.post(call(session_id, "c1"))
        assert viewer.receive(BEFORE_A_PING)["actions"][0]["status"] == "pending"
        server.post(result(session_id, "c1", 2))
        assert viewer.receive(BEFORE_A_PING)["actions"][0]["status"] == "failed"

    assert [frame["type"] for frame in viewer.frames] == ["snapshot", "update", "update"]
    assert viewer.session["counts"]["red"] == 1


def test_the_page_gets_only_the_fields_that_changed_and_word_of_new_evidence(server, session_id):
    server.post(info(session_id, cwd="/srv/shop"), *run(session_id, "first", "ls"))
    server.settled(session_id, 1)
    with server.websocket(session_path(session_id, "/live"), under="/page/") as socket:
        frames = [json.loads(socket.recv(BEFORE_A_PING))]
        for command, exit_code in (("ls", 0), ("pytest", 1), ("ls", 0)):
            server.post(*run(session_id, f"c{len(frames)}", command, exit_code))
            frames.append(json.loads(socket.recv(BEFORE_A_PING)))

    assert [frame.get("has_ruled") for frame in frames] == [None, None, True, None]
    assert ["cwd" in frame["session"] for frame in frames] == [True, False, False, False]
    assert dict(ChainMap(*(frame["session"] for frame in reversed(frames)))) == server.session(session_id)


def test_a_viewer_that_comes_back_gets_only_what_it_missed(server, session_id):
    server.post(*run(session_id, "before"))
    with server.follow(session_id) as viewer:
        cursor = viewer.until_status("before", "ok").cursor
    server.post(*run(session_id, "b"), message(session_id, "Go on"), *run(session_id, "a"))
    server.settled(session_id, 3)

    with server.follow(session_id, after=cursor) as viewer:
        frame = viewer.receive()

    assert frame["type"] == "update"
    assert [row["id"] for row in frame["actions"]] == ["b", "a"]
    assert [row["text"] for row in frame["messages"]] == ["Go on"]


def test_a_cursor_that_is_not_known_gives_a_snapshot(server, session_id):
    server.post(*run(session_id, "c1"))
    with server.follow(session_id) as viewer:
        epoch, revision = viewer.until_status("c1", "ok").cursor.split("-")

    for cursor in ("nonsense", f"other-{revision}", f"{epoch}-{int(revision) + 1}", f"{epoch}-{'9' * 400}"):
        with server.follow(session_id, after=cursor) as viewer:
            assert viewer.receive()["type"] == "snapshot"
            assert list(viewer.actions) == ["c1"]


def test_missing_too_much_gives_a_snapshot_of_the_newest_rows(server, session_id):
    server.post(*run(session_id, "first"))
    with server.follow(session_id) as viewer:
        cursor = viewer.until_status("first", "ok").cursor
    server.post(*many(session_id, LONGEST_RESUME + 1))
    server.settled(session_id, LONGEST_RESUME + 2)

    with server.follow(session_id, after=cursor) as viewer:
        assert viewer.receive()["type"] == "snapshot"

    assert list(viewer.actions) == [f"c{n}" for n in range(LONGEST_RESUME - 99, LONGEST_RESUME + 1)]


def test_an_update_is_small_and_has_no_body(server, session_id):
    server.post(*many(session_id, 1500))
    server.settled(session_id, 1500)
    with server.follow(session_id) as viewer:
        viewer.receive()
        server.post(*run(session_id, "last", output="x" * 100_000))
        viewer.until_status("last", "ok")

    assert len(json.dumps(viewer.frames[1:])) < 2000


def test_a_repeat_sends_nothing(server, session_id):
    events = [message(session_id, "Hello", id="m1"), *run(session_id, "c1")]
    server.post(*events)
    with server.follow(session_id) as viewer:
        cursor = viewer.until_status("c1", "ok").cursor
    server.post(*events)
    server.post(*run(session_id + "-later", "c1"))
    server.settled(session_id + "-later", 1)

    with server.follow(session_id) as viewer:
        assert viewer.receive()["cursor"] == cursor


def test_a_parents_viewer_sees_its_child_turn_red(server, session_id):
    child = session_id + "-child"
    server.post(call(session_id, "task"), info(child, parent_id=session_id))
    with server.follow(session_id) as viewer:
        viewer.until(lambda: child in viewer.children)
        server.post(*run(child, "c1", exit_code=1))
        viewer.until(lambda: viewer.children[child]["counts"]["red"], BEFORE_A_PING)

    assert list(viewer.actions) == ["task"]


def test_a_file_row_that_goes_away_goes_for_the_viewer_too(server, session_id):
    server.post(*use(session_id, "c1", "write", {"path": "a.py", "content": "x\n"}))
    with server.follow(session_id) as viewer:
        viewer.until(lambda: viewer.files)
        server.post(info(session_id, cwd="/srv"))
        viewer.until(lambda: "/srv/a.py" in viewer.files)

    assert list(viewer.files) == ["/srv/a.py"]


def test_a_viewer_of_a_deleted_session_does_not_keep_its_rows(server, session_id):
    server.post(*run(session_id, "old"))
    with server.follow(session_id) as viewer:
        cursor = viewer.until_status("old", "ok").cursor
        server.http.delete(f"/api/v1/sessions/{session_id}")
        viewer.until(lambda: viewer.session is None, BEFORE_A_PING)
        assert not viewer.actions
    server.post(*run(session_id, "new"))
    server.settled(session_id, 1)

    with server.follow(session_id, after=cursor) as viewer:
        assert viewer.receive()["type"] == "snapshot"


def test_time_passes_for_a_session_with_no_events(server, session_id):
    server.post(message(session_id, "Hello"), message(session_id, "Done", "assistant", ends_turn_after=0.3))
    with server.follow(session_id) as viewer:
        viewer.until(lambda: viewer.session and viewer.session["state"] == "idle")

    assert server.rows(f"sessions/{session_id}/turns")[0]["ended"] is not None
