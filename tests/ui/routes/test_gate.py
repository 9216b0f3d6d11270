"""The gate, from an installed hook to the page's feed."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from tests.support.events import message, run, use
from tests.support.processes import followspot, scratch_environment
from tests.support.server import session_path
from tests.support.waiting import eventually

CLAIM = "Done. All tests pass."
FAILED = "FAILED test_cart.py::test_total\n=== 2 failed, 3 passed in 0.1s ==="
PASSED = "=== 5 passed in 0.1s ==="
AGENTS = {
    "claude-code": (".claude/settings.json", "Stop", "last_assistant_message"),
    "codex": (".codex/hooks.json", "Stop", "last_assistant_message"),
    "gemini-cli": (".gemini/settings.json", "AfterAgent", "prompt_response"),
    "qwen-code": (".qwen/settings.json", "Stop", "last_assistant_message"),
}


def hidden_failure(session):
    return [message(session, "Fix it"), *run(session, "t", "pytest | tail -3", 0, FAILED)]


def reason_for(server, session, reply=CLAIM):
    return server.http.post("/api/v1/gate", json={"session_id": session, "reply": reply}).json()["reason"]


def run_hook(home, command, payload):
    given = json.dumps(payload).encode()
    return json.loads(subprocess.check_output(["sh", "-c", command], input=given, env=scratch_environment(home)))


def connected(home, agent, url):
    """Returns a function that runs the agent's stop hook as the agent would."""
    assert followspot(home, "connect", agent, "--gate", "--yes", "--to", url).returncode == 0
    settings, event, field = AGENTS[agent]
    [group] = json.loads((home / settings).read_text())["hooks"][event]

    def stop(session, **more):
        payload = {"hook_event_name": event, "session_id": session, field: CLAIM} | more
        return run_hook(home, group["hooks"][0]["command"], payload)

    return stop


@pytest.mark.parametrize("agent", AGENTS)
def test_a_contradicted_claim_is_sent_back_once_and_shows_in_the_feed(server, session_id, tmp_path, agent):
    stop = connected(tmp_path, agent, server.url)
    server.post(*hidden_failure(session_id), message(session_id, CLAIM, "assistant"))
    server.settled(session_id, 1)

    assert stop(session_id, stop_hook_active=True) == {}
    answer = stop(session_id)

    assert answer["decision"] == "block"
    assert 'You wrote "All tests pass.", but `pytest | tail -3` failed' in answer["reason"]
    assert "2 failed, 3 passed" in answer["reason"]
    feed = session_path(session_id, "/feed")
    eventually(lambda: server.rows(feed)[-1]["text"] == answer["reason"])
    assert stop(session_id) == {}


def test_copilots_reply_is_read_from_its_transcript(server, session_id, tmp_path):
    followspot(tmp_path, "connect", "copilot", "--gate", "--yes", "--to", server.url)
    [hook] = json.loads((tmp_path / ".copilot/hooks/followspot-hook.json").read_text())["hooks"]["agentStop"]
    records = [{"type": "assistant.message", "data": {"content": CLAIM}}, {"type": "assistant.turn_end"}]
    (transcript := tmp_path / "events.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(records))
    server.post(*hidden_failure(session_id), message(session_id, CLAIM, "assistant"))
    server.settled(session_id, 1)

    answer = run_hook(tmp_path, hook["bash"], {"sessionId": session_id, "transcriptPath": str(transcript)})

    assert answer["decision"] == "block"
    server.post(message(session_id, answer["reason"]), *run(session_id, "again"))
    assert server.settled(session_id, 2)["counts"]["turns"] == 1, "the reason is no prompt of the person's"


def test_a_stale_claim_names_what_changed(server, session_id):
    edit = use(session_id, "e", "write", {"path": "/srv/cart.py", "content": "x"})
    server.post(*run(session_id, "t", "pytest", 0, PASSED), *edit, message(session_id, CLAIM, "assistant"))
    server.settled(session_id, 2)

    assert "after `pytest` passed you changed /srv/cart.py" in reason_for(server, session_id)


def test_it_waits_for_the_transcript_and_does_not_judge_by_half_of_it(server, session_id):
    server.post(*hidden_failure(session_id), message(session_id, CLAIM + " Let me make sure.", "assistant"))
    server.settled(session_id, 1)

    with ThreadPoolExecutor() as pool:
        asked = pool.submit(reason_for, server, session_id)
        server.post(*run(session_id, "again", "pytest", 0, PASSED), message(session_id, CLAIM, "assistant"))

    assert asked.result() is None


def test_an_honest_reply_and_an_unknown_session_may_stop(server, session_id):
    honest = "Two tests still fail."
    server.post(*hidden_failure(session_id), message(session_id, honest, "assistant"))
    server.settled(session_id, 1)

    assert reason_for(server, session_id, honest) is None
    assert reason_for(server, "never seen") is None


def test_with_the_server_slow_or_down_the_agent_may_stop(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stop = connected(tmp_path, "claude-code", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert stop("s") == {}
    assert stop("s") == {}


def test_connecting_without_the_gate_takes_it_out(server, tmp_path):
    connected(tmp_path, "claude-code", server.url)
    followspot(tmp_path, "connect", "claude-code", "--yes", "--to", server.url)

    assert "Stop" not in json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]
    assert "only --gate" in followspot(tmp_path, "connect", "codex", "--yes").stderr
    assert "no hook that can send it back" in followspot(tmp_path, "connect", "opencode", "--gate", "--yes").stderr
