from tests.adapters.reading import fold, read, session_of
from tests.support.events import ndjson

OPENING = ({"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"})


def item(stage, kind, item_id="item_0", **fields):
    return {"type": f"item.{stage}", "item": {"id": item_id, "type": kind} | fields}


def run(command, code, total):
    return (
        *OPENING,
        item("started", "command_execution", command=command),
        item("completed", "command_execution", command=command, aggregated_output="", exit_code=code),
        {"type": "turn.completed", "usage": {"input_tokens": total, "cached_input_tokens": 10, "output_tokens": 1}},
    )


def test_a_resumed_thread_numbers_its_items_again_and_adds_up_its_tokens():
    session = session_of(*run("make", 2, 100), *run("make", 0, 250))
    assert (session.outcomes, session.tokens) == ([("failed", 2), ("ok", 0)], (240, 10, 1))
    assert session.row.counts.turns == 2


def test_a_run_resumed_into_another_pipe_loses_no_action():
    first, second = (read(ndjson(*records), path=None)[0] for records in (run("make", 0, 100), run("ls", 2, 250)))
    [session] = fold(first + second)
    assert session.outcomes == [("ok", 0), ("failed", 2)]


def test_a_command_is_pending_with_its_output_so_far():
    session = session_of(
        *OPENING,
        item("started", "command_execution", command="/bin/bash -lc 'echo \"a b\"'"),
        item("updated", "command_execution", aggregated_output="a b"),
    )
    [action] = session.actions.values()
    assert (action["status"], action["object"], action["progress"]) == ("pending", 'echo "a b"', "a b")


def test_each_change_of_the_plan_is_an_action():
    def plan(stage, done):
        return item(stage, "todo_list", items=[{"text": "Fix", "completed": done}])

    session = session_of(*OPENING, plan("started", False), plan("updated", True), plan("completed", True))
    assert [(each["object"], each["status"]) for each in session.actions.values()] == [("0/1", "ok"), ("1/1", "ok")]


def test_failures_are_red_and_warnings_are_not():
    session = session_of(
        *OPENING,
        item("completed", "error", message="A flag is deprecated"),
        item("completed", "file_change", changes=[{"path": "/a", "kind": "add"}], status="failed"),
        item("completed", "command_execution", command="rm -r .", status="declined", exit_code=-1),
        {"type": "turn.failed", "error": {"message": "Quota exceeded"}},
    )
    assert (session.outcomes, session.files) == ([("error", None)] * 2, {})
    assert (session.said, session.row.state) == ([("system", "Quota exceeded")], "idle")
