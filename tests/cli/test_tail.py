import os
import pty
import signal
import subprocess

import pytest

from tests.support.events import call, info, message, result, run
from tests.support.processes import FOLLOWSPOT, Process, scratch_environment

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b1m\u202e"


class Tail(Process):
    def start(self, server, *arguments):
        self.launch([*FOLLOWSPOT, "tail", "--data-dir", server.data_dir, *arguments], scratch_environment(server.home))
        return self

    def shows(self, text):
        self.wait_until(lambda: text in self.log, f"it shows {text!r}")


@pytest.fixture
def tail(tmp_path):
    with Tail(tmp_path / "tail.log") as process:
        yield process


def test_it_follows_a_session_from_before_its_start_to_its_end(server, session_id, tail):
    session = f"{session_id}/é?"
    tail.start(server, session).shows("Waiting for the session")
    server.post(info(session, agent="ci-bot"), message(session, "Fix the cart"), call(session, "c1"))
    tail.shows("pending   ran pytest")
    server.post({"type": "tool_progress", "session_id": session, "waiting": True})
    tail.shows("waiting for permission")
    output = "".join(f"line {number}\n" for number in range(50)) + "10%\r100%\n\x1b[31m1 failed\x1b[0m\n"
    server.post(result(session, "c1", 1, output), *run(session, "c2", "ls", 0, "quiet"))
    server.post(message(session, "All tests pass", "assistant"), {"type": "session_end", "session_id": session})
    tail.shows("is contradicted")
    assert tail.stop(signal.SIGINT) == 130
    lines = [" ".join(line.split()) for line in tail.log.strip().splitlines()]
    assert "> Fix the cart" in lines
    assert lines[lines.index("exit 1 ran pytest") + 1 :] == [
        "1 failed",
        "│ …",
        *(f"│ line {number}" for number in range(44, 50)),
        "│ 100%",
        "│ 1 failed",
        "exit 0 ran ls",
        "“All tests pass”",
        "-- the session has ended",
        "Failing: 1 failure is not fixed, and the agent said otherwise",
        "failed pytest",
        "1 failed",
        "claim “All tests pass” is contradicted: the last test run failed",
    ]


def test_agents_text_stays_inert(server, session_id, tail):
    server.post(
        info(session_id, title=HOSTILE, agent=HOSTILE, cwd=HOSTILE),
        message(session_id, HOSTILE),
        info(f"{session_id}{HOSTILE}", parent_id=session_id),
        *run(session_id, "..", HOSTILE, 1, f"{HOSTILE}printed"),
        {"type": "turn_end", "session_id": session_id},
    )
    tail.start(server, session_id).shows("the turn has ended")
    tail.shows("subagent")
    assert "printed" in tail.log
    assert not set(tail.log) & set("\x1b\x07\x9b\u202e")


def test_it_waits_for_a_session_and_misses_nothing_over_a_restart(own_server, tail):
    tail.start(own_server.start()).shows("Waiting for a session")
    own_server.post(call("s", "slow", "sleep 9"), *run("s", "before", "echo before"))
    tail.shows("echo before")
    tail.popen.send_signal(signal.SIGSTOP)
    own_server.stop()
    own_server.start().post(result("s", "slow"), *(one for n in range(150) for one in run("s", f"c{n}", f"echo {n}")))
    own_server.settled("s", 152)
    tail.popen.send_signal(signal.SIGCONT)
    tail.shows("echo 149")
    done = [line.partition(" ran ")[2] for line in tail.log.splitlines() if "exit 0" in line]
    assert done == ["echo before", "sleep 9", *(f"echo {n}" for n in range(150))]


@pytest.mark.parametrize(("no_color", "is_coloured"), [(None, True), ("1", False)])
def test_a_terminal_gets_colour_unless_asked_not_to(server, session_id, no_color, is_coloured):
    server.post(*run(session_id, "c", "make", 2))
    ours, theirs = pty.openpty()
    command = [*FOLLOWSPOT, "tail", session_id, "--to", server.url]
    with subprocess.Popen(command, env=scratch_environment(server.home, NO_COLOR=no_color), stdout=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"ran make" not in shown:
                shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
    assert (b"\x1b[31mexit 2" in shown, b"\x1b" in shown) == (is_coloured, is_coloured)


def test_an_excerpt_is_what_the_command_printed_without_the_tools_wrapping(server, session_id, tail):
    server.post(
        call(session_id, "c1"),
        result(session_id, "c1", 1, "Wall time: 1\nOutput:\nno rule", printed=[21, 28]),
        call(session_id, "c2"),
        result(session_id, "c2", 2, {"stdout": "built", "stderr": "no linker"}),
        {"type": "tool_call", "session_id": session_id, "call_id": "c3", "tool": "bash"},
        result(session_id, "c3", 3, "no command"),
        {"type": "turn_end", "session_id": session_id},
    )
    server.settled(session_id, actions=3)
    tail.start(server, session_id[:-1]).shows("the turn has ended")
    excerpts = [line.partition("│ ")[2] for line in tail.log.splitlines() if "│" in line]
    assert excerpts == ["no rule", "built", "no linker", "no command"]
