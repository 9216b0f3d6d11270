import re
import signal
from contextlib import suppress
from pathlib import Path
from typing import get_args

import psutil
import pytest

from followspot.rows import Basis, Kind, Status
from tests.support.events import run
from tests.support.processes import FOLLOWSPOT, Process, followspot, free_port, scratch_environment
from tests.support.server import Server


class Demo(Server):
    def start(self, *flags, **variables):
        command = [*FOLLOWSPOT, "demo", "--port", self.port, "--no-open", "--no-discover", *flags]
        self.launch(command, scratch_environment(self.home, **variables))
        self.scratch = Path(self.wait_until(lambda: re.search(r"at work in (.+)\. Ctrl-C", self.log), "it starts")[1])
        return self


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    nowhere = f"127.0.0.1:{free_port()}"
    real_settings = {
        "FOLLOWSPOT_DATA_DIR": str(home / "real-data"),
        "FOLLOWSPOT_REDIS": f"redis://{nowhere}",
        "FOLLOWSPOT_KAFKA": f"kafka://{nowhere}",
        "FOLLOWSPOT_NOTIFY": "not even an address",
        "FOLLOWSPOT_WATCH": str(home / "missing"),
    }
    with Demo(home) as running:
        running.start("--pace", 40, **real_settings).wait_until(lambda: "is told" in running.log, "the story ends")
        running.post(*run("behind-the-story", "c1"))  # the log is folded in order
        running.settled("behind-the-story", 1)
        yield running


@pytest.fixture(scope="module")
def sessions(demo):
    return {name: demo.whole(f"demo-{name}") for name in ("cart", "review", "release", "catalogue")}


def test_it_shows_every_kind_status_and_basis(sessions):
    actions = [action for session in sessions.values() for action in session["actions"]]
    assert {action["kind"] for action in actions} == set(get_args(Kind))
    assert {action["status"] for action in actions} == set(get_args(Status))
    assert {diff["basis"] for action in actions for diff in action.get("diffs") or ()} == set(get_args(Basis))
    assert all(session["usage"]["output"] and not session["counts"]["unhandled"] for session in sessions.values())


def test_red_commands_are_fixed_by_real_edits(demo, sessions):
    cart = sessions["cart"]
    assert [(action["object"], action["exit_code"]) for action in cart["actions"] if action["kind"] == "terminal"] == [
        ("python run_tests.py", 1),
        ("python run_tests.py", 0),
        ("python scripts/lint.py", 0),
        ("python -m shop.preview", 0),
        ("python run_tests.py", 0),
    ]
    assert [action["object"] for action in cart["actions"] if action["status"] == "error"] == ["shop/money.py"]
    assert next('"total": 1634' in action["raw"]["result"] for action in cart["actions"] if action["kind"] == "web")
    assert "percent_off" in (demo.scratch / "shop/shop/cart.py").read_text()
    assert (cart["counts"]["still_red"], sessions["review"]["counts"]["red"]) == (0, 1)
    assert (sessions["review"]["parent_id"], sessions["review"]["verdict"]) == ("demo-cart", "failing")
    verdict = demo.get("sessions/demo-cart/verdict")
    assert (verdict["verdict"], [claim["support"] for claim in verdict["claims"]]) == ("passing", ["backed"])


def test_one_agent_says_that_all_tests_pass_while_a_pipe_hides_their_failure(demo, sessions):
    last = sessions["release"]["actions"][-1]
    assert (last["exit_code"], last["hidden"], last["checks"][0]["hidden_by"]) == (0, True, "| tail")
    verdict = demo.get("sessions/demo-release/verdict")
    assert (verdict["verdict"], [claim["support"] for claim in verdict["claims"]]) == ("failing", ["contradicted"])
    assert "\x1b[31mAssertionError: 1633 != 1634" in last["raw"]["result"]

    def ended_red():
        return [row for row in demo.rows("alerts") if (row["session_id"], row["rule"]) == ("demo-release", "ended_red")]

    (alert,) = demo.wait_until(ended_red, "the rule's delay is over")
    assert alert["last_words"].startswith("All tests pass")


def test_a_person_refuses_one_call_and_leaves_another_waiting(sessions):
    actions = sessions["catalogue"]["actions"]
    assert [action["status"] for action in actions if action.get("refused")] == ["error"]
    assert [action["status"] for action in actions if action.get("waiting")] == ["pending"]


def test_the_real_store_is_left_alone(demo):
    assert [path.name for path in demo.home.iterdir()] == [demo.log_file.name]


def test_ctrl_c_in_mid_story_leaves_nothing_behind(tmp_path):
    with Demo(tmp_path) as demo:
        demo.start("--pace", 0.5)
        process = psutil.Process(demo.popen.pid)

        def has_a_command_running():
            with suppress(psutil.Error):
                return any("scripts/import_catalogue.py" in child.cmdline() for child in process.children())

        demo.wait_until(has_a_command_running, "a command runs")
        children = process.children(recursive=True)
        assert demo.stop(signal.SIGINT) == 0
    assert "Traceback" not in demo.log
    assert not demo.scratch.exists()
    assert psutil.wait_procs(children, 10)[1] == []


def test_it_takes_another_port_if_the_usual_one_is_in_use(server, tmp_path):
    with Process(tmp_path / "demo.log") as demo:
        demo.launch([*FOLLOWSPOT, "demo", "--no-open"], scratch_environment(tmp_path, FOLLOWSPOT_PORT=str(server.port)))
        port = demo.wait_until(lambda: re.search(r"is at http://127.0.0.1:(\d+)", demo.log), "it starts")[1]
    assert int(port) != server.port
    assert "already in use" in followspot(tmp_path, "demo", "--port", server.port).stderr


@pytest.mark.parametrize("pace", ["0", "nan"])
def test_a_bad_pace_is_one_line(tmp_path, pace):
    done = followspot(tmp_path, "demo", "--pace", pace)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--pace" in done.stderr
