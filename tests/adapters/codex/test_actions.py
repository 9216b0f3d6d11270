import json

import pytest

from tests.adapters.codex.test_rollout import answer, call, event, exited, item, line, meta
from tests.adapters.reading import session_of

RUNNING = "Wall time: 1 seconds\nProcess running with session ID 5\nOutput:\n"
YIELDED = [meta(), call("c", "exec_command", cmd="make"), answer("c", RUNNING + "a\n")]


def poll(call_id, output, chars=""):
    return call(call_id, "write_stdin", session_id=5, chars=chars), answer(call_id, output)


def script(call_id, source, *printed, heading="Script completed"):
    return line("response_item", type="custom_tool_call", call_id=call_id, name="exec", input=source), script_answer(
        call_id, *printed, heading=heading
    )


def script_answer(call_id, *printed, heading="Script completed"):
    return answer(call_id, [{"text": text} for text in (f"{heading}\nWall time 1 seconds\nOutput:\n", *printed)])


def result(**outcome):
    return json.dumps({"wall_time_seconds": 1, "output": "out"} | outcome)


def commands(session):
    terminals = (action for action in session.actions.values() if action["kind"] == "terminal")
    return [(action["object"], action["status"], action["exit_code"]) for action in terminals]


def test_a_command_that_outlasts_its_yield_runs_on_with_what_its_polls_bring():
    [action] = session_of(*YIELDED, *poll("p1", RUNNING + "b\n")).actions.values()
    assert (action["status"], action["progress"]) == ("pending", "a\nb\n")


def test_the_poll_that_ends_it_turns_the_command_red_and_is_no_action():
    last = poll("p2", exited(3, "c\n"))
    session = session_of(*YIELDED, *poll("p1", RUNNING + "b\n") * 2, *last, *last)
    assert (session.outcomes, session.actions["c"]["printed"]) == ([("failed", 3)], "a\nb\nc\n")


def test_typing_into_a_command_is_an_action():
    assert session_of(*YIELDED, *poll("p", exited(130), chars="\x03")).outcomes == [("failed", 130), ("ok", None)]


def test_a_command_that_outlives_its_turn_is_done_until_its_code_comes():
    left = [*YIELDED, event("task_complete")]
    assert session_of(*left).outcomes == [("ok", None)]
    assert session_of(*left, *poll("p", exited(3))).outcomes == [("failed", 3)]


def test_a_script_gives_the_codes_that_it_printed_and_the_others_are_said_to_be_unknown():
    known = script("s1", "text(await tools.exec_command({workdir: 'a', cmd: 'echo \\'x\\''}))", result(exit_code=4))
    unknown = script("s2", 'text((await tools.exec_command({"cmd": "make"})).output)', "no rule")
    session = session_of(meta(), *known, *known, *unknown)
    assert commands(session) == [("echo 'x'", "failed", 4), ("make", "ok", None)]
    assert (session.row.counts.red, session.row.blind_spot) == (1, "unrecorded_commands")
    assert session_of(meta(), *known).row.blind_spot is None


def test_a_code_that_cannot_be_traced_to_its_command_is_the_scripts():
    source = "for (const cmd of all) text(await tools.exec_command({cmd}))"
    assert session_of(meta(), *script("s", source, result(exit_code=0), result(exit_code=2))).outcomes == [
        ("error", None)
    ]


def test_a_scripts_command_is_followed_through_a_wait_and_a_poll():
    session = session_of(
        meta(),
        *script("s1", "text(await tools.exec_command({cmd: `make`}))", heading="Script running with cell ID 7"),
        call("w", "wait", cell_id="7"),
        script_answer("w", result(session_id=5)),
        *script("s2", "text(await tools.write_stdin({session_id: 5}))", result(exit_code=2)),
    )
    assert (commands(session), session.row.counts.red) == ([("make", "failed", 2)], 1)


@pytest.mark.parametrize("mode", [None, "paginated"])
def test_a_command_that_has_an_item_is_not_read_from_its_script_too(mode):
    asked, answered = script("s", 'text(await tools.exec_command({cmd: "make"}))', result(exit_code=4))
    ran = item("CommandExecution", id="e", command="make", exit_code=4)
    records = [asked, answered, ran] if mode else [asked, ran, answered]
    assert commands(session_of(meta(history_mode=mode), *records)) == [("make", "failed", 4)]


@pytest.mark.parametrize(("state", "status"), [({"errored": "No quota"}, "error"), ({"completed": "Two"}, "ok")])
def test_a_subagent_that_fails_turns_its_call_red(state, status):
    spawned = [meta(), call("c", "spawn_agent", message="Count"), answer("c", '{"agent_id": "a1"}')]
    notice = f"<subagent_notification>\n{json.dumps({'agent_path': 'a1', 'status': state})}\n</subagent_notification>"
    notified = [line("response_item", type="message", role="user", content=[{"text": notice}])]
    waited = [call("w", "wait_agent"), answer("w", json.dumps({"status": {"a1": state}}))]
    for ending in (notified, waited):
        action = session_of(*spawned, *ending).actions["c"]
        assert (action["status"], action["child_id"]) == (status, "a1")


def test_a_subagent_that_is_known_by_its_path_reports_its_failure_in_a_message():
    started = item("SubAgentActivity", id="c", agent_thread_id="a1", agent_path="/root/count")
    report = [{"text": "Sender: /root/count\nPayload:\nAgent errored: No quota\n\nTry again."}]
    failed = line("response_item", type="agent_message", author="/root/count", content=report)
    action = session_of(meta(), call("c", "spawn_agent"), started, answer("c", "{}"), failed).actions["c"]
    assert (action["error"], action["child_id"]) == ("Agent errored: No quota", "a1")
