"""The page stays small however large the session. How fast it is, benchmarks/page.py measures."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.session_page import address, body, element_count, header, lines, row, rows, selected
from tests.support.events import message, run, use

FEW_ELEMENTS = 4000


def test_any_row_of_a_long_session_can_be_reached(visit, server, session_id):
    events = []
    for number in range(3000):
        events += [message(session_id, f"Round {number}")] if number % 25 == 0 else []
        events += run(session_id, f"c{number}", f"step {number} of many", exit_code=int(number == 700))
    server.post(*events)
    server.settled(session_id, actions=3000)
    page = visit(address(session_id))
    expect(row(page, "c2999")).to_be_in_viewport()
    assert element_count(page) < FEW_ELEMENTS

    page.locator('.summary .mark[data-status="red"]').click()
    expect(row(page, "c700")).to_be_in_viewport()
    expect(header(page)).to_contain_text("exit code 1")
    page.locator(".feed").evaluate("(feed) => feed.scrollTo(0, 0)")
    expect(page.get_by_role("heading", name="Turn 1", exact=True)).to_be_in_viewport()
    expect(rows(page).first).to_have_text("step 0 of many")
    assert element_count(page) < FEW_ELEMENTS

    page.get_by_role("searchbox").fill("STEP 1500 ")
    expect(rows(page)).to_have_text(["step 1500 of many"])
    page.goto(server.url + address(session_id, "?action=c1234"))
    expect(selected(page)).to_have_attribute("data-id", "c1234")
    expect(selected(page)).to_be_in_viewport()


def test_a_huge_output_shows_its_ends_with_the_rest_a_click_away(visit, server, session_id):
    output = "".join(f"line {number:06} {'.' * 88}\n" for number in range(100_000))
    server.post(*run(session_id, "c1", output=output))
    page = visit(address(session_id))
    expect(lines(page, "output").last).to_contain_text("line 099999")
    assert element_count(page) < FEW_ELEMENTS

    page.get_by_role("button", name="99,800 more lines").click()
    expect(body(page).get_by_text("line 000030")).to_be_in_viewport()
    page.locator(".sheet-window").evaluate("(sheet) => sheet.scrollTo(0, sheet.scrollHeight / 2)")
    expect(body(page).get_by_text("line 05000").first).to_be_attached()
    assert element_count(page) < FEW_ELEMENTS
    with page.expect_download() as download:
        body(page).get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_text() == output


def test_a_huge_diff_shows_a_part(visit, server, session_id):
    content = "".join(f"value_{number} = {number}\n" for number in range(20_000))
    server.post(*use(session_id, "c1", "write", {"file_path": "/big.py", "content": content}))
    page = visit(address(session_id))
    expect(body(page)).to_contain_text("+20,000 −0")
    assert element_count(page) < FEW_ELEMENTS
    page.get_by_role("button", name="19,600 more lines").click()
    expect(body(page).get_by_text("value_400 = 400")).to_be_in_viewport()
