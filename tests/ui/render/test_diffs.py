import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.fold.files import diff
from followspot.fold.files.changes import Hunk
from followspot.fold.files.patch import parse_patch
from followspot.util.text import join_lines
from followspot_ui.render.diffs import DiffSheet
from followspot_ui.render.sheets import Gap
from followspot_ui.render.words import changed_words
from tests.ui.render.reading import text_of, texts

FILES = st.lists(st.sampled_from(["a = 1", "a = 2", "b", "", "  c", '"""']), min_size=1, max_size=40)


def whole_file(old, new, **options):
    return DiffSheet("a.py", [Hunk(old, new, old_line=1, new_line=1)], **options)


@given(FILES, FILES, st.booleans())
def test_both_texts_can_be_read_back_from_either_layout(old, new, side_by_side):
    sheet = whole_file(old, new, side_by_side=side_by_side)
    rows = sheet.rows(range(len(sheet)))
    left, right = ([row[side] for row in rows if row[side]] for side in (0, -1))
    assert [(cell.old_number, text_of(cell)) for cell in left if cell.sign != "+"] == list(enumerate(old, 1))
    assert [(cell.number, text_of(cell)) for cell in right if cell.sign != "-"] == list(enumerate(new, 1))
    assert sum(cell.sign == "+" for cell in right) == diff.count(old, new).added


@given(FILES, FILES, st.booleans())
def test_an_opening_folds_only_unchanged_rows_and_loses_none(old, new, side_by_side):
    sheet, unfolded = whole_file(old, new, side_by_side=side_by_side), []
    for item in sheet.opening(800).items:
        assert not isinstance(item, Gap) or item.unchanged
        unfolded += sheet.rows(range(item.start, item.stop)) if isinstance(item, Gap) else [item]
    assert len(unfolded) == len(sheet)


@given(FILES, FILES)
def test_the_download_is_a_patch_that_makes_the_new_text(old, new):
    patch = whole_file(old, new).whole()
    if old == new:
        assert patch == ""
    else:
        [edit] = parse_patch(patch)
        assert edit.applied(join_lines(old))[0] == join_lines(new)


def test_a_changed_line_stands_across_from_the_one_most_like_it():
    sheet = whole_file(["return a - b"], ["rate = b / 100", "return a * rate"], side_by_side=True)
    across = [[cell and text_of(cell) for cell in row] for row in sheet.rows(range(2))]
    assert across == [[None, "rate = b / 100"], ["return a - b", "return a * rate"]]


def test_fragments_are_set_apart_and_unnumbered():
    sheet = DiffSheet("a.txt", [Hunk(["a"], ["b"]), Hunk(["c"], [], heading="def f():")])
    assert texts(sheet) == ["a", "b", "def f():", "c"]
    assert sheet.opening(800).digits == 0


def test_a_gap_that_hides_changes_does_not_say_unchanged():
    assert whole_file([], ["new"] * 1000).opening(800).items[-1] == Gap(400, 1000, unchanged=False)


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("total = price * count", "total = cost * count", ["price"], ["cost"]),
        ("say(one two) and wait", "say(three four) and wait", ["one two"], ["three four"]),
        ("  return x", "    return x", ["  "], ["    "]),
        ("import os", "class Cart:", [], []),
    ],
)
def test_changed_words(old, new, removed, added):
    in_old, in_new = changed_words(old, new)
    assert ([old[a:b] for a, b in in_old], [new[a:b] for a, b in in_new]) == (removed, added)
