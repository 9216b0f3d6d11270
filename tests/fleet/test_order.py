import msgspec
from hypothesis import given
from hypothesis import strategies as st

from followspot.fleet.query.order import by_attention
from followspot.rows import Counts, SessionRow
from followspot.store.summary import NEEDS_A_PERSON_FOR, Summary, Urgency
from followspot.store.terms import last_position

NOW = 1_800_000_000


def entry(name, now=NOW, **fields):
    return Summary.of(msgspec.json.encode(SessionRow(str(name), **fields)), NOW, now)


@given(st.lists(st.tuples(st.integers(0, 15), st.sampled_from(["running", "waiting", "ended"])), max_size=12))
def test_whoever_names_whom_as_parent_each_is_listed_once_under_it(sessions):
    entries = [entry(n, parent_id=str(parent), state=state) for n, (parent, state) in enumerate(sessions)]
    order = by_attention(entries, fold=False)
    assert sorted(order.ids) == sorted(one.id for one in entries)
    assert sum(order.groups.values()) == len(entries)
    for session_id, depth in order.depths.items():
        above = order.ids[: order.ids.index(session_id)]
        parent = next(one for one in reversed(above) if order.depths.get(one, 0) < depth)
        assert parent == entries[int(session_id)].parent_id


def test_a_chain_of_subagents_may_be_of_any_length():
    order = by_attention([entry(n, parent_id=str(n - 1)) for n in range(3000)], fold=True)
    assert order.ids == [*map(str, range(3000))]


def test_folding_leaves_out_only_the_older_subagents_at_rest():
    children = [entry(n, parent_id="p", started=n, state="running" if n == 1 else "ended") for n in range(1, 8)]
    order = by_attention([entry("p"), *children], fold=True)
    assert (order.ids, order.folded) == (["p", "1", "5", "6", "7"], {"p": 3})


def test_work_does_not_shuffle_running_sessions():
    entries = [entry(n, state="running", started=n, updated=NOW - n) for n in (1, 2, 3)]
    assert by_attention(entries, fold=False).ids == ["3", "2", "1"]


def test_a_silent_session_needs_a_person_for_a_day_if_a_call_is_open():
    assert entry("s", state="silent").urgency == Urgency.AT_REST
    assert entry("s", state="silent", counts=Counts(pending=1)).urgency.needs_a_person
    assert entry("s", NOW + NEEDS_A_PERSON_FOR, state="silent", counts=Counts(pending=1)).urgency == Urgency.AT_REST


def test_a_clock_that_runs_ahead_does_not_pin_a_session_to_the_top():
    assert entry("s", updated=NOW + 9999).active == NOW


def test_a_search_for_a_number_does_not_find_a_position():
    lines = b"\xf7\xf8ls\n\xf9sleep 5\n"
    assert [last_position(lines, phrase) for phrase in ("12", "ls", "5", "l")] == [None, 12, 3, 3]
