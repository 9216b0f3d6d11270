"""The shortcut for small POSTs must answer as the application does."""

import gzip
import socket
from http.client import HTTPResponse

import pytest

from tests.support.events import call, ndjson
from tests.support.server import Server

EVENT = ndjson(call("shortcut", "c1"))


def answers_of(server, body=EVENT, token=None, **headers):
    """The answers to a POST that comes in one piece, and to one that `Connection: close` sends the usual way."""
    headers = {"Host": "localhost", "Authorization": f"Bearer {token or server.token}"} | headers
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items() if value)
    for last in ("", "Connection: close\r\n"):
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(
                f"POST /api/v1/events HTTP/1.1\r\n{head}{last}Content-Length: {len(body)}\r\n\r\n".encode() + body
            )
            with HTTPResponse(connection) as answer:
                answer.begin()
                kept = {name: value for name, value in answer.getheaders() if name not in ("date", "connection")}
                yield answer.status, kept, answer.read()


@pytest.mark.parametrize(
    ("status", "asked"),
    [
        (202, {}),
        (202, {"body": EVENT + b"{oops\n"}),
        (202, {"body": gzip.compress(EVENT)}),
        (202, {"Origin": "http://localhost"}),
        (400, {"body": b""}),
        (400, {"body": b"{oops"}),
        (415, {"Content_Encoding": "br"}),
        (401, {"token": "wrong"}),
        (401, {"Authorization": ""}),
        (403, {"Host": "other.example"}),
        (403, {"Origin": "http://other.example"}),
    ],
)
def test_both_ways_give_the_same_answer(server, status, asked):
    quick, usual = answers_of(server, **asked)
    assert quick == usual
    assert quick[0] == status


@pytest.mark.parametrize(("role", "status"), [("ingest", 202), ("view", 403)])
def test_both_ways_take_the_same_tokens(server, role, status):
    quick, usual = answers_of(server, token=(server.data_dir / f"{role}-token").read_text().strip())
    assert quick == usual
    assert quick[0] == status


def test_both_ways_defer_alike_and_a_worker_takes_no_events(tmp_path, redis_server):
    with Server(tmp_path, "gateway") as gateway, Server(tmp_path, "worker") as worker:
        gateway.start("--redis", redis_server.url)
        worker.start("--redis", redis_server.url)
        assert [status for status, *_ in answers_of(worker)] == [404, 404]
        redis_server.kill()
        for status, headers, _ in answers_of(gateway):
            assert (status, headers["retry-after"]) == (503, "1")
