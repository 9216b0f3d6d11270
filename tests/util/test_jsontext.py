import pytest

from followspot.util.jsontext import picker


@pytest.mark.parametrize(
    ("line", "picked"),
    [
        (b'{"inner": {"a": "no"}, "b": "2", "a": "1"}\n', ("1", "2")),
        (b'{"a": 1, "b": "2"}', (1, "2")),
        (b'\xef\xbb\xbf{"a": "1", "c": NaN}\r\n', ("1", None)),
        (b'{"a": "\xff"}', ("\ufffd", None)),
        (b'{"a": "1", "c": ' + b"[" * 100_000, (None, None)),
        (b'["a"]', (None, None)),
    ],
    ids=["top level", "a number", "tolerated", "invalid byte", "too deep", "no object"],
)
def test_picking_fields_reads_a_line_as_parsing_it_would(line, picked):
    assert picker(("a", "b"))(line) == picked
