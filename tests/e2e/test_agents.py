import json

import pytest

from tests.e2e import agents
from tests.e2e.script import CACHED, FRESH, WRITTEN, Reply
from tests.e2e.stage import SLOW_TESTS, Stage, found_session
from tests.support.processes import followspot
from tests.support.server import session_path
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(900)


def commands(session):
    return {action["object"]: action["exit_code"] for action in session["actions"] if action["kind"] == "terminal"}


@pytest.mark.parametrize("agent_type", agents.ALL, ids=lambda agent_type: agent_type.__name__)
def test_an_agent_is_found_and_followed_with_no_set_up(agent_type, modules, own_server):
    server = own_server.start(discover=True)
    stage = Stage(agent_type, modules, server.home)
    agent, notes = stage.agent, stage.project / "NOTES.md"
    first = [
        Reply("Notes first.", [agent.write("call_write", notes, "one\ntwo\n")]),
        Reply(calls=[agent.run("call_tests", SLOW_TESTS)]),
        *(Reply(calls=[call]) for call in agent.delegate("call_task", "Check the stock")),
        Reply("All tests pass."),
    ]
    delegated = [Reply(calls=[agent.run("call_check", "touch checked; exit 2")]), agent.report_back("Checked.")]
    second = [Reply(calls=[agent.run("call_echo", "echo Error: none")]), Reply("Done.")]

    with stage.running("Fix the discount", {"Fix the discount": first, "Check the stock": delegated}):
        session_id = found_session(server)

        def shows_the_tests_running():
            actions = server.rows(session_path(session_id, "/actions"))
            return any(action["status"] == "pending" and SLOW_TESTS in (action["object"] or "") for action in actions)

        eventually(shows_the_tests_running, seconds=60)
        stage.release_tests()
    stage.run("Wrap up", second, agent.resume(session_id))

    def has_come_to_rest():
        session, replies = server.whole(session_id), stage.replies_to("Fix the discount", "Wrap up")
        assert session["usage"] == {"input": FRESH * replies, "cached": CACHED * replies, "output": WRITTEN * replies}
        assert (session["state"], session["counts"]["pending"], session["counts"]["turns"]) == ("idle", 0, 2)
        return session

    session = eventually(has_come_to_rest)
    assert (session["agent"], session["cwd"], session["counts"]["red"]) == (agent.name, str(stage.project), 1)
    assert session["model"]
    assert commands(session).items() >= {SLOW_TESTS: 3, "echo Error: none": 0}.items()
    assert [(file["path"], file["state"], file["added"]) for file in session["files"]] == [(str(notes), "created", 2)]

    [child_id] = (action["child_id"] for action in session["actions"] if action["kind"] == "subtask")
    child = server.whole(child_id)
    assert (child["parent_id"], commands(child), child["files"]) == (session_id, {"touch checked; exit 2": 2}, [])
    assert {row["id"] for row in server.rows("sessions")} <= {session_id, child_id}

    piped = followspot(server.home, "report", "-", "--json", stdin=stage.stream.read_bytes())
    streamed = next(each for each in json.loads(piped.stdout)["sessions"] if each["id"] == session_id)
    assert commands(streamed)[SLOW_TESTS] == (3 if streamed["exit_codes"] else None)
    assert streamed["usage"] == session["usage"] or agent.stream_counts_subagents


@pytest.mark.parametrize("agent_type", [agents.ClaudeCode, agents.OpenCode, agents.Codex], ids=lambda each: each.name)
def test_a_fork_does_not_alert_again_for_its_history(agent_type, modules, own_server):
    server = own_server.start(discover=True)
    stage = Stage(agent_type, modules, server.home)
    stage.release_tests()
    stage.run("Fix the discount", [Reply(calls=[stage.agent.run("call_tests", SLOW_TESTS)]), Reply("Done.")])
    original = found_session(server)
    eventually(lambda: server.rows("alerts"), "the first alert")

    own_work = [Reply(calls=[stage.agent.run("call_own", "exit 4")]), Reply("Forked.")]
    stage.run("Try another way", own_work, stage.agent.fork(original))

    def alerted_in_the_fork():
        return {alert["exit_code"] for alert in server.rows("alerts") if alert["session_id"] != original}

    eventually(lambda: 4 in alerted_in_the_fork(), "an alert for the fork's own failure")
    [fork] = (row["id"] for row in server.rows("sessions") if row["id"] != original)
    eventually(lambda: server.session(fork)["state"] == "idle", "the end of the fork's turn")
    assert alerted_in_the_fork() == {4}
    assert server.session(fork)["usage"]["output"] == WRITTEN * len(own_work)
