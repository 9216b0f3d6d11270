"""The real agents, connected. The server must share the agent's network, so each scene runs wholly inside it."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import msgspec
import pytest

from tests.e2e.agents import ClaudeCode, OpenCode, OpenCode2
from tests.e2e.script import Reply
from tests.e2e.stage import ISOLATED, Stage, found_session
from tests.support.processes import followspot, free_port
from tests.support.programs import program
from tests.support.server import Server, session_path
from tests.support.waiting import eventually

PROMPT = "Leave a mark"


@contextmanager
def started(stage, command, **options):
    with subprocess.Popen(command, cwd=stage.project, env=stage._environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def until_state(server, session, state):
    eventually(lambda: server.session(session)["state"] == state, f"the session is {state}", 60)


def until_the_call(server, session, **wanted):
    def is_so():
        rows = server.rows(session_path(session, "/actions"))
        assert [{name: row.get(name, False) for name in wanted} for row in rows] == [wanted]
        return True

    eventually(is_so, f"the call has {wanted}", 60)


def claude_code_asks(stage, server):
    flags = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    command = [stage.agent.command(PROMPT, ())[0], "-p", *flags, "--permission-prompt-tool", "stdio"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started(stage, [*command, "--permission-mode", "default"], **pipes) as claude:

        def say(**record):
            print(json.dumps(record), file=claude.stdin, flush=True)

        def hear(kind):
            return next(record for record in map(json.loads, claude.stdout) if record["type"] == kind)

        say(type="user", message={"role": "user", "content": PROMPT})
        asked, session = hear("control_request"), found_session(server)
        until_the_call(server, session, waiting=True)
        allow = {"behavior": "allow", "updatedInput": asked["request"]["input"]}
        say(
            type="control_response",
            response={"subtype": "success", "request_id": asked["request_id"], "response": allow},
        )
        until_the_call(server, session, waiting=False, exit_code=0)
        hear("result")
        claude.stdin.close()
        assert claude.wait(60) == 0
    until_state(server, session, "ended")


def opencode_asks(stage, server):
    settings = json.loads((stage.home / ".config/opencode/opencode.json").read_text())
    stage.agent.save(".config/opencode/opencode.json", settings | {"permission": {"bash": "ask"}})
    port = free_port()
    with (
        started(stage, [stage.agent.command(PROMPT, ())[0], "serve", "--port", str(port)]),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=10, trust_env=False) as opencode,
    ):
        session = eventually(lambda: opencode.post("/session", json={}).json()["id"], "OpenCode answers", 90)
        opencode.post(f"/session/{session}/prompt_async", json={"parts": [{"type": "text", "text": PROMPT}]})
        until_the_call(server, session, waiting=True)
        [asked] = opencode.get("/permission").json()
        opencode.post(f"/permission/{asked['id']}/reply", json={"reply": "once"}).raise_for_status()
        until_the_call(server, session, waiting=False, exit_code=0)


def a_run_ends(stage, server):
    with started(stage, stage.agent.command(PROMPT, ()), stdin=subprocess.DEVNULL) as agent:
        assert agent.wait(120) == 0
    until_state(server, found_session(server), "ended")


def the_server_is_down(stage, server):
    server.stop()
    with started(stage, stage.agent.command(PROMPT, ()), stdin=subprocess.DEVNULL) as agent:
        assert agent.wait(120) == 0


SCENES = [
    (ClaudeCode, claude_code_asks),
    (OpenCode, opencode_asks),
    *((agent, scene) for agent in (ClaudeCode, OpenCode, OpenCode2) for scene in (a_run_ends, the_server_is_down)),
]


@pytest.mark.timeout(300)
@pytest.mark.parametrize(("agent", "scene"), SCENES)
def test_a_connected_agent(agent, scene, modules, tmp_path):
    call = agent(modules, tmp_path, tmp_path).run("call_mark", "touch mark")
    (tmp_path / "script.json").write_bytes(msgspec.json.encode({PROMPT: [Reply(calls=[call]), Reply("Done.")]}))
    root, home = Path(__file__).parents[2], tmp_path / "home"
    model = [sys.executable, "-m", "tests.e2e.model", tmp_path / "script.json", root]
    play = [sys.executable, "-m", "tests.e2e.test_connect", str(SCENES.index((agent, scene))), modules, home]
    subprocess.run([program("unshare"), *ISOLATED, *model, *play], cwd=root, timeout=280, check=True)
    assert (home / "shop" / "mark").exists()


def play(number, modules, home):
    agent, scene = SCENES[int(number)]
    stage = Stage(agent, Path(modules), Path(home))
    with Server(stage.home) as server:
        server.start(discover=True)
        assert followspot(stage.home, "connect", agent.name, "--yes", "--data-dir", server.data_dir).returncode == 0
        scene(stage, server)


if __name__ == "__main__":
    play(*sys.argv[1:])
