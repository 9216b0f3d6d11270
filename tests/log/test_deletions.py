"""A deleted session stays deleted when its file is read again, and comes back only when something happens in it."""

import time

import pytest

from tests.sources.following import append
from tests.support import claude, opencode
from tests.support.events import ndjson
from tests.support.server import Server, session_path
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as server:
        (server.home / "logs").mkdir()
        yield server.start("--watch", server.home / "logs")


def is_there(server, session):
    return server.http.get(f"/api/v1/{session_path(session)}").status_code == 200


def delete(server, session):
    server.settled(session, 1)
    assert server.http.delete(f"/api/v1/{session_path(session)}").is_success
    eventually(lambda: not is_there(server, session), "it is deleted")


@pytest.mark.parametrize("days_ago", [0, 3])
def test_a_moved_file_does_not_bring_its_session_back(watching, session_id, days_ago):
    path = watching.home / f"logs/{session_id}.jsonl"
    append(watching.home / "draft", ndjson(*claude.bash("old", sessionId=session_id)), days_ago)
    (watching.home / "draft").rename(path)
    delete(watching, session_id)

    moved = path.rename(path.with_name(f"archived-{path.name}"))
    append(watching.home / "draft", ndjson(*claude.bash("c", sessionId=f"after-{session_id}")), days_ago and 4)
    (watching.home / "draft").rename(path.with_name(f"after-{path.name}"))
    watching.settled(f"after-{session_id}", 1)
    assert not is_there(watching, session_id)

    append(moved, ndjson(*claude.bash("new", sessionId=session_id)))
    assert watching.settled(session_id, 1)["cwd"] == "/srv/shop"
    assert [action["id"] for action in watching.whole(session_id)["actions"]] == ["new"]


def test_a_touched_row_does_not_bring_its_session_back(watching):
    with opencode.Database(watching.home / "logs/opencode.db") as database:
        database.session("deleted")
        old = opencode.tool("old", exit=0)
        old["state"]["time"] = {"start": int(time.time() * 1000)}
        database.part("deleted", "m1", old)
        delete(watching, "deleted")

        database.connection.execute("UPDATE session SET title = 'Renamed', time_updated = time_updated + 60000")
        watching.stop()  # a new reader reads a touched session whole
        watching.start("--watch", watching.home / "logs")
        database.session("after")
        database.connection.execute("UPDATE session SET time_updated = time_updated + 60000")
        database.part("after", "m2", opencode.tool("c", exit=0))
        watching.settled("after", 1)

        assert not is_there(watching, "deleted")
