"""Searching the text of sessions, the filter on dates, and the notices about history."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.session_page import address, body, row
from tests.fleet.team import Team
from tests.support.events import message, run, use

MARKUP = '<img src="http://127.0.0.1:9/x">'
LATE_ON_THE_FIRST = datetime(2026, 3, 1, 23, tzinfo=UTC).timestamp()


@pytest.fixture(scope="module")
def shop(server):
    """Tests only look at it."""
    team, then = Team(server), {"time": LATE_ON_THE_FIRST}
    team.add(
        team.old, message(team.old, "Why is the quota exceeded?", "assistant", **then), title="Old question", **then
    )
    read = use(team.new, "read", "read", {"filePath": "errors.py"}, "QUOTA = 'quota exceeded'")
    failed = run(team.new, "failed", "make deploy", 2, f"building\n{MARKUP} Quota Exceeded in eu-1\n")
    team.add(team.new, *read, *failed, *run(team.new, "other", "ls"), title="Deploy", agent="codex")
    team.add(team.busy, *(event for n in range(60) for event in run(team.busy, f"c{n}", output="flaky socket")))
    return team


@pytest.mark.parametrize("phone", [False, True])
def test_a_pasted_error_is_found_marked_and_opened(visit, shop, serious_faults, phone):
    page = visit(f"/?label={shop.label}", phone=phone)
    page.get_by_role("searchbox").fill("quota exceeded")

    expect(page.locator(".hit mark")).to_have_text(["Quota Exceeded", "quota exceeded"])
    expect(page.locator(".hit").first).to_contain_text(f"output{MARKUP} Quota Exceeded in eu-1")
    expect(page.locator(".hit mark").first).to_be_in_viewport(ratio=0.99)
    assert page.locator(".hit mark").evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")
    expect(page.locator('[data-total="failing"] strong')).to_have_text("–")
    assert serious_faults(page) == []
    page.get_by_label("Also in files that were read").check()
    expect(page.locator(".hit")).to_have_count(3)

    page.locator(".hit", has_text="eu-1").click()
    expect(body(page)).to_contain_text("Quota Exceeded in eu-1")
    page.wait_for_function("() => [...(CSS.highlights.get('phrase') ?? [])].join() === 'Quota Exceeded'")
    page.go_back()
    page.locator(".hit", has_text="Old question").click()
    expect(page.locator(".feed .message")).to_contain_text("Why is the quota exceeded?")


def test_a_phrase_that_names_a_session_offers_the_text_too(visit, shop):
    page = visit(f"/?label={shop.label}&q=deploy")
    expect(page.locator("[data-session]")).to_have_count(1)
    page.get_by_role("link", name="Also look in output").click()
    expect(page.locator(".hit")).to_contain_text(["make deploy"])


def test_inside_a_session_the_feed_keeps_the_rows_whose_output_has_the_phrase(visit, shop):
    page = visit(address(shop.new))
    page.get_by_role("searchbox").fill("in EU-1")

    expect(page.locator(".feed mark")).to_have_text(["in eu-1"])
    expect(page.locator(".action-row")).to_have_count(1)
    page.locator(".feed mark").click()
    expect(page).to_have_url(re.compile("action=failed"))

    page.get_by_role("searchbox").fill("")
    expect(row(page, "other")).to_be_visible()
    expect(page.locator(".feed mark")).to_have_count(0)


def test_a_search_in_a_session_also_finds_what_comes_later(visit, server, session_id):
    server.post(*run(session_id, "c1", output="timed out"))
    server.settled(session_id, 1)
    page = visit(address(session_id, "?q=timed+out"))
    expect(page.locator(".feed mark")).to_have_count(1)

    server.post(*run(session_id, "c2", output="timed out again"))

    expect(page.locator(".feed mark")).to_have_count(2)


def test_older_hits_come_on_request_and_are_still_there_after_back(visit, shop):
    page = visit(f"/?label={shop.label}&view=text&q=flaky", locale="ru-RU", phone=True)
    expect(page.locator(".hit")).to_have_count(50)
    expect(page.locator(".app-bar button:visible").last).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Показать более ранние").click()
    expect(page.get_by_text("60 совпадений")).to_be_visible()

    page.locator(".hit").last.click()
    expect(body(page)).to_contain_text("flaky socket")
    page.go_back()

    expect(page.locator(".hit").nth(59)).to_be_in_viewport()


def test_back_returns_to_the_last_hit_though_a_warning_takes_its_room_later(visit, shop):
    warning, held = {"overlaps": [{"path": "/a.py", "sessions": [{"id": "a", "cwd": None}]}]}, []
    page = visit("/usage", phone=True)
    page.route("**/page/overlaps", lambda route: route.fulfill(json=warning))
    page.goto(page.url.replace("/usage", f"/?label={shop.label}&view=text&q=flaky"))
    expect(page.locator(".overlaps")).to_be_visible()
    expect(page.locator(".hit")).to_have_count(50)
    page.locator(".hits-scroll").evaluate("list => { list.scrollTop = list.scrollHeight }")
    place = page.locator(".hits-scroll").evaluate("list => list.scrollTop")
    page.locator(".hit").last.click()
    expect(body(page)).to_contain_text("flaky socket")

    page.route("**/page/overlaps", lambda route: held.append(route))
    with page.expect_request("**/page/overlaps"):
        page.go_back()
    expect(page.locator(".hit")).to_have_count(50)
    held[-1].fulfill(json=warning)

    expect(page.locator(".overlaps")).to_be_visible()
    expect(page.locator(".hits-scroll")).to_have_js_property("scrollTop", place)


def test_an_answer_that_breaks_off_keeps_its_hits_and_can_be_tried_again(visit, shop):
    def cut_short(route):
        route.fulfill(body=route.fetch().text().partition("\n")[0] + "\n")

    page = visit(f"/?label={shop.label}&view=text")
    page.route("**/api/v1/search?*", cut_short, times=1)
    page.get_by_role("searchbox").fill("quota")
    expect(page.locator(".hits").get_by_role("alert")).to_be_visible()
    expect(page.locator(".hit")).to_have_count(1)

    page.locator(".hits").get_by_role("button", name="Try again").click()

    expect(page.locator(".hit")).to_have_count(2)


@pytest.mark.parametrize(("zone", "day"), [("UTC", "2026-03-01"), ("Asia/Tokyo", "2026-03-02")])
def test_picked_dates_are_the_readers_own_days(visit, shop, zone, day):
    page = visit(f"/?label={shop.label}&view=text&q=quota", timezone_id=zone)
    expect(page.locator(".hit")).to_have_count(2)

    page.get_by_role("button", name="Dates").click()
    page.get_by_label("From", exact=True).fill(day)
    page.get_by_label("To", exact=True).fill(day)
    page.get_by_role("button", name="Apply").click()

    expect(page.get_by_text("1 match in")).to_be_visible()
    expect(page.locator(".hit")).to_contain_text(["Old question"])
    expect(page.locator(".filter-chips")).to_contain_text(f"From: Mar {day[-1]}, 2026")


def test_a_filter_that_is_not_known_is_named(visit, shop):
    page = visit(f"/?label={shop.label}&agnet=codex")
    page.get_by_role("link", name="Ignored, no such filter: agnet").click()
    expect(page).not_to_have_url(re.compile("agnet"))


def test_the_imports_progress_and_the_archives_trouble_show_while_they_last(visit, server):
    imported = {"files_done": 30, "files_total": 1200, "bytes_done": 1, "bytes_total": 4}
    usual = server.get("status")
    status = usual | {"sources": {"roots": [], "importing": 1170, "imported": imported}}
    status["archive"] = usual["archive"] | {"trouble": "its disk is full"}
    page = visit("/")
    page.route("**/api/v1/status", lambda route: route.fulfill(json=status))
    page.reload()

    expect(page.get_by_role("progressbar", name="30 of 1,200 files")).to_have_js_property("position", 0.25)
    expect(page.get_by_text("its disk is full")).to_be_visible()

    status = usual
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.get_by_text("its disk is full")).to_have_count(0)
