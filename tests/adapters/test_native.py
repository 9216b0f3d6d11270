import pytest

from followspot.adapters.native import event_of
from followspot.errors import BadRecord
from tests.adapters.reading import read, session_of
from tests.support.events import call, info, message, ndjson, result


@pytest.mark.parametrize(
    "time",
    ["2027-01-15T08:00:00Z", "2027-01-15t09:00:00.000000000+01:00", "2027-01-15 08:00", 1.8e9, 1_800_000_000_000],
)
def test_a_time_may_be_written_in_several_ways(time):
    assert event_of(call("s", "c", time=time)).time == 1_800_000_000


def test_nulls_numbers_and_unknown_fields_are_put_up_with():
    event = event_of(result(7, 8, exit_code="2", is_error=None, colour="red"))
    assert (event.session_id, event.call_id, event.exit_code, event.is_error) == ("7", "8", 2, False)
    assert event_of(info("s", labels={"run": 12, "gone": None})).labels == {"run": "12"}
    assert event_of(message("s", "", usage={"input": 1, "cached": None})).usage.cached == 0


@pytest.mark.parametrize(
    ("record", "named"),
    [
        ({"session_id": "s"}, "no `type`"),
        ({"type": "toolcall", "session_id": "s"}, "unknown type 'toolcall': expected one of session, message"),
        ({"type": "tool_call", "session_id": "s", "tool": "bash"}, "missing required field `call_id`"),
        (call("s" * 257, "c"), "`session_id` is longer than 256 characters"),
        (call("", "c"), "session_id"),
        (call("s", "c", time="yesterday"), "`time` is neither"),
        (call("s", "c", time=1e30), "`time` is neither"),
        (result("s", "c", exit_code="many"), "exit_code"),
        (message("s", "hello", role="robot"), "role"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause(record, named):
    with pytest.raises(BadRecord, match=named):
        event_of(record)


def test_a_file_of_events_may_have_a_uuid_on_each():
    assert list(session_of(call("s", "c", uuid="1"), result("s", "c", uuid="2")).actions) == ["c"]


def test_a_file_of_events_with_no_session_is_told_what_it_lacks():
    _, [reason] = read(ndjson({"type": "tool_call", "call_id": "c", "tool": "bash"}))
    assert "session_id" in reason
