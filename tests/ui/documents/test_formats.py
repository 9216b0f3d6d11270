"""The documents, from the export route and from `report`."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.events import info, message, ndjson, run, use
from tests.support.processes import followspot
from tests.support.server import session_path

SECRET = "ghp_" + "a1B2" * 9
MARKUP = "<img src=x onerror=alert(1)> ![](http://127.0.0.1:9/) `` ]]> \x1b[31m\x00\uffff"
SESSION, CHILD = "shared/1", "shared/1/review"
EVENTS = [
    info(SESSION, title=f"Почини cart {SECRET} {MARKUP}", cwd="/app"),
    message(SESSION, f"Use {SECRET} {MARKUP}"),
    *use(SESSION, "write", "write", {"filePath": f"{MARKUP[:9]}.py", "content": f"KEY = '{SECRET}'\n"}),
    *run(SESSION, "lint", "ruff check .", 0, "All checks passed!"),
    *use(SESSION, "task", "task", {"description": "Review"}, child_id=CHILD),
    info(CHILD, cwd="/app", parent_id=SESSION, parent_call_id="task"),
    *use(CHILD, "write", "write", {"filePath": "notes.md", "content": "reviewed\n"}),
    *run(SESSION, "test", f"pytest --token {SECRET} '{MARKUP}' | tail", 0, f"{SECRET}\n=== 3 failed in 1s ==="),
    message(SESSION, "All tests pass.", "assistant"),
    {"type": "turn_end", "session_id": SESSION},
]
TIMED = [event | {"time": 1_780_000_000 + number, "backfill": True} for number, event in enumerate(EVENTS)]


@pytest.fixture(scope="module")
def export(server):
    server.post(*TIMED)
    server.settled(CHILD, actions=1)
    server.settled(SESSION, actions=4)
    return lambda form: server.http.get(f"/api/v1/{session_path(SESSION, '/export')}", params={"format": form})


@pytest.mark.parametrize("form", ["markdown", "html", "junit", "diff"])
def test_report_and_the_route_give_one_document_and_only_the_diff_has_secrets(export, form, tmp_path):
    text = export(form).text
    assert followspot(tmp_path, "report", "-", "--format", form, stdin=ndjson(*TIMED)).stdout == text
    assert (SECRET in text, "3 failed" in text) == (form == "diff", form != "diff")
    assert ("notes.md" in text) == (form != "junit")


def test_an_agents_text_is_no_markup_in_markdown(export):
    tokens = MarkdownIt("commonmark").parse(export("markdown").text)
    inline = {child.type for token in tokens for child in token.children or ()}
    assert inline == {"text", "code_inline", "hardbreak"}


def test_junit_fails_what_stands_and_the_false_claim(export):
    suite = ElementTree.fromstring(export("junit").content).find("testsuite")
    cases = [(case.get("classname"), [child.tag for child in case]) for case in suite.iter("testcase")]
    assert cases == [("test", ["failure"]), ("lint", []), ("claim", ["failure"])]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")


def test_the_file_is_named_after_the_session_and_a_wrong_format_is_refused(export):
    names = export("markdown").headers["Content-Disposition"]
    assert 'filename="cart-masked-github-' in names
    assert "filename*=UTF-8''%D0%BF%D0%BE%D1%87%D0%B8%D0%BD%D0%B8-cart-" in names
    assert names.endswith("-shared-1.md")
    assert export("pdf").json() == {"error": "format must be one of markdown, html, junit, diff, events"}


@pytest.mark.parametrize("form", ["markdown", "html", "junit"])
def test_no_part_of_a_secret_is_left_where_a_row_was_cut(form, tmp_path):
    def cut_at(length, start):
        return f"{start} {'x ' * length}"[: length - 21] + f" {SECRET}"

    output = cut_at(200, "src/cart.py:1:1: F401") + "\nFound 1 error."
    events = [
        message("cut", cut_at(120, "Fix")),
        *run("cut", "lint", cut_at(200, "ruff check"), 1, output),
        *run("cut", "long", cut_at(1000, "echo")),
        message("cut", cut_at(240, "All tests pass with"), "assistant"),
    ]
    text = followspot(tmp_path, "report", "-", "--format", form, stdin=ndjson(*events)).stdout
    assert ("ruff check" in text, "ghp_" in text) == (True, False)
