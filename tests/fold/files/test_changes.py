"""In quadratic time or space, the large cases here would not end within the tests' limit."""

from hypothesis import given
from hypothesis import strategies as st

from followspot.fold.files.changes import Edit, Fragment, Hunk
from followspot.util.text import join_lines
from tests.fold.harness import Folded, read

LINES = st.lists(st.sampled_from(["a", "b", "ab", ""]), max_size=12)


@given(LINES, LINES.filter(bool), st.integers(1, 12))
def test_a_hunk_applies_where_it_fits_nearest_to_its_stated_line(lines, old, stated):
    places = [at for at in range(len(lines)) if lines[at : at + len(old)] == old]
    at = min(places, key=lambda at: abs(at + 1 - stated), default=None)
    expected = None if at is None else join_lines([*lines[:at], "new", *lines[at + len(old) :]])
    assert Hunk(old, ["new"], new_line=stated).applied(join_lines(lines)) == expected


def test_a_hunk_that_nearly_fits_everywhere():
    assert Hunk(["a"] * 200_000 + ["b"], ["c"]).applied("a\n" * 400_000) is None


def test_an_edit_cannot_double_a_text_without_end():
    text, found = Edit("f", [Fragment("a", "aa", everywhere=True)] * 60).applied("a")
    assert (len(text), found) == (2**25, 25)


def test_an_edit_of_very_many_pieces_stops_searching_a_large_file():
    _, found = Edit("f", [Fragment("end", "end")] * 1000).applied("x" * 1_000_000 + "end")
    assert 0 < found < 100


def test_any_number_of_reminders_may_follow_a_read():
    folded = Folded(read("r", "/f", "x\n" + "<system-reminder>a</system-reminder>\n" * 500_000))
    assert folded.action("r")["read"]["lines"] == ["x"]
