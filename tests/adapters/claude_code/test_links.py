import pytest

from followspot.events import ToolResult
from tests.adapters.reading import fold, read, session_of
from tests.support.claude import SESSION, answer, bash, calls, prompt, says
from tests.support.events import ndjson

USAGE = {"input_tokens": 10}


def at(second):
    return {"timestamp": f"2026-03-01T10:00:{second}Z"}


def read_file(path):
    events, _ = read(path.read_bytes(), path=path)
    live = [event.call_id for event in events if isinstance(event, ToolResult) and not event.backfill]
    return live, fold(events)[0].tokens[0]


@pytest.mark.parametrize("marks", [{}, {"sessionKind": "bg"}], ids=["fork", "hand-off"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_history_that_two_files_share_alerts_and_costs_in_only_one(tmp_path, marks, goes_on):
    shared = [prompt("Go", **at(10)), *bash("c1", code=1, **at(11)), says("Red", usage=USAGE, **at(12))]
    own = [*bash("c2", code=1, **at(31)), says("Again", message_id="msg-2", usage=USAGE, **at(32))]
    (tmp_path / "a.jsonl").write_bytes(ndjson(*(one | marks | {"sessionId": "fork"} for one in shared + own)))
    (tmp_path / "b.jsonl").write_bytes(ndjson(*shared, *[prompt("More", **at(20))] * goes_on))
    assert (read_file(tmp_path / "a.jsonl"), read_file(tmp_path / "b.jsonl")) == ((["c2"], 10), (["c1"], 10))


def test_a_workflows_agents_lead_back_to_its_call(tmp_path):
    launches = [
        one
        for number in (1, 2)
        for one in (calls(f"c{number}", "Workflow", {}), answer(f"c{number}", "Started", {"runId": f"wf_{number}"}))
    ]
    (tmp_path / f"{SESSION}.jsonl").write_bytes(ndjson(*launches))
    path = tmp_path / SESSION / "subagents/workflows/wf_2/agent-a1.jsonl"
    row = session_of(*bash("s1", code=2, isSidechain=True, agentId="a1"), path=path).row
    assert (row.parent_id, row.parent_call_id, row.counts.red, row.resume) == (SESSION, "c2", 1, None)
