import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.session_page import address, expect_following, header, query_of, row, rows, selected
from tests.support.events import call, info, message, run


def test_metrics_strips_messages_and_export(visit, showcase):
    page = visit(address(showcase, "?action=ok"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Fix the cart")
    expect(page.locator(".facts li")).to_have_text(["ci-bot", "large-1", "Mar 1, 2026", "/srv/shop", "team: web"])
    metrics = ["1 turn", "22 actions", "2 red", "4 files", "+3 −2", "1.2K tokens"]
    expect(page.locator(".metrics li")).to_contain_text(metrics)
    expect(page.locator(".message strong")).to_have_text("look")

    expect(page.get_by_text("Remember the style guide")).to_have_count(0)
    page.get_by_role("button", name="1 housekeeping message").click()
    expect(page.get_by_text("Remember the style guide")).to_be_visible()

    expect(page.locator(".turn .mark")).to_have_count(22)
    page.locator('.turn .mark[data-status="red"]').last.click()
    expect(selected(page)).to_have_attribute("data-id", "misshapen")

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert download.value.suggested_filename == "fix-the-cart-every-ki.jsonl"
    assert {json.loads(line)["session_id"] for line in Path(download.value.path()).read_text().splitlines()} == {
        showcase
    }


def test_filters_live_in_the_address_and_back_undoes_them(visit, showcase):
    page = visit(address(showcase))
    page.get_by_label("Kind of action").select_option("terminal")
    expect(rows(page)).to_have_text(["pytest -q", "ls", "sleep 60"])
    page.get_by_role("button", name="Red", exact=True).click()
    expect(rows(page)).to_have_text(["pytest -q"])
    expect(header(page)).to_contain_text("pytest -q")
    page.get_by_role("searchbox").fill("nowhere")
    expect(page.get_by_text("Nothing matches the filter")).to_be_visible()
    assert query_of(page) == {"kind": "terminal", "red": "1", "q": "nowhere"}

    page.go_back()
    page.go_back()
    expect(rows(page)).to_have_count(3)
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.reload()
    expect(rows(page)).to_have_count(3)


def test_keys(visit, showcase):
    page = visit(address(showcase))
    expect(selected(page)).to_have_attribute("data-id", "pending")
    for key, call_id in [("k", "tool"), ("k", "automation"), ("j", "tool"), ("n", "failed"), ("p", "misshapen")]:
        page.keyboard.press(key)
        expect(selected(page)).to_have_attribute("data-id", call_id)
        expect(selected(page)).to_be_in_viewport()
    page.go_back()
    expect(selected(page)).to_have_attribute("data-id", "failed")
    page.keyboard.press("f")
    expect_following(page, True)

    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next red action")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("JIRA")
    expect(rows(page)).to_have_text(["jira__get_issue"])
    expect_following(page, True)


def test_a_subagent_is_linked_both_ways_and_its_red_shows_on_the_parent(visit, server, session_id):
    child = f"{session_id}/agent 1"
    server.post(
        info(session_id, title="The parent"),
        call(session_id, "task", tool="task", arguments={"description": "Review"}),
        *run(session_id, "later"),
        info(child, title="The child", parent_id=session_id, parent_call_id="task"),
    )
    page = visit(address(session_id, "?action=task"))
    link = page.locator(".action-lead").get_by_role("link", name=re.compile("The child"))
    expect(link).to_be_visible()
    server.post(*run(child, "lint", "ruff check", 1))
    expect(row(page, "task")).to_contain_text("1 failing inside")

    link.click()
    expect(header(page)).to_contain_text("Ran ruff")
    page.get_by_role("link", name="The parent").click()
    expect(selected(page)).to_have_attribute("data-id", "task")
    page.get_by_role("button", name="Subagents").click()
    expect(page.get_by_role("navigation", name="Subagents")).to_contain_text("The child1 action1 failing inside")


def test_a_long_message_opens_whole(visit, server, session_id):
    server.post(message(session_id, "word " * 5000 + "**last**", "assistant"))
    page = visit(address(session_id))
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".message strong")).to_have_text("last")


def test_an_address_with_an_unknown_action_leads_on(visit, showcase):
    page = visit(address(showcase, "?action=never"))
    expect(page.get_by_text("The session has no such action")).to_be_visible()
    page.get_by_role("button", name="Go to the newest").click()
    expect(header(page)).to_contain_text("sleep 60")
