import gzip
import socket

import pytest

from followspot import limits
from tests.support.events import call, message, ndjson, result, run
from tests.support.server import Server
from tests.support.waiting import eventually


def post(server, body, **headers):
    return server.http.post("/api/v1/events", content=body, headers=headers)


def test_bad_lines_are_refused_by_number_and_cost_their_neighbours_nothing(server, session_id):
    too_deep = ndjson(result(session_id, "c9", output="X")).replace(b'"X"', b"[" * 300 + b"]" * 300)
    body = (
        ndjson(call(session_id, "c1")) + b"{oops\n" + too_deep + ndjson(call("x" * 257, "c1"), result(session_id, "c1"))
    )

    answer = post(server, body)

    assert (answer.status_code, answer.json()["accepted"]) == (202, 2)
    reasons = {one["line"]: one["reason"] for one in answer.json()["rejected"]}
    assert list(reasons) == [2, 3, 4]
    assert "200" in reasons[3]
    assert "256" in reasons[4]
    server.settled(session_id, 1)


@pytest.mark.parametrize("body", [b"", b"plain words", b'{"type":"tool_call"}'])
def test_a_body_with_no_usable_line_is_a_400(server, body):
    answer = post(server, body)

    assert answer.status_code == 400
    assert answer.json()["error"]


@pytest.mark.parametrize("headers", [{"Content-Encoding": "gzip"}, {}])
def test_gzip_is_unpacked_member_by_member(server, session_id, headers):
    members = [gzip.compress(ndjson(*run(session_id, name, output="x" * 700_000))) for name in ("c1", "c2")]

    assert post(server, b"".join(members), **headers).json() == {"accepted": 4, "rejected": []}


@pytest.mark.parametrize(
    ("body", "encoding", "status", "cause"),
    [
        (b"{}", "gzip", 400, "not valid gzip"),
        (gzip.compress(b"{}\n" * 100)[:-9], "gzip", 400, "cut off"),
        (b"{}", "br", 415, "'br'"),
    ],
    ids=["plain", "cut", "unknown"],
)
def test_a_bad_encoding_is_named(server, body, encoding, status, cause):
    answer = post(server, body, **{"Content-Encoding": encoding})

    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_gzip_that_unpacks_past_the_limit_is_refused(server):
    answer = post(server, gzip.compress(b" " * limits.MIB) * 2000, **{"Content-Encoding": "gzip"})

    assert answer.status_code == 413
    assert "64 MiB" in answer.json()["error"]


def test_millions_of_tiny_lines_are_refused_unread(server):
    answer = post(server, b"[\n" + b"[]\n" * limits.REQUEST_LINES)

    assert answer.status_code == 413
    assert "2,000,000 lines" in answer.json()["error"]


def test_a_length_past_the_limit_is_refused_before_the_body_comes(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(
            f"POST /api/v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
            f"Content-Length: {limits.REQUEST_BYTES + 1}\r\n\r\n".encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_the_largest_event_gets_through_and_one_byte_more_does_not(server, session_id):
    room = limits.EVENT_BYTES - len(ndjson(result(session_id, "c1", output="")).strip())

    too_large = post(server, ndjson(result(session_id, "c1", output="x" * (room + 1))))
    server.post(*run(session_id, "c1", output="x" * room))

    assert too_large.status_code == 413
    assert "32 MiB" in too_large.json()["error"]
    server.settled(session_id, 1)
    assert len(server.get(f"sessions/{session_id}/actions/c1")["raw"]["result"]) == room


def test_messages_with_no_id_are_each_kept(server, session_id):
    server.post(message(session_id, "Again"), message(session_id, "Again"), *run(session_id, "c1"))

    assert server.settled(session_id, 1)["counts"]["feed"] == 3


def test_senders_are_told_to_wait_while_no_worker_keeps_up(tmp_path, redis_server):
    shared = ("--redis", redis_server.url, "--max-backlog", 3)
    with Server(tmp_path, "gateway") as gateway, Server(tmp_path, "worker") as worker:
        gateway.start(*shared)
        for n in range(3):
            gateway.post(*run("s", f"c{n}"))
        eventually(lambda: not gateway.is_ready())

        deferred = post(gateway, ndjson(*run("s", "deferred")))

        assert (deferred.status_code, deferred.headers["Retry-After"]) == (503, "2")
        assert "backlog" in deferred.json()["error"]
        worker.start(*shared)
        eventually(gateway.is_ready)
        gateway.post(*run("s", "c3"))
        gateway.settled("s", 4)
