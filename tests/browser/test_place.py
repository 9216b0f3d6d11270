"""A person's place is kept: over Back, and while the page changes under them."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.browser.session_page import address, header, lines
from tests.fleet.team import Team, asks_permission
from tests.support.events import call, info, result, run


@pytest.fixture
def team(server):
    return Team(server)


def scroll(area, top):
    area.evaluate("(area, top) => area.scrollTo(0, top)", top)


def test_back_and_the_sessions_link_return_to_the_same_row(visit, team):
    team.post(*(info(f"{team.s}{n}", labels=dict([team.label.split("=")]), time=1e9 - n) for n in range(120)))
    page = visit(f"/?label={team.label}")
    expect(page.locator("[data-session]").first).to_be_visible()
    scroll(page.locator(".runs"), 4000)
    expect(page.locator(f'[data-session="{team.s}80"]')).to_be_in_viewport()
    page.keyboard.press("j")
    opened = page.locator(":focus").inner_text()
    link = page.get_by_role("link", name=opened, exact=True)
    place = link.bounding_box()

    for go_back in (page.go_back, page.get_by_role("link", name="Sessions").click):
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(opened)
        go_back()
        expect(link).to_be_focused()
        assert link.bounding_box() == place
        expect(page).to_have_url(re.compile("label=team"))


def test_scrolled_red_actions_stay_live_and_are_found_again(visit, team):
    team.add(team.a, *(event for n in range(260) for event in run(team.a, str(n), f"step {n}", 1, time=1e9 + n)))
    page = visit(f"/?label={team.label}&view=red")
    reds, oldest = page.locator(".windowed:has(.red-action)"), page.locator('.red-action[href$="action=0"]')
    for length in (100, 200, 260):
        page.wait_for_function("([list, n]) => list.scrollHeight >= n * 50", arg=[reds.element_handle(), length])
        scroll(reds, 1e6)
    expect(oldest).to_be_in_viewport()

    team.post(*run(team.a, "late", "step late", 1, time=1e9 + 1.5))
    expect(page.locator(".red-action", has_text="step late")).to_be_visible()
    page.locator('.red-action[href$="action=3"]').click()
    expect(header(page)).to_contain_text("step 3")
    page.go_back()
    expect(page.locator('.red-action[href$="action=3"]')).to_be_focused()
    expect(page.locator(":focus")).to_be_in_viewport()


def test_every_filter_is_shown_and_can_be_removed(visit, team):
    team.add(team.a, labels={"host": "ci-1"})
    page = visit(f"/?label={team.label}&label=host%3Dci-2&parent={team.a}")
    chips = page.locator(".filter-chips a:visible")
    expect(chips).to_have_text(["Host or label: host=ci-2", f"Session and its subagents: {team.a}"])
    chips.first.click()
    expect(page.locator("[data-session]")).to_have_count(1)
    page.set_viewport_size({"width": 390, "height": 844})
    expect(chips).to_have_count(2)


def test_new_output_waits_while_the_person_reads_further_up(visit, server, session_id):
    def progress(length):
        output = "".join(f"line {n}\n" for n in range(length))
        return {"type": "tool_progress", "session_id": session_id, "call_id": "c", "output": output}

    server.post(call(session_id, "c", "make"), progress(100))
    page = visit(address(session_id))
    output = page.locator('[data-sheet="output"]')
    expect(lines(page, "output").last).to_have_text("line 99")
    scroll(output, -5000)
    server.post(progress(101))
    expect(page.get_by_role("button", name="Newer output")).to_be_visible()
    expect(lines(page, "output").first).to_be_in_viewport()
    scroll(output, 0)
    expect(lines(page, "output").last).to_have_text("line 100")
    expect(page.get_by_role("button", name="Newer output")).to_be_hidden()


def test_a_dead_session_has_a_date_and_no_stopwatch(visit, team):
    then = {"time": time.mktime((2020, 3, 1, 12, 0, 0, 0, 0, 0))}
    facts = {"cwd": "/srv/trees/2", "repository": "/srv/shop", "branch": "fix-cart"}
    team.add(team.a, call(team.a, "1", "rm -r build", **then), asks_permission(team.a, **then), **facts, **then)
    page = visit(f"/?label={team.label}")
    expect(page.locator(".run-time")).to_have_text(re.compile(r"^\w+ \d+, 2020$"))
    expect(page.locator(".run-facts .fact")).to_contain_text(["shop", "fix-cart"])
    expect(page.locator("[data-since]")).to_have_count(0)
    page.locator(".run-name").click()
    expect(header(page)).to_contain_text("no result came")
    expect(page.locator("[data-since]")).to_have_count(0)


def test_a_phone_shows_more_than_a_few_lines_of_output(visit, server, session_id):
    server.post(call(session_id, "c", "cd shop &&\n" * 9 + "make"), result(session_id, "c", 2, "line\n" * 99))
    page = visit(address(session_id), phone=True)
    expect(lines(page, "output").last).to_be_in_viewport()
    expect(lines(page, "output").nth(-8)).to_be_in_viewport()
