import pytest

from tests.adapters.reading import session_of
from tests.support.opencode import export, message_2, tool_2

TOKENS = {"input": 5, "output": 7, "reasoning": 1, "cache": {"read": 100, "write": 2}}
LIMIT = {"type": "provider.rate-limit", "message": "No quota"}


def session_with(*content):
    return session_of(export(message_2("m1", *content)))


def notice(opening, **metadata):
    return message_2("n1", kind="synthetic", text=f"<{opening}>\nbroke\n</end>", metadata=metadata)


@pytest.mark.parametrize(
    ("call", "outcomes"),
    [
        (tool_2("c1", exit=3), [("failed", 3)]),
        (tool_2("c1", exit=0), [("ok", 0)]),
        (tool_2("c1", timeout=True), [("error", None)]),
        (tool_2("c1", signal="SIGKILL"), [("error", None)]),
        (tool_2("c1", error={"type": "tool.execution", "message": "Bad"}), [("error", None)]),
        (tool_2("c1", "execute") | {"state": {"status": "completed", "metadata": {"error": True}}}, [("error", None)]),
        (tool_2("c1", status="running"), [("pending", None)]),
        (tool_2("c1", "shell", '{"comm', status="streaming"), []),
    ],
)
def test_a_calls_outcome(call, outcomes):
    assert session_with(call).outcomes == outcomes


def test_a_remark_to_the_model_is_not_output_and_a_denial_is_a_refusal():
    denied = tool_2("c2", error={"type": "permission.rejected", "message": "No"})
    actions = session_with(tool_2("c1", "shell", None, "1 failed\n", "Exited with code 3", exit=3), denied).actions
    assert (actions["c1"]["printed"], actions["c2"]["refused"]) == ("1 failed\n", True)


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        ("Read file a, 0 lines", (1, [])),
        (
            "Read file a, lines 4-5\n4: 1: x\n5: \n[Output truncated. Continue reading with offset: 6]",
            (4, ["1: x", ""]),
        ),
        ("Read directory a, entries 1-1\nb", None),
    ],
)
def test_a_read_is_free_of_its_heading_and_numbers(answer, read):
    shown = session_with(tool_2("c1", "read", {"path": "a"}, answer)).actions["c1"].get("read")
    assert (shown and (shown["start_line"], shown["lines"])) == read


def test_files_use_what_the_tools_reported():
    everywhere = {"path": "a", "oldString": "x", "newString": "y", "replaceAll": True}
    changed = {"file": "a", "status": "modified", "patch": "--- a\n+++ a\n@@ -1,2 +1,2 @@\n-x\n-x\n+y\n+y\n"}
    deleted = {"file": "d", "status": "deleted", "patch": "--- d\n+++ d\n@@ -1,3 +0,0 @@\n-1\n-2\n-3\n"}
    session = session_with(
        tool_2("c1", "edit", everywhere, files=[changed]),
        tool_2("c2", "write", {"path": "b", "content": "x"}, "Wrote file successfully: b"),
        tool_2("c3", "write", {"path": "c", "content": "x"}, "Created file successfully: c"),
        tool_2("c4", "patch", {"patchText": "*** Begin Patch\n*** Delete File: d\n*** End Patch"}, files=[deleted]),
    )
    assert [file for _, file in sorted(session.files.items())] == [
        ("modified", 2, 2),
        ("modified", 1, 0),
        ("created", 1, 0),
        ("deleted", 0, 3),
    ]


@pytest.mark.parametrize(
    ("ending", "outcomes"),
    [
        (notice('shell id="sh1" state="completed"', exit=5), [("failed", 5), ("ok", None)]),
        (notice('shell id="sh1" state="completed"', timeout=True), [("error", None), ("ok", None)]),
        (notice('shell id="sh1" state="cancelled"'), [("ok", None), ("ok", None)]),
        (notice('shell id="other" state="completed"', exit=5), [("ok", None), ("ok", None)]),
        (notice('subagent sessionID="ses-2" state="completed"'), [("ok", None), ("ok", None)]),
        (notice('subagent sessionID="ses-2" state="error"'), [("ok", None), ("error", None)]),
    ],
)
def test_background_work_gets_its_outcome_from_a_notice(ending, outcomes):
    calls = [tool_2("c1", shellID="sh1"), tool_2("c2", "subagent", {"prompt": "Count"}, sessionID="ses-2")]
    for call in calls:
        call["state"]["metadata"]["status"] = "running"
    session = session_of(export(message_2("m1", *calls), ending))
    assert (session.outcomes, session.actions["c2"]["child_id"], session.said) == (outcomes, "ses-2", [])


def test_words_come_before_the_call_that_still_runs_and_only_once():
    words, thought = {"type": "text", "text": "Testing"}, {"type": "reasoning", "text": "Hm"}
    session = session_of(
        export(message_2("m1", thought, words | {"text": "Tes"}, completed=None)),
        export(message_2("m1", thought, words, tool_2("c1", status="running"), completed=None)),
        export(message_2("m1", thought, words, tool_2("c1", exit=0), tokens=TOKENS, cost=0.5, model={"id": "demo"})),
    )
    assert [(row.text, row.reasoning, row.position) for row in session.messages] == [
        ("Hm", True, 0),
        ("Testing", False, 1),
    ]
    assert (session.tokens, session.row.usage.cache_write, session.row.cost.usd) == ((7, 100, 8), 2, 0.5)


@pytest.mark.parametrize(("error", "shown"), [(LIMIT, "No quota"), ({"type": "aborted", "message": "No quota"}, None)])
def test_a_failed_run_shows_once_and_needs_a_person_unless_one_stopped_it(error, shown):
    asked = message_2("m0", kind="user", text="Go")
    session = session_of(export(asked, message_2("m1", error=error), message_2("m2", kind="idle", error=error)))
    assert (session.said, session.row.error, session.row.state) == (
        [("user", "Go"), ("system", "No quota")],
        shown,
        "idle",
    )
