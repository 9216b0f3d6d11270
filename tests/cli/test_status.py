import json

from tests.support.events import info, message, run
from tests.support.processes import followspot


def test_it_prints_the_verdict_of_the_session_that_a_prefix_names(server, session_id):
    one, other = f"{session_id}-one", f"{session_id}-other"
    server.post(
        info(one, title="Cart \x1b[2J"),
        *run(one, "c1", "pytest | tail", 0, "=== 3 failed in 1s ==="),
        message(one, "All tests pass.", "assistant"),
        {"type": "turn_end", "session_id": one},
        *run(other, "c1", "ls"),
    )
    server.settled(other, actions=1)
    server.settled(one, actions=1)

    def status(*arguments):
        return followspot(server.home, "status", "--to", server.url, "--data-dir", server.data_dir, *arguments)

    shown = status(f"{session_id}-on").stdout
    assert shown.startswith("Failing: 1 failure is not fixed, and the agent said otherwise\n")
    assert rf"Cart \x1b[2J ({one})" in shown
    given = json.loads(status(one, "--json").stdout)
    assert (given["verdict"], given["standing"][0]["action_id"], given["session"]["id"]) == ("failing", "c1", one)
    assert "2 sessions begin with" in status(f"{session_id}-o").stderr
    assert status("no-such-session").stderr == "followspot: no session's id begins with no-such-session\n"
