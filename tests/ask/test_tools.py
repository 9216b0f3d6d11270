"""The tools, against a running server."""

import json

import httpx
import pytest

from followspot.ask.record import Record, ToolError
from followspot.ask.tools import call_tool
from followspot.masking import Masker
from tests.support.events import call, info, message, run

SECRET = "ghp_" + "a1B2" * 9
TURN_END = {"type": "turn_end"}


@pytest.fixture
async def use(server):
    async with httpx.AsyncClient(base_url=server.url, headers=server.http.headers, trust_env=False) as client:
        yield lambda tool, scope=None, **arguments: call_tool(Record(client, Masker(), scope), tool, arguments)


def tell_story(server, session):
    server.post(
        info(session, cwd=f"/srv/{session}", agent="codex"),
        message(session, "Fix the cart"),
        *run(session, "../t", "pytest | tail", 0, f"FAILED test_{session}\n=== 2 failed, 3 passed in 0.1s ==="),
        message(session, "All tests pass.", "assistant", model="gpt-5", usage={"output": 1000}),
        TURN_END | {"session_id": session},
    )
    server.settled(session, 1)


async def test_the_tools_lead_from_a_list_to_the_output(server, session_id, use):
    tell_story(server, session_id)

    [listed] = (await use("list_sessions", project=session_id, verdict="failing"))["sessions"]
    verdict = await use("get_verdict", session_id=listed["session_id"])
    feed = await use("get_feed", session_id=session_id)
    action = await use("get_action", session_id=session_id, action_id=verdict["standing"][0]["action_id"])
    [hit] = (await use("search", q=f"failed TEST_{session_id}"))["hits"]
    usage = await use("get_usage", by="model", project=session_id)

    assert [claim["support"] for claim in verdict["claims"]] == ["contradicted"]
    assert [row.get("text") or row["object"] for row in feed["feed"]] == [
        "Fix the cart",
        "pytest | tail",
        "All tests pass.",
    ]
    assert "2 failed, 3 passed" in action["output"]
    assert hit["action_id"] == "../t"
    assert [(group["name"], group["cost"]["usd"]) for group in usage["groups"]] == [("gpt-5", 0.01)]


async def test_a_scope_keeps_other_sessions_out(server, session_id, use):
    other = session_id + "-other"
    tell_story(server, session_id)
    tell_story(server, other)

    for scope in ({"project": [other]}, {"q": [other]}, {"parent": [other]}):
        assert [one["session_id"] for one in (await use("list_sessions", scope))["sessions"]] == [other]
        assert {hit["session_id"] for hit in (await use("search", scope, q=f"test_{session_id}"))["hits"]} == {other}
        with pytest.raises(ToolError, match="no such session"):
            await use("get_feed", scope, session_id=session_id)


@pytest.mark.parametrize("before", [100, 590, 1480, 60_000])
async def test_no_part_of_a_secret_gets_out_wherever_a_text_is_cut(server, session_id, use, before):
    text = f"{'x ' * (before // 2)}{SECRET} {session_id}-after {'y ' * 1720}"
    server.post(message(session_id, text), *run(session_id, "c", f"pytest {text}", 1, text + text))
    server.settled(session_id, 1)

    results = [
        await use("list_sessions", q=session_id),
        await use("get_verdict", session_id=session_id),
        await use("get_feed", session_id=session_id),
        await use("get_action", session_id=session_id, action_id="c"),
        await use("get_action", session_id=session_id, action_id="c", around="-after"),
        await use("search", q=f"{session_id}-after"),
    ]

    assert "a1B2" not in json.dumps(results)
    assert f"‹masked:github› {session_id}-after" in results[4]["output"]
    assert len(results[5]["hits"]) == 2
    assert (await use("search", q=SECRET[:12]))["hits"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("delete", {}, "there is no tool 'delete'"),
        ("search", {}, "missing required field `q`"),
        ("search", {"q": "a", "limit": 9999}, "<= 50"),
        ("list_sessions", {"since": "whenever"}, "since"),
        ("get_verdict", {"session_id": ".."}, "no such session"),
    ],
)
async def test_a_wrong_call_is_told_why(use, tool, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        await use(tool, **arguments)


async def test_a_secret_that_only_its_field_or_option_names_stays_in(server, session_id, use):
    arguments = {"password": f"{session_id}-one", "argv": ["login", "--token", f"{session_id}-two"]}
    server.post(call(session_id, "c", tool="login", arguments=arguments))
    server.settled(session_id, 1, pending=1)

    action = await use("get_action", session_id=session_id, action_id="c")
    found = await use("search", q=f"{session_id}-")

    assert json.loads(action["arguments"]) == {"password": "‹masked›", "argv": ["login", "--token", "‹masked›"]}
    assert found["hits"] == []


async def test_a_long_progress_begins_with_a_whole_line(server, session_id, use):
    output = f"{SECRET}\n".ljust(64 * 1024 + 10, "y")
    progress = {"type": "tool_progress", "session_id": session_id, "call_id": "c", "output": output}
    server.post(call(session_id, "c"), progress, *run(session_id, "d"))
    server.settled(session_id, 2, pending=1)

    assert (await use("get_action", session_id=session_id, action_id="c"))["output"].startswith("yyy")
