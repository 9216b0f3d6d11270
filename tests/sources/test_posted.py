import pytest

from followspot import limits
from followspot.sources.parsing.records import JsonRecord, Rejected
from followspot.sources.parsing.splitter import Splitter
from followspot.sources.posted import read_posted
from tests.support.events import call, message, ndjson, result


def test_bad_lines_are_rejected_by_number_and_cost_their_neighbours_nothing():
    events, rejected = read_posted(ndjson(call("s", "c1")) + b"\n{oops\n42\n" + ndjson({}, result("s", "c1")))
    assert [type(event).__name__ for event in events] == ["ToolCall", "ToolResult"]
    assert [one.line for one in rejected] == [3, 4, 5]


def test_a_missing_time_and_id_are_left_to_the_intake():
    [event], _ = read_posted(ndjson(message("s", "hello")))
    assert (event.time, event.id) == (None, None)


def test_an_agents_own_records_are_not_taken():
    assert not read_posted(ndjson({"type": "user", "sessionId": "s", "message": {"content": "hello"}}))[0]


def test_an_event_past_the_limit_is_named_as_such_also_inside_a_document():
    large = b'"' + b"x" * (limits.EVENT_BYTES // 2) + b'"'
    opening = b'{"type": "tool_result", "session_id": "s", "call_id": "c", "output": ['
    for between in (b"", b"\n"):
        body = opening + large + b"," + between + large + b"]}"
        assert read_posted(body) == ([], [Rejected(1, limits.EVENT_TOO_LARGE)])


def test_many_rejects_are_summed_up():
    events, rejected = read_posted(b"1\n" * 1500 + ndjson(call("s", "c1")))
    assert (len(events), len(rejected)) == (1, 1000)
    assert rejected[-1] == Rejected(1000, "this and 500 more lines were rejected")


def test_endless_garbage_is_given_up_and_says_where():
    _, rejected = read_posted(b"1\n" * 100_000)
    assert rejected[-1] == Rejected(20_000, "20000 lines were rejected, so nothing after this one was read")


LINE = ndjson(call("s", "c1")).rstrip()


@pytest.mark.parametrize(
    "line",
    [LINE, LINE + b"\r", LINE * 2, LINE[:30], b"\xef\xbb\xbf" + LINE, b"[%s, 1]" % LINE, b"\0" + LINE, b"42", b" "],
)
def test_a_line_that_is_posted_alone_reads_as_it_does_among_others(line):
    assert read_posted(line) == read_posted(line + b"\n") == read_posted(line + b"\n\n")


def test_values_that_would_fill_the_memory_are_refused_however_they_are_divided():
    refused = Rejected(1, limits.TOO_MANY_VALUES)
    one = ndjson(result("s", "c1", output="X")).replace(b'"X"', b"[%s0]" % (b"{}," * 100_000))
    dense = b"[%s0]\n" % (b"{}," * 1_000_000)

    assert len(read_posted(one)[0]) == 1
    assert read_posted(one * 10) == read_posted(dense) == ([], [refused])
    assert list(Splitter().feed(dense + b'{"a": 1}\n')) == [refused, JsonRecord(2, {"a": 1})]
    assert len(read_posted(ndjson(result("s", "c1", output=dense.decode())))[0]) == 1, "in a string they are text"
