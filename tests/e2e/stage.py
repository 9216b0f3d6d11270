"""A small project in which one agent works, cut off from the network and from the real user's files."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import msgspec

from tests.e2e.script import SERVED
from tests.support.programs import program
from tests.support.waiting import eventually

ISOLATED = ["--user", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
"""The flags of `unshare`. Whatever the agent leaves running ends with it."""
SLOW_TESTS = "./run-tests"
"""Runs until `release_tests`, then fails with 3."""

_FILES = {
    "wait-for": '#!/bin/sh\nfor _ in $(seq 1200); do [ -e "$1" ] && exit 0; sleep 0.1; done\nexit 99\n',
    "run-tests": "#!/bin/sh\necho 'collected 2 tests'\n./wait-for released\necho 'FAILED test_discount'\nexit 3\n",
}


def found_session(server):
    """The id of the one session that is no subagent's, once the server has found it."""
    [session] = eventually(lambda: [row for row in server.rows("sessions") if not row["parent_id"]], "a session", 180)
    return session["id"]


class Stage:
    def __init__(self, agent_type, modules, home):
        self.home, self.project = home, home / "shop"
        self.agent = agent_type(modules, home, self.project)
        self.stream = home / "stream.jsonl"
        """What the agent printed, over all its runs."""
        self._complaints = home / "stderr.log"
        (home / "tmp").mkdir(parents=True)
        ripgrep = self.agent.installed("@openai/codex-linux-*/vendor/*/codex-path")
        self._environment = self.agent.set_up() | {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": f"/usr/bin:/bin:{ripgrep}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        self._make_project()

    @contextmanager
    def running(self, prompt, script, going_on=(), *, by_acp=False):
        """The agent works during the block, and is waited for at its end. `going_on` resumes or forks."""
        script_file = self.home / "script.json"
        script_file.write_bytes(msgspec.json.encode(script))
        model = [sys.executable, "-m", "tests.e2e.model", script_file, self.project]
        editor = [sys.executable, Path(__file__).with_name("editor.py"), prompt]
        agent = [*editor, *self.agent.acp()] if by_acp else self.agent.command(prompt, going_on)
        command = [program("unshare"), *ISOLATED, *model, *agent]
        is_refused = any(reply.error for replies in script.values() for reply in replies)
        with self.stream.open("ab") as out, self._complaints.open("ab") as err:
            options = {"env": self._environment, "stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            process = subprocess.Popen(command, cwd=Path(__file__).parents[2], **options)
        try:
            yield
            assert process.wait(300) == 0 or is_refused
        finally:
            process.kill()
            process.wait()
            print(self._complaints.read_text(errors="replace")[-3000:])

    def run(self, prompt, replies, going_on=()):
        with self.running(prompt, {prompt: replies}, going_on):
            pass

    def replies_to(self, *prompts):
        """It can exceed the script: Codex asks once more if a subagent reports just as the turn ends."""
        return sum(prompt in prompts for prompt in (self.home / SERVED).read_text().splitlines())

    def release_tests(self):
        (self.project / "released").touch()

    def _make_project(self):
        self.project.mkdir()
        for name, text in _FILES.items():
            (self.project / name).write_text(text)
            (self.project / name).chmod(0o755)
        git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
            subprocess.run([*git, *step], cwd=self.project, env=self._environment, check=True, capture_output=True)
