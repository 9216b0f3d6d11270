import dataclasses
import json
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.client.encoding import LARGEST_EVENT, line_of
from followspot.sources.posted import read_posted


@dataclasses.dataclass
class Login:
    user: str
    password: str = dataclasses.field(repr=False)


class Model:
    def model_dump(self):
        return {"a": 1}


class Awkward:
    def __repr__(self):
        raise RuntimeError


def ring():
    items = [1]
    items += [items, items]
    return items


def as_received(output):
    [event], rejected = read_posted(
        line_of({"type": "tool_result", "session_id": "s", "call_id": "c", "output": output})
    )
    assert not rejected
    return event.output


@pytest.mark.parametrize(
    ("given_value", "received"),
    [
        (b"caf\xc3\xa9 \xff", "café \ufffd"),
        ("\udcff", "\ufffd"),
        ({(1, 2): {3}, "path": PurePosixPath("/a")}, {"(1, 2)": [3], "path": "/a"}),
        ([float("nan"), 2**80], ["nan", str(2**80)]),
        (Login("ann", "secret"), {"user": "ann"}),
        (Model(), {"a": 1}),
        ([Awkward()], ["<Awkward>"]),
        (ring(), [1, "…", "…"]),
    ],
    ids=range(8),
)
def test_any_value_is_sent(given_value, received):
    assert as_received(given_value) == received


def test_a_generator_is_left_for_the_agent():
    numbers = (number for number in range(3))
    assert "generator" in as_received(numbers)
    assert list(numbers) == [0, 1, 2]


def test_deep_nesting_is_cut():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert json.dumps(as_received(deep)).count("[") == 64


def test_a_huge_output_keeps_both_ends():
    received = as_received(f"first{'🛒' * (LARGEST_EVENT // 8)}last")
    assert (received[:5], received[-4:]) == ("first", "last")
    assert "characters left out" in received
    assert len(json.dumps(received)) < LARGEST_EVENT


def test_a_huge_result_keeps_its_shape_unless_it_is_huge_in_small_pieces():
    assert as_received({"exit_code": 2, "stdout": ["x" * LARGEST_EVENT]})["exit_code"] == 2
    assert "characters left out" in as_received(["x" * 1000] * (LARGEST_EVENT // 1000))


_SCALARS = st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.text()


@given(st.recursive(_SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10))
def test_json_arrives_unchanged(value):
    assert as_received(value) == value
