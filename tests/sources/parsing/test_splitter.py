import json
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot import limits
from followspot.sources.parsing import splitter as splitter_module
from followspot.sources.parsing.records import JsonRecord
from followspot.sources.parsing.splitter import Splitter
from followspot.util import jsontext

A, B, C = {"a": 1}, {"b": {"text": 'é } ] " {'}}, {"c": [{"d": None}]}


def split(*chunks):
    """The records, and the rejects as (line, reason). The input pauses after each chunk."""
    splitter, pieces = Splitter(), []
    for chunk in chunks:
        pieces += splitter.feed(chunk)
        pieces += splitter.settle()
    pieces += splitter.finish()
    records = [piece.value for piece in pieces if isinstance(piece, JsonRecord)]
    return records, [(piece.line, piece.reason) for piece in pieces if not isinstance(piece, JsonRecord)]


def cut(source, checkpoints):
    return [source[start:end] for start, end in pairwise([0, *sorted(checkpoints), len(source)])]


def line(value):
    return json.dumps(value, ensure_ascii=False).encode()


LAYOUTS = {
    "lines": lambda values: "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values),
    "glued": lambda values: "".join(map(json.dumps, values)),
    "lines with commas": lambda values: ",\n".join(map(json.dumps, values)),
    "array": json.dumps,
    "indented array": lambda values: json.dumps(values, indent=2),
    "flat array": lambda values: json.dumps(values, indent=0),
    "an element a line": lambda values: "[" + ",\n".join(map(json.dumps, values)) + "]",
    "indented documents": lambda values: "\n\n".join(json.dumps(value, indent="\t") for value in values),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text('{}[]",:\\\n aé\u2028🛒', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy{"), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    values=st.lists(st.fixed_dictionaries({"key": VALUES}), min_size=1, max_size=3),
    encoding=st.sampled_from(ENCODINGS),
    line_end=st.sampled_from(["\n", "\r\n"]),
    checkpoints=st.lists(st.integers(0, 200), max_size=8),
)
def test_any_layout_encoding_and_pieces_give_the_same_records(layout, values, encoding, line_end, checkpoints):
    source = LAYOUTS[layout](values).replace("\n", line_end).encode(encoding)
    assert split(*cut(source, checkpoints)) == (values, [])


JUNK = st.lists(st.sampled_from([*(bytes([byte]) for byte in b'{}[]",:\n\r\0 \\1\xff'), b'{"a":', b"{}", b"[\n"])).map(
    b"".join
)


@given(junk=JUNK, checkpoints=st.lists(st.integers(0, 60), max_size=4))
def test_records_after_any_junk_are_found_again(junk, checkpoints):
    records, _ = split(*cut(line(A) + b"\n" + junk + b"\n" + line(B) + b"\n" + line(C) + b"\n", checkpoints))
    assert [records[0], *records[-2:]] == [A, B, C]


@pytest.mark.parametrize("length", range(1, len(line(B))))
def test_a_line_torn_anywhere_costs_only_itself(length):
    records, rejects = split(b"\n".join([line(A), line(B)[:length], line(C), line(A), b""]))
    assert records == [A, C, A]
    assert [number for number, _ in rejects] == [2]


def test_a_part_of_a_torn_record_is_not_taken_for_a_record():
    assert split(b'{"outer": {"inner": 1}\n')[0] == []


def test_a_last_record_does_not_wait_for_its_line_end():
    for source in (line(A), json.dumps(A, indent=2).encode()):
        splitter = Splitter()
        assert [*splitter.feed(source), *splitter.settle()] == [JsonRecord(1, A)]
        assert [*splitter.feed(b"\n"), *splitter.finish()] == []


def test_an_element_is_rejected_by_its_own_line():
    assert split(json.dumps([A, 7, B], indent=2).encode()) == ([A, B], [(5, "not a JSON object")])


def test_a_cut_array_gives_its_whole_elements():
    records, [(number, reason)] = split(json.dumps([A, B, C], indent=2).encode()[:-20])
    assert (records, number) == ([A, B], 1)
    assert "cut short" in reason


def test_files_joined_with_their_byte_order_marks_are_read():
    assert split(*(json.dumps(value).encode("utf-8-sig") + b"\n" for value in (A, B))) == ([A, B], [])


def test_an_overlong_line_is_refused_without_being_held(monkeypatch):
    monkeypatch.setattr(limits, "EVENT_BYTES", 100_000)
    chunks = [line(A) + b'\n{"a": "', *[b"x" * 50_000] * 200, b'"}\n' + line(B)]
    tracemalloc.start()
    outcome = split(*chunks)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome == ([A, B], [(2, limits.EVENT_TOO_LARGE)])
    assert peak < 1_000_000


def test_an_overlarge_document_is_refused_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(splitter_module, "DOCUMENT_BYTES", 100)
    records, [(number, reason)] = split(json.dumps({"many": [C] * 50}, indent=2).encode() + b"\n" + line(A))
    assert (records, number) == ([A], 1)
    assert "larger than" in reason


@pytest.mark.parametrize(("depth", "fits"), [(200, True), (201, False), (5000, False)])
def test_nesting_is_bounded(depth, fits):
    records, rejects = split(b'{"a":' * depth + b"1" + b"}" * depth + b"\n")
    assert (len(records), rejects) == ((1, []) if fits else (0, [(1, "nested more than 200 deep")]))


def test_what_strict_json_forbids_is_made_safe():
    source = b'{"half": "\\ud83d", "byte": "\xe9", "tab": "\t", "nan": NaN, "huge": 1' + b"0" * 30 + b"}"
    assert jsontext.parse(source) == {"half": "\ufffd", "byte": "\ufffd", "tab": "\t", "nan": None, "huge": str(10**30)}
