import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.adapters import hooks
from followspot.errors import BadRecord
from followspot.events import SessionEnd, ToolProgress
from tests.support.events import call, result
from tests.support.fuzzing import damaged
from tests.support.server import session_path
from tests.support.waiting import eventually

ASKED = {"type": "permission.asked", "properties": {"sessionID": "s", "tool": {"callID": "c"}}}
WAITS = ToolProgress(session_id="s", waiting=True)


def named(name, **more):
    return {"hook_event_name": name, "session_id": "s"} | more


CASES = [
    ("claude-code", named("PermissionRequest"), WAITS),
    ("claude-code", named("PermissionRequest", agent_id="child"), ToolProgress(session_id="child", waiting=True)),
    ("claude-code", named("Notification", notification_type="permission_prompt"), WAITS),
    ("claude-code", named("Notification", notification_type="idle_prompt"), None),
    ("claude-code", named("PostToolUse", tool_use_id="c"), None),
    ("claude-code", named("SessionEnd"), SessionEnd(session_id="s")),
    ("gemini-cli", named("SessionEnd"), SessionEnd(session_id="s")),
    ("opencode", ASKED, ToolProgress(session_id="s", call_id="c", waiting=True)),
    ("opencode", {"event": ASKED | {"type": "permission.replied"}}, ToolProgress(session_id="s", call_id="c")),
    ("opencode", {"type": "session.ended", "properties": {"sessionID": "s"}}, SessionEnd(session_id="s")),
    ("opencode", {"type": "message.updated"}, None),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("agent", "payload", "event"), CASES)
def test_only_prompts_and_ends_give_events(agent, payload, event, encoding):
    assert hooks.read_hook(agent, json.dumps(payload).encode(encoding))[1:] == ([event] if event else [])


@given(st.sampled_from(list(hooks.AGENTS)), st.one_of(damaged(payload) for _, payload, _ in CASES))
def test_a_damaged_payload_is_read_or_refused(agent, payload):
    with suppress(BadRecord):
        assert all(0 < len(event.session_id) <= 256 for event in hooks.read_hook(agent, json.dumps(payload).encode()))


@pytest.mark.parametrize("hook_first", [False, True])
def test_a_prompt_marks_the_call_whichever_comes_first(server, session_id, hook_first):
    def prompt():
        answer = server.http.post("/api/v1/hooks/claude-code", json=named("PermissionRequest", session_id=session_id))
        assert (answer.status_code, answer.json()) == (202, {})

    steps = [lambda: server.post(call(session_id, "c")), prompt]
    for step in reversed(steps) if hook_first else steps:
        step()
    eventually(lambda: server.get(session_path(session_id, "/actions/c"))["waiting"], "the call waits")
    server.post(result(session_id, "c"))
    assert server.settled(session_id, 1)["state"] == "running"


@pytest.mark.parametrize(
    ("agent", "body", "status", "cause"),
    [
        ("emacs", "{}", 404, "claude-code"),
        ("claude-code", "{", 400, "not valid JSON"),
        ("claude-code", "[]", 400, "JSON object"),
        ("claude-code", '{"hook_event_name": "SessionEnd"}', 400, "session_id"),
        ("claude-code", json.dumps(named("SessionEnd", session_id="x" * 257)), 400, "256"),
    ],
)
def test_a_refusal_names_its_cause(server, agent, body, status, cause):
    answer = server.http.post(f"/api/v1/hooks/{agent}", content=body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]
