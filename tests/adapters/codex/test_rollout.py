import json
from datetime import UTC, datetime
from pathlib import PurePath

import pytest
import zstandard

from followspot.adapters.codex.rollout import CodexRollout
from followspot.sources.files.discovery import discover
from tests.adapters.reading import session_of
from tests.sources.following import Store, following, until
from tests.support.events import ndjson

BORN = 1_770_000_000
PATCH = "*** Begin Patch\n*** Add File: it's.txt\n+it's new\n*** End Patch"


def uuid_at(seconds):
    digits = f"{int(seconds * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


OWN, PARENT = uuid_at(BORN), uuid_at(BORN - 60)


def line(envelope, at=0.0, **payload):
    return {"timestamp": datetime.fromtimestamp(BORN + at, UTC).isoformat(), "type": envelope, "payload": payload}


def meta(**payload):
    return line("session_meta", **{"id": OWN, "cwd": "/srv/shop"} | payload)


def event(kind, **payload):
    return line("event_msg", type=kind, **payload)


def item(kind, **payload):
    return event("item_completed", item={"type": kind} | payload)


def call(call_id, tool, at=0.0, **arguments):
    return line("response_item", at, type="function_call", call_id=call_id, name=tool, arguments=json.dumps(arguments))


def answer(call_id, output, at=0.0):
    return line("response_item", at, type="function_call_output", call_id=call_id, output=output)


def exited(code, printed=""):
    return f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{printed}"


def run(call_id, code, at=0.0):
    return call(call_id, "exec_command", at, cmd="make"), answer(call_id, exited(code), at)


def tokens(total, last):
    usage = {"input_tokens": last, "cached_input_tokens": 10, "output_tokens": 1}
    return event("token_count", info={"total_token_usage": {"total_tokens": total}, "last_token_usage": usage})


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        (exited(0, "Process exited with code 7\n"), ("ok", 0)),
        ("Exit code: 124\nWall time: 10 seconds\nTotal output lines: 900\nOutput:\nExit code: 0", ("failed", 124)),
        ('{"output": "no", "metadata": {"exit_code": 2}}', ("failed", 2)),
        ([{"type": "input_text", "text": exited(-9)}], ("failed", -9)),
        ("Wall time: 10 seconds\nProcess running with session ID 5\nOutput:\nExit code: 1\n", ("pending", None)),
        ("Command: /bin/zsh -lc make\n" + exited(2), ("failed", 2)),
        ("Command: bash -lc 'cat <<E\nExit code: 7\nOutput:\nE'\n" + exited(0), ("ok", 0)),
        ("Chunk ID: 1\nA line of a later version\nProcess exited with code 4\nOutput:\n", ("failed", 4)),
        ("execution error: Io(Os { code: 2 })", ("error", None)),
        ("failed in sandbox: exit code: 2", ("error", None)),
        ("exec command rejected by user", ("error", None)),
        ("Wall time: 3.1 seconds\naborted by user", ("error", None)),
    ],
)
def test_the_outcome_of_a_command(output, outcome):
    session = session_of(meta(), call("c", "shell_command", command="make"), answer("c", output))
    assert session.outcomes == [outcome]


def test_a_command_that_only_looks_like_many_headers_is_got_through():
    """In quadratic time, this would not end within the tests' limit."""
    endless = "Command: x\n" + "Wall time\n" * 200_000
    assert session_of(meta(), call("c", "shell", command="x"), answer("c", endless)).outcomes == [("error", None)]


def test_the_header_stays_in_the_raw_result_and_out_of_what_was_printed():
    action = session_of(meta(), call("c", "exec_command", cmd="ls"), answer("c", exited(0, "a\n"))).actions["c"]
    assert (action["raw"]["result"], action["printed"]) == (exited(0, "a\n"), "a\n")


@pytest.mark.parametrize(
    ("output", "status"),
    [("unsupported call: deploy", "error"), ("write_stdin failed: no such process", "error"), ("Deployed", "ok")],
)
def test_other_tools_fail_in_words(output, status):
    assert session_of(meta(), call("c", "deploy"), answer("c", output)).outcomes == [(status, None)]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (["apply_patch", PATCH], "/srv/shop/it's.txt"),
        (["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"], "/srv/shop/it's.txt"),
        (["bash", "-lc", f"cd docs && apply_patch <<'EOF'\n{PATCH}\nEOF"], "/srv/shop/docs/it's.txt"),
    ],
)
def test_a_patch_sent_through_the_shell_is_an_edit(command, path):
    done = '{"output": "Success.", "metadata": {"exit_code": 0}}'
    assert session_of(meta(), call("c", "shell", command=command), answer("c", done)).files == {path: ("created", 1, 0)}


def test_a_patch_that_failed_changes_no_file():
    failed = '{"output": "No such file", "metadata": {"exit_code": 1}}'
    session = session_of(meta(), call("c", "apply_patch", input=PATCH), answer("c", failed))
    assert (session.outcomes, session.files) == ([("error", None)], {})


def test_records_that_are_written_again_count_once():
    history = [
        event("task_started", turn_id="t1"),
        event("user_message", message="Build it"),
        *run("c", 2),
        event("agent_message", message="Done"),
        event("task_complete", turn_id="t1"),
    ]
    once, twice = session_of(meta(), *history), session_of(meta(), *history, *history)
    assert (twice.said, twice.outcomes, twice.row.counts.turns) == (once.said, once.outcomes, 1)


def test_a_null_does_not_hide_the_input_of_a_call():
    patch = line("response_item", type="custom_tool_call", call_id="c", name="apply_patch", arguments=None, input=PATCH)
    assert session_of(meta(), patch).actions["c"]["object"] == "it's.txt"


def test_what_a_script_ran_counts_whatever_the_script_says():
    changes = {
        "/srv/shop/gone": {"type": "delete", "content": "a\nb\n"},
        "/srv/shop/old": {
            "type": "update",
            "unified_diff": "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n",
            "move_path": "/srv/shop/new",
        },
    }
    session = session_of(
        meta(),
        line("response_item", type="custom_tool_call", call_id="s", name="exec", input="await tools.exec_command()"),
        item("CommandExecution", id="exec-1", command=["sh", "-c", "exit 4"], cwd="file:///srv/caf%C3%A9", exit_code=4),
        item("FileChange", id="exec-2", changes=changes, status="completed"),
        item("CommandExecution", id="exec-3", command=["rm", "-r", "."], status="declined", exit_code=-1),
        item("McpToolCall", id="exec-4", server="jira", tool="search", status="failed", error={"message": "down"}),
        answer("s", "Script completed\nWall time 0.1 seconds\nOutput:\nfine"),
    )
    assert session.outcomes == [("ok", None), ("failed", 4), ("ok", None), ("error", None), ("error", None)]
    assert session.files == {
        "/srv/shop/gone": ("deleted", 0, 2),
        "/srv/shop/old": ("deleted", 0, 0),
        "/srv/shop/new": ("modified", 1, 1),
    }


def test_a_direct_call_is_settled_by_its_item_without_waiting_for_the_others():
    calls = call("slow", "exec_command", cmd="sleep 9"), call("quick", "exec_command", cmd="false")
    session = session_of(meta(), *calls, item("CommandExecution", id="quick", exit_code=1))
    assert session.outcomes == [("pending", None), ("failed", 1)]


def test_a_reused_call_id_is_a_new_action_and_a_replay_is_not():
    assert session_of(meta(), *run("c", 1), *run("c", 1), *run("c", 0, at=5)).outcomes == [("failed", 1), ("ok", 0)]


def test_each_message_counts_once_and_injected_context_is_no_prompt():
    def turn(at):
        return (
            event("task_started", at=at),
            line("response_item", at, type="message", role="user", content=[{"text": "<environment_context>"}]),
            event("user_message", at=at, message="again"),
            event("agent_message", at=at, message="Done."),
            line("response_item", at, type="message", role="assistant", content=[{"text": "Done."}]),
            event("task_complete", at=at),
        )

    session = session_of(meta(), *turn(1), *turn(2))
    assert session.said == [("user", "again"), ("assistant", "Done.")] * 2
    assert (session.row.counts.turns, session.row.state) == (2, "idle")


def test_tokens_count_once():
    record = line("token_usage_record", response_id="r", usage={"input_tokens": 7, "output_tokens": 2})
    session = session_of(meta(), tokens(101, 100), tokens(101, 100), tokens(302, 200), record, tokens(311, 7))
    assert session.tokens == (287, 20, 4)


def test_a_subagent_and_its_parent_name_each_other():
    child = session_of(meta(session_id="root", source={"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}))
    assert (child.row.id, child.row.parent_id) == (OWN, PARENT)
    parent = session_of(
        meta(id=PARENT),
        *(call("a", "spawn_agent"), item("SubAgentActivity", id="a", agent_thread_id=OWN), answer("a", "{}")),
        *(call("b", "spawn_agent"), answer("b", '{"agent_id": "other"}')),
    )
    assert [action["child_id"] for action in parent.actions.values()] == [OWN, "other"]


COPIED = [event("user_message", message="old"), *run("old", 1), tokens(9000, 9000)]
FORKS = {
    "dated turns": [
        *(meta(forked_from_id=PARENT), meta(id=PARENT), event("task_started", turn_id=uuid_at(BORN - 50)), *COPIED),
        *(event("task_started", turn_id=uuid_at(BORN + 0.01)), *run("own", 0)),
    ],
    "a pause": [meta(forked_from_id=PARENT), meta(id=PARENT), *COPIED, *run("own", 0, at=4)],
    "its own header again": [meta(forked_from_id=PARENT), meta(id=PARENT), *COPIED, meta(), *run("own", 0)],
    "ordinals": [
        record | {"ordinal": ordinal}
        for ordinal, record in enumerate([meta(subagent_history_start_ordinal=5), *COPIED, *run("own", 0)])
    ],
    "nothing copied": [meta(forked_from_id=PARENT), *run("own", 0)],
}


@pytest.mark.parametrize("boundary", FORKS)
def test_copied_history_is_not_the_forks_work(boundary):
    session = session_of(*FORKS[boundary])
    assert (session.row.id, list(session.actions), session.said, session.row.usage) == (OWN, ["own"], [], None)


def test_the_oldest_rollouts_have_bare_payloads():
    prompt = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "go"}]}
    session = session_of(
        {"id": "bare", "timestamp": "2025-06-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        prompt | {"content": [{"type": "input_text", "text": "<environment_context>"}]},
        prompt,
        {"type": "local_shell_call", "call_id": "c", "action": {"type": "exec", "command": ["ls"]}},
        {"type": "function_call_output", "call_id": "c", "output": '{"output": "", "metadata": {"exit_code": 2}}'},
        prompt,
    )
    assert (session.row.id, session.outcomes, session.said) == ("bare", [("failed", 2)], [("user", "go")] * 2)


def test_searches_have_no_name_and_a_connectors_tool_is_no_search():
    connector = call("m", "search")
    connector["payload"]["namespace"] = "mcp__jira"
    web = line("response_item", type="web_search_call", status="completed", action={"query": "vat"})
    actions = session_of(meta(), web, connector).actions.values()
    assert [(each["kind"], each["object"], each["status"]) for each in actions] == [
        ("web", "vat", "ok"),
        ("tool", "mcp__jira__search", "pending"),
    ]


def test_codex_home_moves_the_folders():
    home = PurePath("/home/dev")
    assert CodexRollout.folders(home, {})[0] == home / ".codex/sessions"
    assert CodexRollout.folders(home, {"CODEX_HOME": "/x"}) == [
        PurePath("/x/sessions"),
        PurePath("/x/archived_sessions"),
    ]


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
def test_an_editors_context_is_not_the_prompt(heading):
    session = session_of(
        meta(), event("user_message", message=f"# Context from my IDE setup:\n\n{heading}\nRename it\n")
    )
    assert (session.row.prompt, session.said, len(session.messages)) == ("Rename it", [("user", "Rename it")], 2)


def test_the_name_comes_from_the_index_and_the_rest_from_the_first_line(tmp_path):
    names = [{"id": OWN, "thread_name": "First"}, {"id": OWN, "thread_name": "Last"}, {"id": "x", "thread_name": OWN}]
    (tmp_path / "session_index.jsonl").write_bytes(ndjson(*names))
    first = meta(cwd="/home/me/.codex/worktrees/1a2b/shop", git={"branch": "fix"})
    row = session_of(first, path=tmp_path / "sessions/2026/03/02/rollout-1.jsonl").row
    assert (row.title, row.branch, row.repository) == ("Last", "fix", "shop")
    assert row.resume == f"cd /home/me/.codex/worktrees/1a2b/shop && codex resume {OWN}"


def test_a_subagents_copies_are_known_by_their_older_times_alone():
    copies = [line("event_msg", -30, type="user_message", message="Theirs"), *run("old", 1, at=-29)]
    spawned = meta(timestamp=BORN, source={"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}})
    own = [event("user_message", message="Ours"), tokens(200, 30)]
    session = session_of(spawned, *copies, tokens(100, 50) | {"timestamp": copies[0]["timestamp"]}, *own)
    assert (session.row.prompt, session.outcomes, session.tokens) == ("Ours", [], (20, 10, 1))


@pytest.mark.parametrize("is_an_event", [False, True])
def test_a_failed_run_shows_once(is_an_event):
    error = {"message": "Usage limit"}
    session = session_of(meta(), *[event("error", **error)] * is_an_event, event("task_complete", error=error))
    assert (session.row.error, session.said) == ("Usage limit", [("system", "Usage limit")])


def test_reasoning_is_marked_as_such():
    [thought] = session_of(meta(), line("response_item", type="reasoning", summary=[{"text": "Hm"}])).messages
    assert (thought.text, thought.reasoning) == ("Hm", True)


async def test_a_compressed_rollout_is_found(tmp_path):
    path = tmp_path / ".codex/sessions/2026/rollout-1.jsonl.zst"
    path.parent.mkdir(parents=True)
    path.write_bytes(zstandard.compress(ndjson(meta(), *run("c", 3))))
    store = Store()
    async with following(store, *discover(tmp_path, {}, 7)):
        await until(lambda: store.exit_codes == {"c": 3})
