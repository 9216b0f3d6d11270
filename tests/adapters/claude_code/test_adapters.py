import json

import pytest

from followspot.events import Usage
from tests.adapters.reading import fold, read, session_of, sessions_of
from tests.support.claude import SESSION, answer, bash, calls, prompt, record, reply, says, streamed
from tests.support.events import ndjson

COMMAND = calls("c1", "Bash", {"command": "make"})
BACKGROUNDED = [COMMAND, answer("c1", "started", {"stdout": "started", "backgroundTaskId": "b1"})]
SUMMARY = 'Background command "echo completed (exit code 0)" failed with exit code 3'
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
        (answer("c1", "Exit code 143\nCommand timed out after 2m 0s", is_error=True), ("failed", 143)),
        (answer("c1", "Exit code 0\n[Request interrupted by user for tool use]", is_error=True), ("error", None)),
    ],
)
def test_exit_codes(result, outcome):
    assert session_of(COMMAND, result).outcomes == [outcome]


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
    assert refused(answer("c1", "Exit code 137\n[Request interrupted by user for tool use]", is_error=True))
    assert refused(answer("c1", "Use the other branch", is_error=True, toolDenialKind="user-rejected"))
    assert not refused(answer("c1", "Exit code 1\nFAILED", is_error=True))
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


def test_two_channels_count_a_runs_tokens_once():
    def replies(output):
        usage = {"input_tokens": 10, "output_tokens": output}
        return [says("Hm", stop_reason="tool_use", message_id=f"msg-{number}", usage=usage) for number in range(3)]

    transcript, _ = read(ndjson(prompt("Go"), *replies(20)))
    end = record("result", subtype="success", usage={"input_tokens": 30, "output_tokens": 60})
    stream, _ = read(*map(ndjson, streamed(INIT, *replies(1), end)))
    for events in (stream, transcript, stream + transcript, transcript + stream):
        assert fold(events)[0].tokens == (30, 0, 60)


def test_a_persons_title_wins_and_another_sessions_summary_is_none():
    first = prompt("Go")
    foreign, own = ({"type": "summary", "summary": "Gone", "leafUuid": leaf} for leaf in ("elsewhere", first["uuid"]))
    assert session_of(foreign, first).row.title is None
    assert session_of(own, first).row.title == "Gone"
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


@pytest.mark.parametrize("tells_uuid", [True, False])
def test_a_run_whose_end_is_repeated_counts_its_tokens_once(tells_uuid):
    def run(number):
        end = record("result", subtype="success", usage={"output_tokens": number}, duration_ms=number)
        words = says("Done", message_id=f"msg-{number}", usage={"output_tokens": 1})
        return streamed(INIT | {"uuid": f"run-{number}"}, words, end if tells_uuid else end | {"uuid": None})

    first, second = run(500), run(30)
    assert session_of(*first, first[-1], *second, *first, *second).tokens == (0, 0, 530)


def test_a_subagents_subagent_is_its_child(tmp_path):
    (tmp_path / "agent-a2.meta.json").write_text(json.dumps({"toolUseId": "s1", "parentAgentId": "a1"}))
    row = session_of(*bash("t1", isSidechain=True, agentId="a2"), path=tmp_path / "agent-a2.jsonl").row
    assert (row.parent_id, row.parent_call_id) == ("a1", "s1")


@pytest.mark.parametrize(
    "injected",
    [
        prompt("<bash-notification>\n<shell-id>b9</shell-id>\n</bash-notification>"),
        prompt("[SYSTEM NOTIFICATION - NOT USER INPUT]\nA task ended"),
        prompt("A task ended", origin={"kind": "task-notification"}),
        prompt("<user-prompt-submit-hook>Mind the style</user-prompt-submit-hook>"),
    ],
)
def test_what_claude_code_says_in_the_users_name_opens_no_turn(injected):
    session = session_of(prompt("Go", origin={"kind": "human"}), says("Done"), injected)
    assert (session.row.counts.turns, session.row.state) == (1, "idle")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("Wasted call — file unchanged since your last Read.", "file_unchanged"),
        ("File unchanged since last read. See above.", "file_unchanged"),
        ("PDF file read: /a.txt (2KB)", "pdf"),
        ([{"type": "text", "text": '<cell id="cell-0">x = 1</cell id="cell-0">'}], "notebook"),
        ([{"type": "image", "source": {}}], "image"),
    ],
)
@pytest.mark.parametrize("has_detail", [True, False])
def test_a_read_that_gives_no_text_counts_but_is_no_baseline(content, kind, has_detail):
    session = session_of(
        calls("c1", "Read", {"file_path": "/a.txt"}),
        answer("c1", "<system-reminder>It is old.</system-reminder>\n1\tsame\n2\told\n3\t"),
        calls("c2", "Read", {"file_path": "/a.txt"}),
        answer("c2", content, {"type": kind, "file": {"filePath": "/a.txt"}} if has_detail else None),
        calls("c3", "Write", {"file_path": "/a.txt", "content": "same\nnew\n"}),
        answer("c3", "Updated"),
    )
    assert session.actions["c1"]["read"]["lines"] == ["same", "old"]
    assert "read" not in session.actions["c2"]
    assert session.files == {"/a.txt": ("modified", 1, 1)}


def test_a_notebook_edit_is_in_the_ledger():
    session = session_of(
        calls("c1", "NotebookEdit", {"notebook_path": "/a.ipynb", "new_source": "x = 1\ny = 2"}),
        answer("c1", "Updated cell"),
        calls("c2", "NotebookEdit", {"notebook_path": "/a.ipynb", "new_source": "unused", "edit_mode": "delete"}),
        answer("c2", "Deleted cell"),
        calls("c3", "Write", {"file_path": "/a.ipynb", "content": "{}"}),
    )
    assert session.files == {"/a.ipynb": ("modified", 2, 0)}
    assert session.actions["c3"]["diffs"][0]["basis"] == "unseen"


def test_a_connectors_error_is_found_inside_its_text_block():
    blocks = [{"type": "text", "text": '{"error": "No such ticket"}'}]
    action = session_of(calls("c1", "mcp__jira__get", {}), answer("c1", blocks, blocks)).actions["c1"]
    assert (action["status"], action["error"]) == ("error", "No such ticket")


@pytest.mark.parametrize(
    "text",
    [
        "<system-reminder>\nMind\n</system-reminder>\n\nRun the tests",
        "<ide_selection>x = 1</ide_selection>Run the tests\n<system-reminder>Mind</system-reminder>",
    ],
)
def test_a_prompt_is_parted_from_what_was_put_beside_it(text):
    session = session_of(prompt(text))
    assert (session.row.prompt, session.said) == ("Run the tests", [("user", "Run the tests")])


@pytest.mark.parametrize("opening", ["", "Another Claude session sent a message:\n"])
def test_a_teammates_message_is_not_the_persons(opening):
    session = session_of(prompt("Go"), says("Done"), prompt(f'{opening}<teammate-message id="a">Hi</teammate-message>'))
    assert (session.row.counts.turns, session.said) == (1, [("user", "Go"), ("assistant", "Done")])


def test_an_advisors_tokens_count_once_under_its_own_model():
    advice = {"type": "advisor_message", "model": "big", "input_tokens": 500, "output_tokens": 70}
    written = {"cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 4}}
    usage = written | {"output_tokens": 2, "iterations": [{"type": "message", "output_tokens": 2}, advice]}
    row = session_of(says("A", usage=usage), says("B", usage=usage)).row
    assert (row.usage, row.model, row.cost.unpriced) == (Usage(509, 0, 72, 9, 4), "test-model", ("big", "test-model"))


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ({"subtype": "error_max_turns", "errors": ["Too many turns"]}, "Too many turns"),
        ({"subtype": "success", "is_error": True, "result": "No credit"}, "No credit"),
        ({"subtype": "error_during_execution", "terminal_reason": "aborted_tools"}, None),
    ],
)
def test_a_run_that_fails_by_itself_says_why(ending, error):
    session = session_of(*streamed(INIT, *bash("c1"), record("result", **ending)))
    assert (session.row.error, session.said) == (error, [("system", error)] if error else [])


def test_an_api_error_needs_a_person_until_the_agent_works_again():
    stopped = [prompt("Go"), says("You've hit your limit", isApiErrorMessage=True)]
    assert session_of(*stopped).row.error == "You've hit your limit"
    assert session_of(*stopped, prompt("Again"), says("Done")).row.error is None


@pytest.mark.parametrize(("output", "usd"), [(80, 0.25), (90, None)], ids=["this run", "subagents too"])
def test_a_runs_stated_cost_is_taken_only_if_it_is_that_runs_alone(output, usd):
    by_model = {"test-model": {"outputTokens": output, "costUSD": 0.25}}
    end = record("result", subtype="success", usage={"output_tokens": 80}, modelUsage=by_model)
    assert session_of(*streamed(INIT, says("Done", usage={"output_tokens": 1}), end)).row.cost.usd == usd


def test_what_tells_a_session_apart():
    place = {"cwd": "/srv/my shop/.claude/worktrees/fix", "gitBranch": "fix"}
    first = prompt("Implement the following plan:\n\n# Cheaper carts\n\nText", **place)
    row = session_of(first, record("custom-title", customTitle=first["uuid"], **place)).row
    assert (row.title, row.branch, row.repository) == ("Cheaper carts", "fix", "/srv/my shop")
    assert row.resume == f"cd '{place['cwd']}' && claude --resume {SESSION}"


@pytest.mark.parametrize("original", ["box\nbox\n", None], ids=["text", "patch"])
def test_every_occurrence_of_a_replacement_counts(original):
    arguments = {"file_path": "/a", "old_string": "box", "new_string": "bag", "replace_all": True}
    patch = [{"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": ["-box", "-box", "+bag", "+bag"]}]
    detail = {"filePath": "/a", "originalFile": original, "structuredPatch": patch, "replaceAll": True}
    assert session_of(calls("c1", "Edit", arguments), answer("c1", "ok", detail)).files == {"/a": ("modified", 2, 2)}


def test_the_changes_that_a_command_made_are_in_the_ledger():
    def changed(path, old, new, **more):
        lines = ["-x"] * old + ["+y"] * new
        hunk = {"oldStart": 1, "oldLines": old, "newStart": 1, "newLines": new, "lines": lines}
        return {"filePath": path, "hunks": [hunk]} | more

    files = [changed("/a", 1, 2), changed("/b", 0, 1, created=True), changed("/c", 3, 0, deleted=True)]
    session = session_of(COMMAND, answer("c1", "", {"stdout": "", "bashEditDiff": {"files": files}}))
    assert session.files == {"/a": ("modified", 2, 1), "/b": ("created", 1, 0), "/c": ("deleted", 0, 3)}
