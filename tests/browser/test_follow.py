import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.session_page import (
    address,
    expect_following,
    follow_button,
    header,
    lines,
    query_of,
    row,
    rows,
    selected,
)
from tests.support.events import call, message, result, run
from tests.support.server import session_path


def steps(session, start, stop):
    return [event for n in range(start, stop) for event in run(session, f"c{n}", f"step {n}", output=f"did {n}")]


def expect_shown(page, number):
    expect(selected(page)).to_have_attribute("data-id", f"c{number}")
    expect(selected(page)).to_be_in_viewport()
    expect(lines(page, "output")).to_have_text([f"did {number}"])


def test_a_page_opened_early_follows_from_the_first_event(visit, server, session_id):
    page = visit(address(session_id))
    expect(page.get_by_text("This session has no events yet")).to_be_visible()
    server.post(message(session_id, "Build it"), call(session_id, "c0", "make"))
    expect(header(page)).to_contain_text("waiting for a result")
    expect(page).to_have_title("▶ Build it · followspot")

    server.post(result(session_id, "c0", 2))
    expect(header(page)).to_contain_text("exit code 2")
    expect(page).to_have_title("✕ Build it · followspot")
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", re.compile("red.svg"))

    server.post(*steps(session_id, 1, 80))
    expect_shown(page, 79)
    expect_following(page, True)
    server.post({"type": "tool_progress", "session_id": session_id, "waiting": True})
    expect(page).to_have_title("⏸ Build it · followspot")


def test_picking_pauses_and_the_counter_resumes(visit, server, session_id):
    server.post(*steps(session_id, 0, 5))
    page = visit(address(session_id))
    expect_shown(page, 4)
    row(page, "c2").click()
    expect_following(page, False)
    server.post(*steps(session_id, 5, 65))
    counter = page.get_by_role("button", name="60 new actions")
    expect(counter).to_be_visible()
    expect_shown(page, 2)

    counter.click()
    expect_shown(page, 64)
    expect_following(page, True)
    assert query_of(page) == {}


def test_scrolling_back_pauses_and_the_feed_stays_put(visit, server, session_id):
    server.post(*steps(session_id, 0, 80))
    page = visit(address(session_id))
    expect_shown(page, 79)
    page.locator(".feed").hover()
    page.mouse.wheel(0, -600)
    expect_following(page, False)
    expect(row(page, "c45")).to_be_in_viewport()

    server.post(*steps(session_id, 80, 120))
    expect(page.get_by_role("button", name="40 new actions")).to_be_visible()
    expect(row(page, "c45")).to_be_in_viewport()
    expect(header(page)).to_contain_text("step 79")
    follow_button(page).click()
    expect_shown(page, 119)


def test_scrolling_in_an_output_does_not_pause(visit, server, session_id):
    server.post(*run(session_id, "long", output="line\n" * 150 + "the end"))
    page = visit(address(session_id))
    expect(lines(page, "output").last).to_be_in_viewport()
    page.locator('[data-sheet="output"]').hover()
    page.mouse.wheel(0, -5000)
    expect(lines(page, "output").first).to_be_in_viewport()
    server.post(*steps(session_id, 0, 1))
    expect_shown(page, 0)


def test_a_lost_connection_is_shown_and_heals_without_gap_or_reload(visit, own_server, session_id):
    own_server.start().post(*steps(session_id, 0, 2))
    page = visit(address(session_id), on=own_server)
    expect_shown(page, 1)
    page.evaluate("window.neverReloaded = true")

    own_server.kill()
    expect(page.get_by_role("status")).to_contain_text("Connection lost")
    page.context.set_offline(True)
    own_server.start().post(*steps(session_id, 2, 5))
    own_server.settled(session_id, actions=5)
    expect(rows(page)).to_have_count(2)

    page.context.set_offline(False)
    expect(rows(page)).to_have_text([f"step {number}" for number in range(5)])
    expect_shown(page, 4)
    expect(page.get_by_role("status")).to_be_hidden()
    assert page.evaluate("window.neverReloaded")


def test_a_page_opened_while_redis_is_down_fills_once_it_is_back(visit, own_server, redis_server, session_id):
    own_server.start("--redis", redis_server.url).post(*steps(session_id, 0, 1))
    redis_server.kill()
    page = visit(address(session_id), on=own_server)
    expect(page.get_by_role("status")).to_contain_text("Connection lost")
    redis_server.start()
    expect_shown(page, 0)


def test_a_browser_that_is_signed_out_is_told_what_to_do(visit, session_id):
    page = visit(address(session_id))
    expect(page.locator(".connection")).to_have_text("Live")
    page.context.clear_cookies()
    page.evaluate("dispatchEvent(new Event('offline'))")
    expect(page.get_by_role("status")).to_contain_text("Open the address that followspot printed")


def test_a_session_that_is_deleted_while_open_says_so(visit, server, session_id):
    server.post(*steps(session_id, 0, 1))
    page = visit(address(session_id))
    expect_shown(page, 0)
    assert server.http.delete(f"/api/v1/{session_path(session_id)}").is_success
    expect(page.get_by_text("This session is gone")).to_be_visible()
    server.post(*steps(session_id, 7, 8))
    expect(rows(page)).to_have_text(["step 7"])


def test_the_counter_outlives_a_change_of_language(visit, server, session_id):
    server.post(*steps(session_id, 0, 60))
    page = visit(address(session_id))
    row(page, "c57").click()
    expect_following(page, False)
    server.post(*steps(session_id, 60, 63))
    expect(page.get_by_role("button", name="3 new actions")).to_be_visible()

    page.get_by_role("button", name="Русский").click()
    expect(page.locator(".feed-frame .resume")).to_contain_text("3 новых")
    expect_shown(page, 57)


def test_a_page_opened_in_a_background_tab_has_its_title(visit, server, session_id):
    server.post(message(session_id, "Build it"), call(session_id, "c0", "make"))
    page = visit("/")
    page.add_init_script("Object.defineProperty(document, 'hidden', {value: true}); requestAnimationFrame = () => {}")
    page.goto(server.url + address(session_id))
    expect(page).to_have_title("▶ Build it · followspot")
    server.post(result(session_id, "c0", 2))
    expect(page).to_have_title("✕ Build it · followspot")


def test_a_session_is_painted_before_its_websocket_answers_and_goes_on_from_there(visit, server, session_id):
    server.post(*steps(session_id, 0, 3))
    server.settled(session_id, actions=3)
    page, sockets = visit("/"), []
    page.route_web_socket(re.compile("/sessions/"), lambda socket: sockets.append(socket.url))
    page.goto(server.url + address(session_id))
    expect_shown(page, 2)

    server.post(*steps(session_id, 3, 4))
    server.settled(session_id, actions=4)
    with server.follow(session_id, after=parse_qs(urlsplit(sockets[0]).query)["after"][0]) as viewer:
        assert [action["id"] for action in viewer.receive()["actions"]] == ["c3"]


@pytest.mark.parametrize("number", [22, 150, 350])
def test_an_action_in_the_address_is_in_the_middle_of_the_feed(visit, server, session_id, number):
    for n in range(0, 400, 4):
        server.post(message(session_id, "- one\n- two\n- **three**"), *steps(session_id, n, n + 4))
    server.settled(session_id, actions=400)
    page = visit(address(session_id, f"?action=c{number}"))
    expect_shown(page, number)
    expect(page.locator(".summary .mark").first).to_be_visible()
    expect(page.locator(".turn").first).to_be_attached()
    expect(page.locator(".feed :is(.placeholder, .plain)")).to_have_count(0)

    line, feed = selected(page).bounding_box(), page.locator(".feed").bounding_box()
    assert line["y"] + line["height"] / 2 == pytest.approx(feed["y"] + feed["height"] / 2, abs=line["height"])
