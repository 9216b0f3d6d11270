import asyncio
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from followspot.client import Session, sender
from followspot.client.server import Server, Unreachable
from tests.support.processes import free_port, scratch_environment
from tests.support.server import session_path
from tests.support.waiting import eventually

ONE_CALL = """
from followspot.client import Session
with Session(sys.argv[1]) as session, session.tool("bash", {"command": "pytest"}) as call:
    call.result("1 failed", exit_code=1)
"""


@pytest.fixture
def session(server, session_id):
    return Session(session_id, agent="ci-bot", labels={"run": 7}, url=server.url, token=server.token)


def actions_of(server, session, count):
    assert session.flush(30)
    server.settled(session.id, count)
    return server.whole(session.id)["actions"]


def run_agent(script, home, session_id, seconds_at_exit=60, **variables):
    """It has long to flush, so that a busy machine loses nothing."""
    opening = f"import sys, followspot.client.sender as sender; sender._AT_EXIT = {seconds_at_exit}"
    command = [sys.executable, "-c", f"{opening}\n{script}", session_id]
    environment = scratch_environment(home, **variables)
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30, check=True)


def test_a_call_is_pending_until_its_block_ends(server, session):
    arguments = {"command": "pytest"}
    with session:
        session.message("user", "Fix it")
        with session.tool("bash", arguments, call_id="c1") as call:
            arguments["command"] = "changed meanwhile"
            call.progress(b"collected", waiting=True)
            eventually(lambda: server.session(session.id)["state"] == "waiting", "it waits")
            assert server.get(session_path(session.id, "/actions/c1"))["progress"] == "collected"
            call.result("1 failed", exit_code=1)
        session.message("assistant", "All tests pass", usage={"input": 5, "output": 2})
        session.end_turn()
    [action] = actions_of(server, session, 1)
    assert (action["object"], action["exit_code"], action["raw"]["result"]) == ("pytest", 1, "1 failed")
    eventually(lambda: server.session(session.id)["state"] == "ended", "it ends")
    row = server.session(session.id)
    assert (row["agent"], row["labels"], row["prompt"], row["usage"]["output"]) == ("ci-bot", {"run": "7"}, "Fix it", 2)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (ValueError("no good"), ("error", None, "ValueError: no good")),
        (KeyboardInterrupt(), ("error", None, "KeyboardInterrupt")),
        (subprocess.CalledProcessError(3, "make", b"out ", "err"), ("failed", 3, "out err")),
    ],
)
def test_the_agents_exception_is_recorded_and_let_through(server, session, error, outcome):
    with pytest.raises(type(error)) as raised, session.tool("bash", {"command": "make"}):
        raise error
    assert raised.value is error
    [action] = actions_of(server, session, 1)
    assert (action["status"], action["exit_code"], action["raw"]["result"]) == outcome


def test_threads_and_tasks_share_a_session(server, session):
    async def use(number):
        with session.tool("echo", number) as call:
            await asyncio.sleep(0)
            call.result(number)

    async def several(first):
        await asyncio.gather(*map(use, range(first, first + 10)))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda first: asyncio.run(several(first)), range(0, 40, 10)))
    raws = [action["raw"] for action in actions_of(server, session, 40)]
    assert {(raw["call"], raw["result"]) for raw in raws} == {(str(number), str(number)) for number in range(40)}


def test_a_rejected_event_is_logged_and_the_rest_arrive(server, session, caplog):
    session.message("narrator", "Once upon a time")
    with session.tool("lookup"):
        pass
    assert [action["status"] for action in actions_of(server, session, 1)] == ["ok"]
    assert "narrator" in caplog.text


def test_it_finds_this_machines_server_and_flushes_at_exit(server, session_id, tmp_path):
    local = {"FOLLOWSPOT_DATA_DIR": str(server.data_dir), "FOLLOWSPOT_TOKEN": None}
    done = run_agent(ONE_CALL, tmp_path, session_id, http_proxy=f"http://127.0.0.1:{free_port()}", **local)
    assert (server.settled(session_id, 1)["counts"]["red"], done.stderr) == (1, "")


def test_forked_children_send_their_own_events(server, session_id, tmp_path):
    script = """
import multiprocessing
from followspot.client import Session
session = Session(sys.argv[1])
def work():
    with session.tool("lookup"):
        pass
children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
for child in children:
    work()
    child.start()
for child in children:
    child.join()
"""
    run_agent(script, tmp_path, session_id, FOLLOWSPOT_TO=server.url)
    assert server.settled(session_id, 6)["counts"]["red"] == 0


def test_the_sender_imports_nothing_since_a_fork_would_inherit_the_lock(server, session_id, tmp_path):
    script = f"known = set(sys.modules)\n{ONE_CALL}\nsession.flush(30)\nprint(*set(sys.modules) - known)"
    assert run_agent(script, tmp_path, session_id, FOLLOWSPOT_TO=server.url).stdout == "\n"


@pytest.mark.parametrize(
    ("address", "token", "cause"),
    [
        (None, None, "has not run on this machine"),
        ("down", "any", "cannot be reached"),
        ("up", "wrong", "401"),
        ("up", "two\nlines", "not that of a followspot server"),
        ("http://[", "any", "not that of a followspot server"),
    ],
)
def test_trouble_is_one_warning_and_the_agent_ends_well(server, tmp_path, address, token, cause):
    url = {"up": server.url, "down": f"http://127.0.0.1:{free_port()}"}.get(address, address)
    [warning] = run_agent(ONE_CALL, tmp_path, "s", FOLLOWSPOT_TO=url, FOLLOWSPOT_TOKEN=token).stderr.splitlines()
    assert cause in warning


def test_a_server_that_hangs_does_not_keep_the_agent_alive(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        # Had it waited for the request to time out, there would be a warning.
        assert run_agent(ONE_CALL, tmp_path, "s", seconds_at_exit=0.3, FOLLOWSPOT_TO=url).stderr == ""


class Busy(BaseHTTPRequestHandler):
    def do_POST(self):
        lines = self.rfile.read(int(self.headers["Content-Length"])).splitlines()
        is_ready = self.server.ready.is_set()
        if is_ready:
            self.server.batches.append([json.loads(line) for line in lines])
        self.send_response(202 if is_ready else 503)
        self.end_headers()
        self.wfile.write(b'{"rejected": []}')


def test_through_an_outage_it_keeps_what_fits_and_sends_it_in_batches(monkeypatch, caplog):
    monkeypatch.setattr(sender, "_BUFFER_BYTES", 10_000)
    with HTTPServer(("127.0.0.1", 0), Busy) as busy:
        busy.ready, busy.batches = threading.Event(), []
        threading.Thread(target=busy.serve_forever, args=[0.01], daemon=True).start()
        session = Session(url=f"127.0.0.1:{busy.server_port}", token="any")
        for number in range(1000):
            session.message("assistant", f"{number:03}")
        eventually(lambda: "503" in caplog.text, "an attempt fails")
        assert not session.flush(0)
        busy.ready.set()
        assert session.flush(30)
        session.message("assistant", "afterwards")
        assert session.flush(30)
        busy.shutdown()
    *kept, last = (event["text"] for batch in busy.batches for event in batch if "text" in event)
    assert (kept[:40], last) == ([f"{number:03}" for number in range(40)], "afterwards")
    assert len(kept) < 100
    assert len(busy.batches) <= 3
    assert caplog.text.count("drops new events") == 1


def test_any_true_value_will_do_for_a_flag(server, session):
    with session.tool("fetch") as call:
        call.result("not found", is_error=404)
    assert actions_of(server, session, 1)[0]["status"] == "error"


def test_the_systems_proxy_settings_are_never_asked_since_that_crashes_a_fork_on_macos(server, session_id, monkeypatch):
    monkeypatch.setattr("urllib.request.getproxies", lambda: pytest.fail("asked the system"))
    monkeypatch.setattr("os.environ", {})
    seemingly_remote = Server(f"http://127.1:{server.port}", server.token, "")

    with pytest.raises(Unreachable, match="--allow-host"):
        seemingly_remote.post(b"{}\n")
