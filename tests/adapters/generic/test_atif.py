from tests.adapters.reading import read, session_of, sessions_of
from tests.support.events import ndjson


def trajectory(*steps, **fields):
    return {"schema_version": "ATIF-v1.7", "session_id": "run", "steps": list(steps)} | fields


def step(call_ids, *results, tool="bash_command", **fields):
    calls = [
        {"tool_call_id": call_id, "function_name": tool, "arguments": {"keystrokes": "ls\n"}} for call_id in call_ids
    ]
    return {"source": "agent", "tool_calls": calls, "observation": {"results": list(results)}} | fields


def outputs(session):
    return {call_id: action["raw"]["result"] for call_id, action in session.actions.items()}


def test_results_that_name_no_call_pair_within_their_step():
    session = session_of(
        trajectory(
            step("abc", {"content": "1"}, {"source_call_id": "a", "content": "0"}, {"content": "2"}),
            step("de", {"content": "one screen"}),
            step("f"),
            step("", {"content": "nobody's"}, source="system"),
        )
    )
    assert outputs(session) == {"a": "0", "b": "1", "c": "2", "d": "one screen", "e": "one screen", "f": None}
    assert session.row.exit_codes is False


def test_an_id_used_in_another_step_is_a_new_action():
    steps = (step("a", {"source_call_id": "a", "content": output}) for output in "12")
    assert outputs(session_of(trajectory(*steps))) == {"a": "1", "a#2": "2"}


def test_copied_context_is_left_out():
    counted = {"message": [{"type": "text", "text": "Hi"}], "metrics": {"prompt_tokens": 9, "cached_tokens": 4}}
    session = session_of(trajectory(step("a", is_copied_context=True, **counted), step("b", **counted)))
    assert (list(session.actions), session.said, session.tokens) == (["b"], [("assistant", "Hi")], (5, 4, 0))


def test_totals_count_only_where_the_steps_have_none():
    totals = {"total_prompt_tokens": 50, "total_completion_tokens": 3}
    assert session_of(trajectory(step("a"), final_metrics=totals)).tokens == (50, 0, 3)
    assert session_of(trajectory(step("a", metrics={"prompt_tokens": 9}), final_metrics=totals)).tokens == (9, 0, 0)


def test_an_embedded_subagent_is_a_session_with_a_parent():
    delegation = step("a", {"subagent_trajectory_ref": [{"trajectory_id": "helper"}]}, tool="task")
    parent, child = sessions_of(
        trajectory(delegation, subagent_trajectories=[trajectory(step("b"), trajectory_id="helper")])
    )
    assert (parent.actions["a"]["child_id"], child.row.id, child.row.parent_id) == ("helper", "helper", "run")


def test_trajectories_with_one_name_or_none_stay_apart():
    found = sessions_of([trajectory(step("a")), trajectory(step("a")), trajectory(step("a"), session_id=None)])
    assert [len(session.actions) for session in found] == [1, 1, 1]


def test_a_trajectory_without_steps_is_refused_by_name():
    assert read(ndjson(trajectory(steps=None))) == ([], ["an ATIF trajectory needs a list of `steps`"])


def test_what_harbors_converters_note_in_extra():
    session = session_of(
        trajectory(
            step("a", {"content": "no"}, tool="shell", extra={"tool_metadata": {"exit_code": 2}}),
            step("b", {"content": "No such file", "extra": {"tool_result_is_error": True}}, tool="Read"),
            step("c", {"content": "Error: none", "extra": {"tool_result_is_error": False}}, tool="Bash"),
        )
    )
    assert session.outcomes == [("failed", 2), ("error", None), ("ok", 0)]
