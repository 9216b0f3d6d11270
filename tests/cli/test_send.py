import json
import socket
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from followspot.adapters.native import event_of
from followspot_cli.remote.address import Remote
from followspot_cli.send.shipping import Shipper
from tests.sources.following import append
from tests.support import claude
from tests.support.events import call, ndjson
from tests.support.processes import FOLLOWSPOT, Process, followspot, free_port, scratch_environment
from tests.support.waiting import eventually


class Receiver(HTTPServer):
    """Answers with `refusals` first, and refuses a body over `limit` as a proxy would."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.events, self.times, self.refusals, self.limit = [], [], [], 10**9

    @property
    def calls(self):
        return [event["call_id"] for event in self.events if event["type"] == "tool_call"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        receiver.times.append(time.monotonic())
        status = receiver.refusals.pop(0) if receiver.refusals else 413 if len(body) > receiver.limit else 202
        if status == 202:
            receiver.events += map(json.loads, body.splitlines())
        self.send_response(status)
        self.send_header("Retry-After", "2" if status == 429 else "0")
        self.end_headers()
        self.wfile.write(json.dumps({"accepted": len(body.splitlines())}).encode() if status == 202 else b"<html>")

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as own:
        threading.Thread(target=own.serve_forever, args=[0.02], daemon=True).start()
        yield own
        own.shutdown()


def test_a_recording_gives_the_server_the_rows_of_report_however_often_it_is_sent(server, session_id, tmp_path):
    stamp = {"sessionId": session_id, "timestamp": "2026-03-01T10:00:00Z"}
    path = tmp_path / "run.jsonl"
    append(
        path, ndjson(claude.prompt("Go", **stamp), *claude.bash("c1", code=2, **stamp), claude.says("Done", **stamp))
    )
    for _ in range(2):
        assert followspot(tmp_path, "send", path, "--to", server.url).returncode == 0
    [expected] = json.loads(followspot(tmp_path, "report", path, "--json").stdout)["sessions"]

    def has_those_rows():
        assert server.whole(session_id) | {"turns": server.rows(f"sessions/{session_id}/turns")} == expected
        return True

    eventually(has_those_rows)


def test_a_pipe_is_sent_and_passed_on_as_it_comes(server, session_id, tmp_path):
    first, second = map(ndjson, claude.streamed(*claude.bash("c1", code=2, sessionId=session_id)))
    command = [*FOLLOWSPOT, "send", "--tee", "--label", "job=a=1", "--to", server.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=scratch_environment(tmp_path), **pipes) as sender:
        sender.stdin.write(first)
        assert sender.stdout.readline() == first
        assert server.settled(session_id, 1, pending=1)["labels"] == {"job": "a=1"}
        assert sender.communicate(b"\xff not JSON\n" + second)[0] == b"\xff not JSON\n" + second
    assert (sender.returncode, server.settled(session_id, 1)["counts"]["red"]) == (0, 1)


def test_the_stream_is_passed_on_whole_even_if_the_server_will_not_have_it(server, tmp_path):
    stream = ndjson(*(call("s", f"c{number}") for number in range(5000)))
    done = followspot(tmp_path, "send", "--tee", "--to", server.url, stdin=stream, FOLLOWSPOT_TOKEN="wrong-" * 5)
    assert (done.returncode, done.stdout.encode()) == (2, stream)
    assert "refused the token" in done.stderr


def test_it_waits_as_long_as_it_is_told_to(receiver, tmp_path):
    receiver.refusals = [502, 429]
    assert followspot(tmp_path, "send", "--to", receiver.url, stdin=ndjson(call("s", "c1"))).returncode == 0
    assert receiver.calls == ["c1"]
    assert receiver.times[2] - receiver.times[1] >= 2


def test_a_file_is_history_goes_in_parts_that_fit_and_can_be_masked(receiver, tmp_path):
    receiver.limit = 1000
    events = [call("s", f"c{number}", "x" * 2000 if number == 3 else "login hunter2") for number in range(20)]
    append(path := tmp_path / "run.jsonl", ndjson(*events))
    done = followspot(tmp_path, "send", path, "--to", receiver.url, "--redact", "--secret-pattern", r"hunter\d")
    assert receiver.calls == [f"c{number}" for number in range(20) if number != 3]
    assert "too large" in done.stderr
    assert all(event["backfill"] and "hunter2" not in json.dumps(event) for event in receiver.events)


def test_a_large_import_shows_progress(receiver, tmp_path):
    append(path := tmp_path / "run.jsonl", ndjson(*(call("s", f"c{number}", "x" * 100_000) for number in range(90))))
    assert "sent 100% of 8 MiB" in followspot(tmp_path, "send", path, "--to", receiver.url).stderr


def test_it_gives_up_on_a_server_that_stays_away(tmp_path):
    append(path := tmp_path / "run.jsonl", ndjson(call("s", "c1")))
    done = followspot(tmp_path, "send", path, "--to", f"127.0.0.1:{free_port()}", "--retry-for", "0.2")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("followspot: cannot reach http://127.0.0.1:")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "team"], "NAME=VALUE"),
        (["--follow", "--tee"], "for files"),
        (["absent"], "no such file"),
        (["--follow", ""], "no such file"),
        (["--to", "127.0.0.1:9/?token=“pasted”"], "cannot be sent"),
        (["--to", "127.0.0.1:9/?token=spaced%20"], "cannot be sent"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, cause):
    done = followspot(tmp_path, "send", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_follow_ships_a_machines_agents_through_an_outage_and_resumes(receiver, tmp_path):
    transcript = tmp_path / ".claude/projects/shop/one.jsonl"
    sender = Process(tmp_path / "send.log")
    for call_id in ("c1", "c2"):
        receiver.refusals = [503, 503]
        append(transcript, ndjson(*claude.bash(call_id)))
        sender.launch([*FOLLOWSPOT, "send", "--follow", "--to", receiver.url], scratch_environment(tmp_path))
        try:
            eventually(lambda: call_id in receiver.calls, "the call is sent")  # noqa: B023
            eventually(
                lambda: any(b"one.jsonl" in one.read_bytes() for one in tmp_path.glob("**/sent/*")), "a bookmark"
            )
        finally:
            sender.stop()
    assert receiver.calls == ["c1", "c2"]
    assert receiver.events[0]["labels"] == {"host": socket.gethostname()}


def test_what_goes_to_another_machine_is_compressed_and_the_server_takes_it(server, session_id, monkeypatch):
    monkeypatch.setattr(Remote, "is_local", False)
    monkeypatch.setenv("no_proxy", "*")
    requests = []
    with closing(Shipper(Remote(f"http://127.0.0.1:{server.port}", server.token), {}, None)) as shipper:
        shipper._client.event_hooks["request"].append(requests.append)
        shipper.ship([event_of(call(session_id, f"c{number}")) for number in range(50)])
    assert [request.headers["Content-Encoding"] for request in requests] == ["gzip"]
    server.settled(session_id, 50, pending=50)


def test_follow_tells_of_the_lines_that_it_skips(receiver, tmp_path):
    append(path := tmp_path / "run.jsonl", ndjson(call("s", "c1")) + b"oops\n")
    with Process(tmp_path / "send.log") as sender:
        sender.launch([*FOLLOWSPOT, "send", "--follow", path, "--to", receiver.url], scratch_environment(tmp_path))
        sender.wait_until(lambda: "run.jsonl:2: skipped" in sender.log, "it warns")
