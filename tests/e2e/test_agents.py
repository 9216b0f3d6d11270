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


def each_agent(ability="command"):
    able = [agent_type for agent_type in agents.ALL if getattr(agent_type, ability, None)]
    return pytest.mark.parametrize("agent_type", able, ids=lambda agent_type: agent_type.__name__)


def see_the_tests_run(server, stage):
    """Returns the session's id, and lets the tests end, once they show as running."""
    session_id = found_session(server)

    def shows_the_tests_running():
        actions = server.rows(session_path(session_id, "/actions"))
        return any(action["status"] == "pending" and SLOW_TESTS in (action["object"] or "") for action in actions)

    eventually(shows_the_tests_running, seconds=180)
    stage.release_tests()
    return session_id


@each_agent()
def test_an_agent_is_found_and_followed_with_no_set_up(agent_type, modules, own_server):
    server = own_server.start(discover=True)
    stage = Stage(agent_type, modules, server.home)
    agent, notes = stage.agent, stage.project / "NOTES.md"
    first = [
        Reply("Notes first.", [agent.write("call_write", notes, "one\ntwo\n")]),
        Reply(calls=[agent.run("call_tests", SLOW_TESTS)]),
        *(Reply(calls=[call]) for call in (agent.delegate("call_task", "Check the stock") if agent.delegate else ())),
        Reply(calls=[agent.run("call_echo", "echo Error: none")]),
        Reply("All tests pass."),
    ]
    delegated = [Reply(calls=[agent.run("call_check", "touch checked; exit 2")]), agent.report_back("Checked.")]

    with stage.running("Fix the discount", {"Fix the discount": first, "Check the stock": delegated}):
        session_id = see_the_tests_run(server, stage)
    if agent.resume:
        stage.run("Wrap up", [Reply(calls=[agent.run("call_last", "true")]), Reply("Done.")], agent.resume(session_id))

    def has_come_to_rest():
        session, replies = server.whole(session_id), stage.replies_to("Fix the discount", "Wrap up")
        each = {"input": FRESH, "cached": CACHED, "output": WRITTEN, "cache_write": agent.cache_write}
        assert session["usage"].items() >= {name: count * replies for name, count in each.items()}.items()
        assert (session["state"], session["counts"]["pending"]) == (agent.state_at_rest, 0)
        assert session["counts"]["turns"] == (2 if agent.resume else 1)
        return session

    session = eventually(has_come_to_rest)
    assert (session["agent"], session["cwd"], session["counts"]["red"]) == (agent.name, str(stage.project), 1)
    assert session["model"]
    assert session["resume"].endswith(" ".join(agent.resume(session_id)) if agent.resume else session_id)
    assert commands(session).items() >= {SLOW_TESTS: 3, "echo Error: none": 0}.items()
    assert [(file["path"], file["state"], file["added"]) for file in session["files"]] == [(str(notes), "created", 2)]

    others = [row["id"] for row in server.rows("sessions", parent=session_id) if row["id"] != session_id]
    assert len(others) == bool(agent.delegate)
    for child in map(server.whole, others):
        assert (child["parent_id"], commands(child), child["files"]) == (session_id, {"touch checked; exit 2": 2}, [])
    linked = [action.get("child_id") for action in session["actions"] if action["kind"] == "subtask"]
    assert linked == (others if agent.links_subagents else [None])
    assert {row["id"] for row in server.rows("sessions")} <= {session_id, *others}

    if agent.has_stream:
        piped = followspot(server.home, "report", "-", "--json", stdin=stage.stream.read_bytes())
        streamed = next(each for each in json.loads(piped.stdout)["sessions"] if not each["parent_id"])
        assert commands(streamed)[SLOW_TESTS] == (3 if streamed["exit_codes"] else None)
        assert streamed["usage"] == session["usage"] or not agent.stream_has_own_tokens


@each_agent("records_its_failure")
def test_a_run_that_the_models_api_refuses_shows_why(agent_type, modules, own_server):
    server = own_server.start(discover=True)
    stage = Stage(agent_type, modules, server.home)
    stage.run("Fix the discount", [Reply(calls=[stage.agent.run("call_echo", "true")]), Reply(error="Out of credit")])
    session_id = found_session(server)
    assert "Out of credit" in eventually(lambda: server.session(session_id)["error"], "the run's error")


@each_agent("acp")
def test_an_agent_is_followed_over_acp(agent_type, modules, own_server):
    stage = Stage(agent_type, modules, own_server.home)
    stage.stream.touch()
    server, notes = own_server.start("--watch", stage.stream), stage.project / "NOTES.md"
    calls = [stage.agent.write("call_write", notes, "one\ntwo\n"), stage.agent.run("call_tests", SLOW_TESTS)]
    replies = [*(Reply(calls=[call]) for call in calls), Reply("All tests pass.")]

    with stage.running("Fix the discount", {"Fix the discount": replies}, by_acp=True):
        session_id = see_the_tests_run(server, stage)

    eventually(lambda: server.session(session_id)["state"] == "idle", "the end of the turn")
    piped = followspot(server.home, "report", "-", "--json", stdin=stage.stream.read_bytes())
    for session in (server.whole(session_id), *json.loads(piped.stdout)["sessions"]):
        assert (session["agent"], commands(session)) == (stage.agent.name, {SLOW_TESTS: 3})
        assert [(file["path"], file["added"]) for file in session["files"]] == [(str(notes), 2)]


@each_agent("fork")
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
