import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.every_kind import CUT_OFF
from tests.browser.session_page import address, body, header, lines, row, style_of
from tests.support.events import call, info, result, run, use


def numbers(page, sheet):
    gutters = page.locator(f'[data-sheet="{sheet}"] .gutter')
    return gutters.evaluate_all("(all) => all.map((gutter) => gutter.dataset.number)")


def test_a_terminal_has_folder_colours_and_red_output(visit, showcase):
    page = visit(address(showcase, "?action=failed"))
    expect(lines(page, "output")).to_have_text(["100%", "passed one", "1 failed"])
    expect(lines(page, "command")).to_have_text(["pytest -q"])
    expect(body(page)).to_contain_text("/srv/shop")
    expect(body(page).locator(".s-green")).to_have_text("passed")
    expect(header(page)).to_contain_text(re.compile(r"Ran pytest -q.*exit code 2.*09:05 · large-1 · turn: .+ · bash"))
    red, green, blue = map(int, re.findall(r"\d+", style_of(lines(page, "output").last, "color")))
    assert red > 1.5 * max(green, blue)

    row(page, "ok").click()
    expect(header(page)).to_contain_text("exit code 0")
    assert style_of(lines(page, "output"), "color") != f"rgb({red}, {green}, {blue})"


def test_a_read_is_numbered_from_where_it_began_and_highlighted(visit, showcase):
    page = visit(address(showcase, "?action=fragment-read"))
    expect(lines(page, "file")).to_have_text(["def total():", "    return 1"])
    expect(body(page).locator(".s-keyword")).to_have_text(["def", "return"])
    assert numbers(page, "file") == ["7", "8"]


def test_a_write_is_a_real_diff_that_folds_and_goes_side_by_side(visit, showcase):
    page = visit(address(showcase, "?action=write"))
    expect(body(page).locator("del")).to_have_text(["price_20 = 20"])
    expect(body(page).locator("ins .s-changed")).to_have_text(["2000"])
    for words in ("against the version read earlier in this session", "+1 −1", "The tool's replySaved"):
        expect(body(page)).to_contain_text(words)
    expect(lines(page, "diff-0")).to_have_count(8)
    page.get_by_role("button", name="16 unchanged lines").click()
    expect(lines(page, "diff-0").first).to_have_text("price_1 = 1")

    page.get_by_role("button", name="Side by side").click()
    expect(body(page).locator(".pair:has(del) .text")).to_have_text(["price_20 = 20", "price_20 = 2000"])
    row(page, "edit").click()
    expect(body(page).locator(".basis")).to_have_text("replaced fragment")
    expect(body(page).locator(".pair .s-changed")).to_have_text(["price", "cost"])
    row(page, "patch").click()
    expect(body(page).locator(".basis")).to_have_text(["as the patch states it", re.compile("the file is deleted")])


def test_code_questions_plans_and_todos(visit, showcase):
    page = visit(address(showcase, "?action=code"))
    expect(lines(page, "code")).to_have_text(["const n = 1", "return n"])
    expect(body(page).get_by_role("heading")).to_have_text(["The model's code", "Result"])
    assert numbers(page, "code") == ["1", "2"]

    row(page, "question").click()
    expect(body(page).get_by_role("listitem")).to_have_text(["EURAs billedchosen", "USD"])
    expect(body(page).locator(".answer")).to_have_text("The developer's answerEUR")
    row(page, "plan").click()
    expect(body(page).locator(".heading")).to_have_text("Round once")
    expect(body(page).locator("ol li")).to_have_text(["Use Decimal"])
    row(page, "todo").click()
    expect(body(page).get_by_role("listitem")).to_have_text(["Reproducedone", "Mendin progress"])
    expect(header(page)).to_contain_text("1 of 2 done")


def test_the_other_kinds_show_call_and_result(visit, showcase):
    page = visit(address(showcase))
    for kind, title, argument in [
        ("search", "Searched total", '"pattern": "total"'),
        ("knowledge", "Saved knowledge Cents", '"title": "Cents"'),
        ("handbook", "Searched the handbook money", '"query": "money"'),
        ("web", "Opened https://shop.example/prices", '"url": "https://shop.example/prices"'),
        ("subtask", "Delegated Find callers", '"description": "Find callers"'),
        ("skill", "Used skill release", '"name": "release"'),
        ("workflow", "Ran workflow package", '"name": "package"'),
        ("automation", "Proposed automation nightly", '"name": "nightly"'),
        ("tool", "jira__get_issue", '"key": "SHOP-1"'),
    ]:
        row(page, kind).click()
        expect(header(page).get_by_role("heading")).to_have_text(title)
        expect(lines(page, "call")).to_have_text(["{", argument, "}"])
        expect(body(page).locator('[data-sheet="result"]')).to_contain_text(f"{kind}'s answer")


def test_cut_off_arguments_fall_back_and_are_copied_exactly(visit, showcase):
    page = visit(address(showcase, "?action=misshapen"), permissions=["clipboard-read", "clipboard-write"])
    expect(body(page).get_by_role("heading")).to_have_text(["Call", "Result"])
    expect(page.locator(".action-error")).to_have_text("Error: bad arguments")
    page.get_by_text("Call and result as they are").click()
    for number, text in enumerate([CUT_OFF, "Error: bad\r\narguments "]):
        button = page.locator(".raw .copy").nth(number)
        button.click()
        page.wait_for_function("async (text) => text === await navigator.clipboard.readText()", arg=text)


def test_a_pending_action_says_what_it_waits_for(visit, server, session_id):
    progress = {"type": "tool_progress", "session_id": session_id, "call_id": "c1"}
    page = visit(address(session_id))
    server.post(call(session_id, "c1", "make"), progress | {"waiting": True})
    expect(header(page)).to_contain_text("waiting for permission")
    expect(row(page, "c1")).to_contain_text("waiting for permission")

    server.post(progress | {"output": "compiling"})
    expect(lines(page, "output")).to_have_text(["compiling"])
    expect(header(page)).to_contain_text("waiting for a result")
    stopwatch = header(page).locator(".status [data-since]")
    expect(stopwatch).not_to_have_text(stopwatch.inner_text())

    server.post({"type": "session_end", "session_id": session_id})
    expect(header(page)).to_contain_text("no result came")
    expect(page.locator(".icon-spinner")).to_have_count(0)
    server.post(result(session_id, "c1", 1, "late"))
    expect(row(page, "c1")).to_contain_text("exit code 1")
    expect(lines(page, "output")).to_have_text(["late"])


def test_a_command_without_an_exit_code_is_not_green(visit, server, session_id):
    server.post(info(session_id, exit_codes=False), *run(session_id, "c1", exit_code=None))
    page = visit(address(session_id))
    expect(page.locator(".summary")).to_contain_text("reports no exit codes")
    expect(header(page).locator(".status")).to_have_text("done")
    expect(page.locator('[data-state="ok"]')).to_have_count(0)


def test_files_have_captions_history_and_a_net_diff(visit, showcase):
    page = visit(address(showcase))
    page.get_by_role("tab", name="Files (4)").click()
    files = page.locator(".file-row")
    expect(files).to_contain_text(["cart.pymodified 2 times+2 −2", "totals.pyread once", "notes.mdcreated", "deleted"])

    files.first.get_by_role("button", name="History and net diff").click()
    expect(page.locator(".history .verb")).to_have_text(["Read", "Wrote", "Edited"])
    expect(page.locator(".pane:visible ins")).to_have_text(["cost_1 = 1", "price_20 = 2000"])

    page.go_back()
    page.get_by_role("button", name="All changes").click()
    expect(page.locator(".pane:visible ins")).to_have_text(["cost_1 = 1", "price_20 = 2000", "# Notes"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "--- a/cart.py\n+++ b/cart.py\n@@ -1,4 +1,4 @@\n-price_1 = 1\n" in Path(download.value.path()).read_text()

    page.go_back()
    files.first.locator(".file").click()
    expect(header(page)).to_contain_text("Edited cart.py")


def test_the_files_tab_says_when_there_are_none_and_then_grows(visit, server, session_id):
    server.post(*run(session_id, "c1"))
    page = visit(address(session_id, "?tab=files"))
    expect(page.get_by_text("The session read and changed no files by calls of its own")).to_be_visible()
    server.post(*use(session_id, "c2", "write", {"file_path": "/a.txt", "content": "a\n"}))
    expect(page.locator(".file-row")).to_have_text(["/a.txtcreated+1 −0"])


def test_a_commands_reported_changes_are_shown_below_its_output(visit, server, session_id):
    changed = [{"path": "/srv/a.py", "hunks": "@@ -1 +1 @@\n-size = 2\n+width = 2\n"}]
    server.post(*run(session_id, "c1", files=changed))
    server.settled(session_id, 1)
    page = visit(address(session_id, "?action=c1"))
    expect(body(page)).to_contain_text("changed while the command ran")
    expect(body(page).locator("del")).to_have_text(["size = 2"])
