import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.util.text import split_lines
from followspot_ui.render import ansi
from followspot_ui.render.highlight import highlight, language_of
from followspot_ui.render.markdown import markdown
from followspot_ui.render.sheets import Gap, OutputSheet, TextSheet
from tests.ui.render.reading import text_of, texts


@pytest.mark.parametrize(
    ("output", "screen"),
    [
        ("10%\r50%\r100%\ndone\n", ["100%", "done"]),
        ("one\r\ntwo\r\n", ["one", "two"]),
        ("fetching\r\x1b[0m\r", ["fetching"]),
        ("old\x1b[2K\x1b[1Gnew", ["new"]),
        ("\x1b[?25lhidden cursor\x1b[?25h\x1b(B", ["hidden cursor"]),
        ("\x1b]0;title\x07\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\", ["link"]),
        ("spin|\x08/\x08-", ["spin-"]),
        ("cut off \x1b", ["cut off "]),
    ],
)
def test_output_reads_as_a_terminal_would_leave_it(output, screen):
    assert texts(OutputSheet(output)) == screen


def test_colours_last_across_lines_and_come_down_to_eight():
    lines = ["a \x1b[1;31mb", "c\x1b[0m d", "\x1b[38;2;0;250;0mgreen\x1b[0;44mfield"]
    assert ansi.coloured(lines) == [
        ["a ", ("b", "bold red")],
        [("c", "bold red"), " d"],
        [("green", "green"), ("field", "blue filled")],
    ]


@given(
    st.lists(st.sampled_from([*"\x1b\x1b[];\r\n\x07\x08m\\a ", "38", "5", "2", "999", "\x1b[", "\x1b[38;"])).map(
        "".join
    )
)
def test_no_escape_survives_any_output(output):
    assert not any("\x1b" in line or "\r" in line for line in texts(OutputSheet(output)))


@given(
    st.text("ab \t\n\r\"'#<>{}\\\ufeff\u2028`*"), st.sampled_from(["python", "json", "html", "markdown", "bash", "?"])
)
def test_highlighting_never_changes_the_text(text, language):
    assert texts(TextSheet(text, language)) == split_lines(text)


def test_a_lexer_that_backtracks_is_cut_short_and_the_next_text_is_coloured():
    """Unchecked, the C lexer spends a quarter of an hour on these spaces."""
    lines = ["/* fine */", "a" + " " * 50_000 + "b", "return"]
    assert highlight(lines, range(3), "c") == {0: [(lines[0], "comment")], 1: [lines[1]], 2: ["return"]}
    assert highlight(["return"], [0], "c") == {0: [("return", "keyword")]}


def test_a_line_is_understood_by_what_is_above_it():
    assert highlight(['"""', "if only", '"""', "if x:"], [1, 3], "python") == {
        1: [("if only", "string")],
        3: [("if", "keyword"), " x:"],
    }


@pytest.mark.parametrize(("path", "language"), [("C:\\a\\b.py", "python"), ("/a/Makefile", "make"), ("/a/b.zzz", None)])
def test_the_file_name_decides_the_language(path, language):
    assert language_of(path) == language


def test_a_mask_stays_in_one_span():
    [[cell]] = TextSheet("key = ‹masked:api-key› + 1", "python").rows([0])
    assert any("‹masked:api-key›" in span for span in cell.spans if isinstance(span, str))


def test_a_very_long_line_becomes_rows_with_one_number():
    sheet = TextSheet("x" * 2500 + "\nend\n", first_line=9)
    cells = [cell for [cell] in sheet.rows(range(len(sheet)))]
    assert [(cell.number, len(text_of(cell))) for cell in cells] == [(9, 1000), (None, 1000), (None, 500), (10, 3)]
    assert "".join(texts(OutputSheet("\x1b[31mab\x1b[0m" * 900))) == "ab" * 900


def test_a_long_output_opens_with_both_ends():
    items = OutputSheet("".join(f"{number}\n" for number in range(1000))).opening(800).items
    assert (text_of(items[0][0]), items[30], text_of(items[-1][0])) == ("0", Gap(30, 830), "999")


def test_markdown_is_a_tree_with_no_markup_and_no_images():
    tree = msgspec.to_builtins(markdown("<b>x</b> ![alt](https://a.example/i.png)\n\n3. `c`\n\n```python\nif x\n```"))
    assert tree == [
        {"tag": "p", "children": ["<b>x</b> ", {"tag": "a", "children": ["alt"], "href": "https://a.example/i.png"}]},
        {"tag": "ol", "start": 3, "children": [{"tag": "li", "children": [{"tag": "code", "children": ["c"]}]}]},
        {"tag": "pre", "children": [{"tag": "span", "children": ["if"], "style": "keyword"}, " x"]},
    ]


@pytest.mark.parametrize("opening", [">", "- ", "*", "**_", "[", "!["])
def test_deeply_nested_markdown_keeps_its_words(opening):
    assert b"word" in msgspec.json.encode(markdown(opening * 1500 + "word" + opening[::-1] * 1500))


def test_a_task_list_has_boxes():
    (items,) = markdown("- [x] done\n- [ ] to do\n- [y] neither")
    assert [item.children for item in items.children] == [["☑ done"], ["☐ to do"], ["[y] neither"]]
