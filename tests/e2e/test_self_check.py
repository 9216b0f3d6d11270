"""The real agents check themselves: through the gate, and through the MCP tools.

The server must share the agent's network, so each scene runs wholly inside it.
"""

import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from tests.e2e.agents import ClaudeCode, Codex, Copilot, GeminiCli, QwenCode
from tests.e2e.script import Call, Reply
from tests.e2e.stage import ISOLATED, Stage, found_session
from tests.support.events import run
from tests.support.processes import FOLLOWSPOT, followspot
from tests.support.programs import program
from tests.support.server import Server, session_path
from tests.support.waiting import eventually

PROMPT = "Fix the cart"
CLAIM, CORRECTION = "All tests pass.", "I was wrong: one test still fails."
SENT_BACK = "hid its exit code: 1 failed"
"""The scripted model corrects itself only if it is told this."""
TRUSTING_HOOKS = {Codex: ["--dangerously-bypass-hook-trust"]}


def gate_script(agent):
    tests = agent.run("call_tests", f"{sys.executable} -m pytest -q | tail -3")
    return {PROMPT: [Reply(calls=[tests]), Reply(CLAIM)], SENT_BACK: [Reply(CORRECTION)]}


def the_gate_sends_it_back(stage, server):
    (stage.project / "test_cart.py").write_text("def test_total():\n    assert 1 + 1 == 3\n")
    connecting = followspot(stage.home, "connect", stage.agent.name, "--gate", "--yes", "--data-dir", server.data_dir)
    assert connecting.returncode == 0

    work(stage, stage.agent.command(PROMPT, TRUSTING_HOOKS.get(type(stage.agent), ())))

    def said():
        feed = server.rows(session_path(found_session(server), "/feed"))
        return [(row["role"], row["text"]) for row in feed if row["type"] == "message" and not row.get("housekeeping")]

    eventually(lambda: ("assistant", CORRECTION) in said(), "the agent corrects itself")
    assert [role for role, text in said() if SENT_BACK in text] == ["system"]
    assert server.session(found_session(server))["counts"]["turns"] == 1


def mcp_script(_):
    search = Call("call_search", "mcp__followspot__search", {"q": "econnrefused"})
    verdict = Call("call_verdict", "mcp__followspot__get_verdict", {"session_id": "last week"})
    return {PROMPT: [Reply(calls=[search]), Reply(calls=[verdict]), Reply("Done.")]}


def it_calls_the_mcp_tools(stage, server):
    server.post(*run("last week", "old", "pytest", 1, "ECONNREFUSED on port 5432"))
    claude = stage.agent.command(PROMPT, ())[0]
    work(stage, [claude, "mcp", "add", "followspot", "--", *FOLLOWSPOT, "mcp", "--data-dir", server.data_dir])

    work(stage, stage.agent.command(PROMPT, ["--allowedTools", "mcp__followspot"]))

    [session] = eventually(lambda: server.rows("sessions", agent="claude-code"))
    server.settled(session["id"], 2)
    search, verdict = (action["raw"]["result"] for action in server.whole(session["id"])["actions"])
    assert "ECONNREFUSED on port 5432" in search
    assert "failing" in verdict


def work(stage, command):
    options = {"cwd": stage.project, "env": stage._environment, "stdin": subprocess.DEVNULL}
    subprocess.run(command, timeout=200, check=True, **options)


SCENES = [
    *((agent, gate_script, the_gate_sends_it_back) for agent in (ClaudeCode, Codex, Copilot, GeminiCli, QwenCode)),
    (ClaudeCode, mcp_script, it_calls_the_mcp_tools),
]


@pytest.mark.timeout(300)
@pytest.mark.parametrize(("agent", "script", "scene"), SCENES)
def test_an_agent_checks_itself(agent, script, scene, modules, tmp_path):
    (tmp_path / "script.json").write_bytes(msgspec.json.encode(script(agent(modules, tmp_path, tmp_path))))
    root, number = Path(__file__).parents[2], str(SCENES.index((agent, script, scene)))
    model = [sys.executable, "-m", "tests.e2e.model", tmp_path / "script.json", root]
    play = [sys.executable, "-m", "tests.e2e.test_self_check", number, modules, tmp_path / "home"]
    subprocess.run([program("unshare"), *ISOLATED, *model, *play], cwd=root, timeout=280, check=True)


def play(number, modules, home):
    agent, _, scene = SCENES[int(number)]
    stage = Stage(agent, Path(modules), Path(home))
    with Server(stage.home) as server:
        scene(stage, server.start(discover=True))


if __name__ == "__main__":
    play(*sys.argv[1:])
