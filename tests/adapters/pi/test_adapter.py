from itertools import count
from pathlib import Path

import pytest

from tests.adapters.reading import fold, read, session_of
from tests.support.events import ndjson

HEADER = {"type": "session", "version": 3, "id": "s", "timestamp": 1_600_000_000, "cwd": "/p"}
USAGE = {"input": 600, "output": 20, "cacheRead": 400, "cacheWrite": 50, "cost": {"total": 0.25}}
_times = count(1_700_000_000)


def said(role, content="", **fields):
    time = next(_times)
    message = {"role": role, "content": content, "timestamp": time * 1000} | fields
    return {"type": "message", "id": str(time), "timestamp": time, "message": message}


def used(tool, text, arguments, call_id="c", **fields):
    call = {"type": "toolCall", "id": call_id, "name": tool, "arguments": arguments}
    answer = [{"type": "text", "text": text}]
    return said("assistant", [call], usage=USAGE), said("toolResult", answer, toolCallId=call_id, **fields)


def error(text):
    return said("assistant", [], stopReason="error", errorMessage=text)


@pytest.mark.parametrize(
    ("text", "is_error", "outcome", "printed"),
    [
        ("no\n\n\nCommand exited with code 3", True, ("failed", 3), "no\n"),
        ("(no output)\n\nCommand exited with code 137", True, ("failed", 137), ""),
        ("(no output)", False, ("ok", 0), ""),
        ("a\n\nCommand exited with code 3", False, ("ok", 0), "a\n\nCommand exited with code 3"),
        ("a\n\nCommand timed out after 1 seconds", True, ("error", None), "a\n\nCommand timed out after 1 seconds"),
    ],
)
def test_a_commands_code(text, is_error, outcome, printed):
    session = session_of(HEADER, *used("bash", text, {"command": "make"}, isError=is_error))
    assert (session.outcomes, session.actions["c"]["printed"]) == ([outcome], printed)


@pytest.mark.parametrize(
    ("text", "change"),
    [("1: a\n2: b\n", (1, 2)), ("1: a\n\n[1 more lines in file. Use offset=2 to continue.]", (1, 1))],
)
def test_a_read_is_bare_text_less_its_footer(text, change):
    written = used("write", "Successfully wrote to a", {"path": "a", "content": "a\n"}, "w")
    session = session_of(HEADER, *used("read", text, {"path": "a"}), *written)
    assert session.files["/p/a"][1:] == change


def test_the_commands_of_a_script_are_actions():
    failed = {"id": "c/1", "name": "bash", "arguments": {"command": "make"}, "status": "error"}
    calls = [failed | {"error": "no\n\nCommand exited with code 3"}, failed | {"id": "c/2", "error": "cut sh..."}]
    session = session_of(HEADER, *used("codemode", "Script completed", {"code": "…"}, nestedCalls={"calls": calls}))
    assert session.outcomes == [("ok", None), ("failed", 3), ("error", None)]


def test_usage_cost_title_and_resume():
    warming = {"type": "usage", "id": "u", "kind": "cache_warm", "usage": USAGE}
    reply = said("assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hi"}], usage=USAGE)
    session = session_of(HEADER, {"type": "session_info", "name": "Mine"}, said("user", "Go"), reply, warming)
    assert (*session.tokens, session.row.usage.cache_write, session.row.cost.usd) == (1300, 800, 40, 100, 0.5)
    assert (session.row.title, session.row.resume, session.row.state) == ("Mine", "cd /p && pi --session s", "idle")
    assert session.said == [("user", "Go"), ("assistant", "Hi")]


@pytest.mark.parametrize(
    ("text", "errors", "fails"),
    [("400 Bad key", 1, True), ("429 usage limit", 1, True), ("529 Overloaded", 3, False), ("529 Overloaded", 4, True)],
)
def test_the_run_fails_when_pi_gives_up(text, errors, fails):
    session = session_of(HEADER, said("user", "Go"), *(error(text) for _ in range(errors)))
    assert (session.row.error, session.row.state) == ((text, "idle") if fails else (None, "running"))


def test_a_forks_history_is_a_copy():
    history = used("bash", "Command exited with code 1", {"command": "make"}, isError=True)
    header = HEADER | {"parentSession": "/old.jsonl", "timestamp": next(_times)}
    events, _ = read(ndjson(header, *history, said("assistant", "Forked", usage=USAGE)))
    assert [event.backfill for event in events if getattr(event, "exit_code", None)] == [True]
    assert fold(events)[0].tokens == (650, 400, 20)


def test_the_stream_and_the_file_of_one_session_agree():
    records = [said("user", "Go"), *used("bash", "ok", {"command": "make"}), said("assistant", "Done", usage=USAGE)]
    streamed = [{"type": "message_end", "message": record["message"]} for record in records]
    [both] = fold(read(ndjson(HEADER, *records))[0] + read(ndjson(HEADER, *streamed), path=Path("out"))[0])
    assert (both.said, both.tokens) == ([("user", "Go"), ("assistant", "Done")], (1300, 800, 40))
