import re

import pytest

from tests.support.events import call, info, message, result, run, use
from tests.support.processes import followspot, free_port
from tests.support.redis_contents import everything_in
from tests.support.server import session_path
from tests.support.waiting import eventually


def story(session):
    return [
        info(session, agent="bot", cwd="/srv/shop", labels={"team": "web"}),
        message(session, "Fix the total"),
        *use(session, "read", "read", {"path": "cart.py"}, "a\nb\n"),
        *use(session, "write", "write", {"path": "cart.py", "content": "a\nc\n"}),
        message(session, "Now the tests", "assistant", usage={"input": 5, "output": 7}),
        *run(session, "test", exit_code=1),
        message(session, "And again"),
        call(session, "open"),
        result(session, "early"),
    ]


def test_an_action_has_its_body(server, session_id):
    server.post(*story(session_id))
    server.settled(session_id, 4, pending=1)

    read, write, test, pending = server.whole(session_id)["actions"]

    assert read["read"] == {"path": "/srv/shop/cart.py", "start_line": 1, "lines": ["a", "b"]}
    assert [(diff["basis"], diff["added"], diff["removed"]) for diff in write["diffs"]] == [("read", 1, 1)]
    assert (test["status"], test["exit_code"], test["raw"]["result"]) == ("failed", 1, "done")
    assert pending["raw"] == {"call": '{"command":"pytest"}', "result": None}


@pytest.mark.parametrize(("name", "length"), [("actions", 4), ("feed", 7), ("turns", 2), ("files", 1)])
def test_pages_of_any_size_add_up_to_the_list(server, session_id, name, length):
    server.post(*story(session_id))
    server.settled(session_id, 4, pending=1)
    path = f"sessions/{session_id}/{name}"

    whole = server.get(path)

    assert (len(whole[name]), whole["next"]) == (length, None)
    assert server.rows(path, limit=1) == server.rows(path, limit=3) == whole[name]


@pytest.mark.parametrize("query", ["limit=0", "limit=ten", "page=-1", "page=²", "page=" + "9" * 5000])
def test_a_bad_page_is_named(server, session_id, query):
    server.post(*run(session_id, "c1"))
    server.settled(session_id, 1)

    answer = server.http.get(f"/api/v1/sessions/{session_id}/actions?{query}")

    assert answer.status_code == 400
    assert answer.json()["error"].startswith(query.partition("=")[0])


@pytest.mark.parametrize("odd", ["a/b c", "50%2F", "x/actions", "{b}:*?#", "сессия\n\x00", "é" * 240])
def test_an_id_may_hold_anything(server, session_id, odd):
    session = session_id + odd
    server.post(*run(session, odd))
    server.settled(session, 1)

    assert [action["id"] for action in server.whole(session)["actions"]] == [odd]
    with server.follow(session) as viewer:
        assert viewer.receive()["session"]["id"] == session


@pytest.mark.parametrize("path", ["sessions/absent", "sessions/absent/files", "sessions/absent/actions/c1", "nothing"])
def test_what_is_absent_is_a_json_404(server, path):
    answer = server.http.get(f"/api/v1/{path}")

    assert answer.status_code == 404
    assert answer.json()["error"]


def test_an_export_gives_the_same_rows_elsewhere(server, own_server, session_id):
    server.post(*story(session_id))
    server.settled(session_id, 4, pending=1)
    exported = server.http.get(f"/api/v1/{session_path(session_id, '/export')}").content
    own_server.start()

    sent = followspot(own_server.home, "send", "--to", own_server.url, stdin=exported)

    assert sent.returncode == 0, sent.stderr
    own_server.settled(session_id, 4, pending=1)
    assert own_server.whole(session_id) == server.whole(session_id)
    for name in ("feed", "turns"):
        assert own_server.rows(f"sessions/{session_id}/{name}") == server.rows(f"sessions/{session_id}/{name}")


def test_deleting_leaves_nothing_of_a_session_or_its_children(own_server, redis_server):
    own_server.start("--redis", redis_server.url, "--notify", f"http://127.0.0.1:{free_port()}/down")
    own_server.post(*run("kept", "c1"))
    own_server.post(
        *story("doomed"), info("doomed-child", parent_id="doomed"), *run("doomed-child", "c1", "cart.py", 1)
    )
    own_server.settled("doomed-child", 1)
    assert b"doomed" in everything_in(redis_server.client)

    assert own_server.http.delete("/api/v1/sessions/doomed").status_code == 204

    redis_server.client.delete("followspot:deleted")  # only their ids, so that their files cannot bring them back
    eventually(lambda: not re.search(rb"doomed|cart\.py", everything_in(redis_server.client)), "nothing is left")
    assert [session["id"] for session in own_server.rows("sessions")] == ["kept"]
    assert own_server.http.delete("/api/v1/sessions/doomed").status_code == 404
