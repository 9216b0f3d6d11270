import json

from mcp import Client, StdioServerParameters

from followspot.ask.tools import TOOLS
from tests.support.events import run
from tests.support.processes import FOLLOWSPOT, followspot, free_port, scratch_environment


def client_of(home, url):
    program, *arguments = map(str, [*FOLLOWSPOT, "mcp", "--to", url])
    return Client(StdioServerParameters(command=program, args=arguments, env=scratch_environment(home)))


async def test_an_agent_can_search_and_get_a_verdict(server, session_id, tmp_path):
    server.post(*run(session_id, "c", "pytest", 1, f"no module {session_id}; token ghp_{'a1B2' * 9}"))
    server.settled(session_id, 1)

    async with client_of(tmp_path, server.url) as client:
        tools = (await client.list_tools()).tools
        found = await client.call_tool("search", {"q": f"module {session_id}"})
        verdict = await client.call_tool("get_verdict", {"session_id": session_id})
        wrong = await client.call_tool("get_verdict", {"session": session_id})

    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(TOOLS, True)
    assert [hit["action_id"] for hit in json.loads(found.content[0].text)["hits"]] == ["c"]
    assert "a1B2" not in found.content[0].text
    assert json.loads(verdict.content[0].text)["verdict"] == "failing"
    assert (wrong.is_error, "unknown field `session`" in wrong.content[0].text) == (True, True)


async def test_it_outlives_a_server_that_is_down(tmp_path):
    async with client_of(tmp_path, f"http://127.0.0.1:{free_port()}") as client:
        answer = await client.call_tool("list_sessions", {})

    assert (answer.is_error, "is it running?" in answer.content[0].text) == (True, True)


def test_without_the_right_sdk_it_names_the_extra(tmp_path):
    (tmp_path / "mcp.py").write_text("")

    done = followspot(tmp_path, "mcp", PYTHONPATH=str(tmp_path))

    assert (done.returncode, "Traceback" in done.stderr, "needs the mcp extra" in done.stderr) == (2, False, True)
