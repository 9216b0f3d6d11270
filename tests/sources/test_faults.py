"""Eighteen kinds of fault that have broken other viewers of agents' recordings."""

import json
import os

import msgspec
import psutil

from followspot.sources.files.file_reader import FileReader
from followspot.sources.files.reader import Bookmark
from followspot.sources.parsing.recording import Recording
from tests.adapters.reading import NOW, fold, read, session_of, sessions_of
from tests.sources.following import Store, append, following, until
from tests.support import claude, opencode
from tests.support.events import ndjson
from tests.support.processes import followspot


def unescaped(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def test_01_half_a_surrogate_pair():
    session = session_of(
        claude.calls("c1", "Write", {"file_path": "/srv/\ud83d.txt", "content": "\udc00"}),
        claude.answer("c1", "cut \ud83d"),
    )
    assert list(session.files) == ["/srv/\ufffd.txt"]
    assert "cut \ufffd" in msgspec.json.encode(session.actions).decode()


def test_02_a_line_separator_inside_a_string():
    text = "one\u2028two\u0085three"
    [session] = fold(read(unescaped(claude.prompt(text), *claude.bash("c1", output=text)))[0])
    assert (session.said, session.actions["c1"]["printed"]) == ([("user", text)], text)


def test_03_a_locale_that_is_not_utf8(tmp_path):
    (path := tmp_path / "run.jsonl").write_bytes(unescaped(*claude.bash("c1", "echo привет 🛒")))
    ascii_only = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    report = json.loads(followspot(tmp_path, "report", path, "--json", **ascii_only).stdout)
    assert report["sessions"][0]["actions"][0]["object"] == "echo привет 🛒"
    assert followspot(tmp_path, "report", path, **ascii_only).returncode == 0


async def test_04_a_half_written_last_line(tmp_path):
    store, source = Store(), unescaped(*claude.bash("c1", code=2, output="é"))
    inside_a_character = source.index("é".encode()) + 1
    append(tmp_path / "run.jsonl", source[:inside_a_character])
    async with following(store, tmp_path) as tailer:
        await until(lambda: store.calls == ["c1"])
        append(tmp_path / "run.jsonl", source[inside_a_character:])
        await until(lambda: store.exit_codes == {"c1": 2})
        assert (store.events[-1].output, tailer.status().skipped) == ("Exit code 2\né", 0)


def test_05_stubs_glued_records_and_nul_bytes():
    first, second, third, fourth = map(ndjson, [*claude.bash("c1"), *claude.bash("c2", code=1)])
    events, skipped = read(first[:50] + first + second.rstrip() + third + b"\0" * 500 + fourth)
    assert fold(events)[0].outcomes == [("ok", 0), ("failed", 1)]
    assert len(skipped) == 2


def test_06_history_appended_again():
    history = [
        claude.prompt("Fix it"),
        claude.calls("c1", "Edit", {"file_path": "/a.py", "old_string": "a", "new_string": "b"}),
        claude.answer("c1", "Updated"),
        *claude.bash("c2", code=1),
    ]
    assert session_of(*history, *(record | {"version": "9"} for record in history)) == session_of(*history)


async def test_07_a_file_rewritten_to_a_greater_length(tmp_path):
    store, path = Store(), tmp_path / "run.jsonl"
    opening = ndjson(*claude.bash("c1", output="the same first pages " * 500))
    append(path, opening + ndjson(*claude.bash("c2")))
    async with following(store, tmp_path):
        await until(lambda: "c2" in store.exit_codes)
        with path.open("r+b") as file:
            file.write(opening + ndjson(*claude.bash("c3"), *claude.bash("c4")))
        await until(lambda: "c4" in store.exit_codes)
    assert list(fold(store.events)[0].actions) == ["c1", "c2", "c3", "c4"]


def test_08_unknown_records_and_blocks():
    call, result = claude.bash("c1", code=9)
    call["message"]["content"].insert(0, {"type": "diorama"})
    reading = Recording().feed(ndjson({"type": "tide"}, call, claude.record("attachment", attachment=3), result), NOW)
    assert (fold(reading.events)[0].outcomes, reading.unknown, reading.skipped) == ([("failed", 9)], 1, [])


def test_09_fields_that_are_null_or_of_another_type():
    call = {"type": "tool_use", "id": "c1", "name": "Bash", "input": None}
    session = session_of(
        claude.record("user", message={"0": "h", "1": "i"}, timestamp=None),
        claude.record("assistant", message={"0": call, "1": None, "usage": {"input_tokens": None}}),
        claude.answer("c1", [{"type": "text", "text": "Exit code 4\nno"}, None], detail=[None], is_error=True),
    )
    assert (session.said, session.outcomes) == ([("user", "hi")], [("failed", 4)])


def test_10_a_call_with_no_result_and_a_result_with_no_call():
    (call_a, _), (call_b, result_b), (_, stray) = claude.bash("a"), claude.bash("b", code=7), claude.bash("c")
    session = session_of(stray, call_a, result_b, call_b)
    assert (session.outcomes, session.said) == ([("pending", None), ("failed", 7)], [])


def test_11_an_image_of_megabytes_stays_out_of_the_feed():
    image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 500_000}}
    session = session_of(
        claude.prompt([image]), claude.calls("c1", "Read", {"file_path": "/a.png"}), claude.answer("c1", [image])
    )
    action = session.actions["c1"]
    assert len(action.pop("raw")["result"]) > 2_000_000
    assert len(msgspec.json.encode([session.row, session.messages, action])) < 3000


def test_12_a_codex_fork_that_holds_its_parents_history():
    def line(kind, second, **payload):
        return {"timestamp": f"2026-03-01T10:00:{second}Z", "type": kind, "payload": payload}

    def command(call_id, second):
        return line("response_item", second, type="function_call", name="shell", call_id=call_id, arguments="{}")

    [session] = sessions_of(
        line("session_meta", "10.000", id="child", forked_from_id="parent", cwd="/srv"),
        line("session_meta", "10.001", id="parent", cwd="/srv"),
        command("copied", "10.002"),
        line("event_msg", "30.000", type="task_started"),
        command("own", "31.000"),
    )
    assert (session.row.id, list(session.actions)) == ("child", ["own"])


def test_13_a_gemini_message_appended_again_on_each_update():
    header = {"sessionId": "g", "projectHash": "p", "startTime": "2026-03-01T10:00:00Z", "kind": "main"}
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}
    done = call | {
        "status": "success",
        "result": [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}],
    }
    copies = [
        {"id": "m1", "type": "gemini", "content": "Building", "toolCalls": calls} for calls in ([], [call], [done])
    ]
    for session in (session_of(header, *copies), session_of(header | {"messages": copies[-1:]})):
        assert (session.said, session.outcomes) == ([("assistant", "Building")], [("failed", 2)])


def test_14_an_export_with_a_status_prefix_or_cut_short():
    export = opencode.export(opencode.message("m1", opencode.tool("c1", exit=8)))
    source = b"Exporting session: ses-1" + json.dumps(export, indent=2).encode()
    events, skipped = read(source)
    assert (fold(events)[0].outcomes, skipped) == ([("failed", 8)], [])
    recording = Recording()
    recording.feed(source[:-60], NOW)
    assert not recording.finish(NOW).events
    assert "cut short" in recording.why_unrecognised()


def test_15_a_call_id_used_again_is_a_new_action_and_a_replay_is_not():
    first = claude.bash("call_0", "make", code=2)
    second = [claude.calls("call_0", "Bash", {"command": "make"}, message_id="msg-2"), claude.answer("call_0", "ok")]
    session = session_of(*first, *second, *first, *second)
    assert dict(zip(session.actions, session.outcomes, strict=True)) == {"call_0": ("failed", 2), "call_0#2": ("ok", 0)}


async def test_16_many_folders_hold_few_descriptors(tmp_path):
    store, before = Store(), psutil.Process().num_fds()
    for number in range(500):
        append(tmp_path / str(number) / "run.jsonl", ndjson(*claude.bash(f"c{number}")))
    async with following(store, tmp_path):
        await until(lambda: len(store.calls) == 500, seconds=60)
        assert psutil.Process().num_fds() < before + 20


async def test_17_a_growing_file_that_keeps_its_time(tmp_path):
    store, path = Store(), tmp_path / "run.jsonl"
    for number in (1, 2):
        append(path, ndjson(*claude.bash(f"c{number}")))
        os.utime(path, (NOW, NOW))
        async with following(store, tmp_path):
            await until(lambda: f"c{number}" in store.calls)  # noqa: B023
    assert store.calls == ["c1", "c2"]


def test_18_an_append_costs_its_own_size(tmp_path, monkeypatch):
    heartbeat = ndjson(claude.record("progress", data={"type": "hook_progress"}))
    append(path := tmp_path / "run.jsonl", ndjson(claude.prompt("Go")) + heartbeat * 1000)
    reader = FileReader(path, Bookmark())
    reader.step(10**6)
    parsed, real = [], Recording.feed
    monkeypatch.setattr(
        Recording, "feed", lambda self, chunk, *a, **k: parsed.append(chunk) or real(self, chunk, *a, **k)
    )
    append(path, heartbeat)
    assert not reader.step(10**6).more
    assert parsed == [heartbeat]
