import json

import pytest

from followspot.sources.recording import Recording
from tests.adapters.reading import NOW, fold, read, session_of, sessions_of
from tests.support.claude import SESSION, answer, bash, calls, prompt, record, reply, says, streamed
from tests.support.events import ndjson

COMMAND = calls("c1", "Bash", {"command": "make"})
BACKGROUNDED = [COMMAND, answer("c1", "started", {"stdout": "started", "backgroundTaskId": "b1"})]
SUMMARY = 'Background command "echo completed (exit code 0)" failed with exit code 3'
NOTICE = f"<task-notification>\n<task-id>b1</task-id>\n<summary>{SUMMARY}</summary>\n</task-notification>"
DELEGATION = calls("c1", "Task", {"prompt": "Count them", "description": "Count"})
INIT = record("system", subtype="init", model="test-model")


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (answer("c1", "Exit code 1 is only printed", {"stdout": ""}), ("ok", 0)),
        (answer("c1", "Exit code 127\nnot found", is_error=True), ("failed", 127)),
        (answer("c1", "old versions state no code", is_error=True), ("error", None)),
        (answer("c1", "", {"stdout": "", "returnCodeInterpretation": "No matches found"}), ("ok", None)),
        (answer("c1", "", {"stdout": "", "interrupted": True}), ("error", None)),
        (answer("c1", "Command running in background with ID: b1."), ("ok", None)),
    ],
)
def test_exit_codes(result, outcome):
    assert session_of(COMMAND, result).outcomes == [outcome]


@pytest.mark.parametrize(
    "word",
    [
        [record("queue-operation", operation="enqueue", content=NOTICE)],
        [record("attachment", attachment={"type": "queued_command", "prompt": NOTICE})],
        [prompt(NOTICE)],
        [calls("c2", "BashOutput", {}), answer("c2", "…", {"shellId": "b1", "exitCode": 3, "stdout": "late"})],
        [calls("c2", "TaskOutput", {}), answer("c2", "…", {"task": {"task_id": "b1", "exitCode": 3}})],
    ],
)
def test_a_background_commands_exit_code_comes_late(word):
    session = session_of(*BACKGROUNDED, *word)
    assert (session.outcomes[0], session.said) == (("failed", 3), [])
    assert session.actions["c1"]["printed"].startswith("started")


def test_the_stated_exit_code_is_no_part_of_what_the_command_printed():
    action = session_of(*bash("c1", code=3, output="FAILED")).actions["c1"]
    assert (action["printed"], action["raw"]["result"]) == ("FAILED", "Exit code 3\nFAILED")


def test_a_refusal_is_told_from_an_error():
    def refused(result):
        return session_of(COMMAND, result).actions["c1"].get("refused", False)

    assert refused(answer("c1", "The user doesn't want to proceed with this tool use.", is_error=True))
    assert refused(
        answer("c1", "No", is_error=True, tool_result_meta=[{"permission_decision": {"source": "user_reject"}}])
    )
    assert not refused(answer("c1", "<tool_use_error>Bad input</tool_use_error>", is_error=True))


def test_reads_and_overwrites_use_what_the_tool_reported():
    file = {"content": "b\nc", "startLine": 2, "numLines": 2, "totalLines": 9}
    session = session_of(
        calls("c1", "Read", {"file_path": "/a.py", "offset": 2}),
        answer("c1", "decorated", {"type": "text", "file": file}),
        calls("c2", "Write", {"file_path": "/b.py", "content": "same\nnew\n"}),
        answer("c2", "Updated", {"type": "update", "filePath": "/b.py", "originalFile": "same\nold\n"}),
    )
    assert session.actions["c1"]["read"] == {"path": "/a.py", "start_line": 2, "lines": ["b", "c"]}
    assert (session.actions["c2"]["diffs"][0]["basis"], session.files["/b.py"]) == ("reported", ("modified", 1, 1))


def test_only_what_a_person_typed_opens_a_turn():
    session = session_of(
        prompt(
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>it</command-args>"
        ),
        prompt("The command's text", isMeta=True),
        reply({"type": "thinking", "thinking": "Hm"}),
        says("Done"),
        prompt("<command-name>/compact</command-name>"),
        record("system", subtype="compact_boundary"),
        prompt("So far…", isCompactSummary=True),
        prompt([{"type": "text", "text": "<system-reminder>x</system-reminder>"}, {"type": "text", "text": "Go on"}]),
    )
    assert session.said == [("user", "/fix it"), ("assistant", "Done"), ("user", "Go on")]
    assert (session.row.counts.turns, len(session.messages)) == (2, 9)


@pytest.mark.parametrize(
    ("last", "state"),
    [
        (says("Done"), "idle"),
        (says("Next I will", stop_reason="tool_use"), "running"),
        (reply({"type": "thinking", "thinking": "Hm"}, stop_reason="end_turn"), "running"),
        (record("system", subtype="turn_duration"), "idle"),
        (prompt("[Request interrupted by user]"), "idle"),
    ],
)
def test_the_end_of_a_turn(last, state):
    assert session_of(prompt("Go"), *bash("c1"), last).row.state == state


def test_tokens_count_once_a_reply_at_their_highest():
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 7, "cache_read_input_tokens": 50}
    blocks = [says(str(output), usage=usage | {"output_tokens": output}) for output in (1, 20, 20)]
    assert session_of(*blocks).tokens == (10, 50, 20)


def test_a_turns_tokens_travel_as_one_event_and_two_channels_count_them_once():
    def replies(output):
        usage = {"input_tokens": 10, "output_tokens": output}
        return [says("Hm", stop_reason="tool_use", message_id=f"msg-{number}", usage=usage) for number in range(3)]

    transcript, _ = read(ndjson(prompt("Go"), *replies(20)))
    end = record("result", subtype="success", usage={"input_tokens": 30, "output_tokens": 60})
    stream, _ = read(*map(ndjson, streamed(INIT, *replies(1), end)))
    assert sum(bool(getattr(event, "usage", None)) for event in transcript) == 1
    assert fold(stream)[0].tokens == fold(transcript)[0].tokens == fold(stream + transcript)[0].tokens == (30, 0, 60)


def test_a_persons_title_wins_and_another_sessions_summary_is_none():
    first = prompt("Go")
    foreign, own = ({"type": "summary", "summary": name, "leafUuid": name} for name in ("elsewhere", first["uuid"]))
    assert session_of(foreign, first).row.title is None
    assert session_of(own, first).row.title == first["uuid"]
    titles = [record("custom-title", customTitle="Mine"), record("ai-title", aiTitle="Guessed")]
    assert session_of(first, *titles).row.title == "Mine"


def test_a_subagents_file_is_a_child_session(tmp_path):
    (tmp_path / "agent-a1.meta.json").write_text(json.dumps({"toolUseId": "c1", "description": "Count"}))
    row = session_of(*bash("s1", isSidechain=True, agentId="a1"), path=tmp_path / "agent-a1.jsonl").row
    assert (row.id, row.parent_id, row.parent_call_id, row.title) == ("a1", SESSION, "c1", "Count")


def inline():
    chain = [prompt("Count them"), *bash("s1", code=2)]
    parents = [None, *(one["uuid"] for one in chain)]
    return [one | {"isSidechain": True, "parentUuid": parent} for one, parent in zip(chain, parents, strict=False)]


def echoed():
    echoes = [{"type": "agent_progress", "agentId": "a1", "message": one} for one in bash("s1", code=2)]
    return [record("progress", data=echo, parentToolUseID="c1") for echo in echoes]


@pytest.mark.parametrize(
    "records",
    [
        [DELEGATION, *inline(), answer("c1", "Two")],
        [DELEGATION, *echoed(), answer("c1", "Two")],
        streamed(INIT, DELEGATION, *bash("s1", code=2, parent_tool_use_id="c1"), answer("c1", "Two")),
    ],
    ids=["inline", "echoed", "streamed"],
)
def test_a_subagent_among_its_parents_records(records):
    parent, child = sessions_of(*records)
    assert (list(parent.actions), parent.actions["c1"]["child_id"]) == (["c1"], child.row.id)
    assert (child.row.parent_id, child.row.parent_call_id, child.row.state) == (SESSION, "c1", "idle")
    assert child.outcomes == [("failed", 2)]


def test_output_so_far():
    progress = record("progress", data={"type": "bash_progress", "fullOutput": "50%"}, parentToolUseID="c1")
    assert session_of(COMMAND, progress).actions["c1"]["progress"] == "50%"


def test_the_stream_has_turns_true_tokens_late_codes_and_permission_prompts():
    session = session_of(
        *streamed(
            INIT,
            *BACKGROUNDED,
            record("system", subtype="task_notification", task_id="b1", summary=SUMMARY),
            says("Done", stop_reason=None, usage={"input_tokens": 10, "output_tokens": 1}),
            record("result", subtype="success", usage={"input_tokens": 10, "output_tokens": 80}),
            INIT | {"uuid": "resumed"},
            calls("c2", "Bash", {"command": "git push"}),
        ),
        {"type": "control_request", "request": {"subtype": "can_use_tool", "tool_use_id": "c2"}},
    )
    assert session.outcomes == [("failed", 3), ("pending", None)]
    assert (session.tokens, session.row.counts.turns, session.row.state) == ((10, 0, 80), 2, "waiting")


def test_a_forks_copied_history_is_shown_but_neither_alerts_nor_counts_tokens():
    def at(second):
        return {"timestamp": f"2026-03-01T10:00:{second}Z"}

    usage = {"input_tokens": 10}
    copied = [*bash("c1", code=1, **at(10)), says("Red", usage=usage, **at(11))]
    own = [*bash("c2", code=1, **at(31)), says("Still red", message_id="msg-2", usage=usage, **at(32))]
    events, _ = read(
        ndjson(record("queue-operation", operation="enqueue", **at(30)), *copied, prompt("Go on", **at(30)), *own)
    )
    assert {event.call_id: event.backfill for event in events if hasattr(event, "call_id")} == {"c1": True, "c2": False}
    assert fold(events)[0].tokens == (10, 0, 0)


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_command_that_began_in_history_can_fail_now_unless_that_is_a_copy_too(is_copy):
    recording = Recording()
    for event in recording.feed(ndjson(*BACKGROUNDED), NOW).events:
        event.backfill = True
    notice = record("queue-operation", content=NOTICE, **({"forkedFrom": {}} if is_copy else {}))
    [late] = recording.feed(ndjson(notice), NOW).events
    assert (late.exit_code, late.backfill) == (3, is_copy)
