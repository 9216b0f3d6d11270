from pathlib import Path

from followspot.adapters.claude_code.adapters import ClaudeTranscript
from followspot.sources.parsing.recording import Recording
from tests.adapters.reading import NOW, read
from tests.support import claude
from tests.support.events import message, ndjson


def test_equal_events_get_ids_that_differ_and_last():
    source = ndjson(message("s", "again"), message("s", "again"))
    ids = [event.id for event in read(source)[0]]
    assert len(set(ids)) == 2
    assert [event.id for event in read(ndjson(message("s", "first")) + source)[0]][1:] == ids


def test_an_event_with_no_time_is_not_taken_for_its_like_in_another_file():
    source = ndjson({"type": "turn_end", "session_id": "s"})
    [[first], [second]] = (read(source, path=Path(name))[0] for name in ("/a.jsonl", "/b.jsonl"))
    assert first.id != second.id
    assert first.time == NOW


def test_what_came_before_the_format_was_known_is_still_reported():
    reading = Recording().feed(b"npm warn\n" + ndjson({"type": "novel"}, claude.prompt("hello")), NOW)
    assert ([skip.line for skip in reading.skipped], reading.unknown, len(reading.events)) == ([1], 1, 2)


def test_an_event_that_could_not_be_stored_is_skipped():
    events, skipped = read(ndjson(*claude.bash("x" * 300), *claude.bash("c2")))
    assert {event.call_id for event in events[1:]} == {"c2"}
    assert len(skipped) == 2
    assert "256" in skipped[0]


def test_a_record_that_breaks_an_adapter_costs_only_itself(monkeypatch):
    real = ClaudeTranscript.read
    monkeypatch.setattr(ClaudeTranscript, "read", lambda self, record: real(self, record) if record["cwd"] else 1 / 0)
    events, skipped = read(ndjson(claude.prompt("one", cwd=None), claude.prompt("two")))
    assert events[-1].text == "two"
    assert skipped == ["could not be interpreted: ZeroDivisionError('division by zero')"]
