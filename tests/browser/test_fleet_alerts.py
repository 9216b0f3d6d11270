"""The fleet page: alerts, and what the server says of itself."""

import re
import signal

import msgspec
import pytest
from playwright.sync_api import expect

from followspot.alerts.keys import AlertKeys
from followspot.alerts.outbox import DeliveryState
from followspot.store.keys import Keys
from tests.browser.session_page import address
from tests.fleet.team import Team, turn_end
from tests.support.events import message, run
from tests.support.processes import RedisServer, free_port
from tests.support.server import Server

VIEW_TOKEN = "view-token-0123456789abcdef"
RECORD_NOTIFICATIONS = """
window.shown = [];
window.Notification = class {
  static permission = "default";
  static async requestPermission() { this.permission = "granted"; }
  constructor(title, {body, tag}) { shown.push(Object.assign(this, {title, body, tag})); }
  close() {}
};"""


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as own:
        yield own.start()


@pytest.fixture(scope="module")
def alerting(tmp_path_factory, redis):
    """Its one destination does not answer."""
    with Server(tmp_path_factory.mktemp("home")) as server:
        flags = ["--redis", redis.url, "--archive", "none", "--notify", f"http://127.0.0.1:{free_port()}/hook"]
        yield server.start(*flags, FOLLOWSPOT_VIEW_TOKEN=VIEW_TOKEN)


@pytest.fixture
def team(alerting):
    return Team(alerting)


def alert(page, session, headline="Command failed"):
    return page.locator(".alert", has_text=session).filter(has_text=headline)


def test_the_alerts_of_one_trouble_are_one_entry_that_is_acknowledged_muted_and_resolved(visit, team, serious_faults):
    page = visit("/", on=team.server)
    team.add(team.a, *run(team.a, "1", "pytest -q", 1))
    expect(alert(page, team.a)).to_be_visible()
    team.post(message(team.a, "All tests pass.", "assistant"), turn_end(team.a))
    failed = page.locator(".alert", has_text=team.a)
    expect(failed.get_by_role("link")).to_have_text(["False claim"])
    expect(failed).to_contain_text("All tests pass.")
    expect(failed).to_have_count(1)
    expect(failed.get_by_role("link")).to_have_attribute("href", re.compile(r"%2Fa\?action=1$"))
    expect(failed).to_contain_text("Not delivered to")
    expect(page.locator(".deliveries")).to_contain_text("Notices do not reach")
    assert serious_faults(page) == []

    failed.get_by_role("button", name="Acknowledge").click()
    expect(failed).to_contain_text("acknowledged")
    expect(failed.get_by_role("button", name="Acknowledge")).to_be_focused()
    failed.get_by_role("button", name="Mute this session").click()
    expect(failed).to_contain_text("muted")
    stored = team.server.rows("alerts", session=team.a)
    assert len(stored) > 1
    assert all(row["acknowledged"] and row["muted"] for row in stored)
    team.post(*run(team.a, "2", "pytest -q"))
    expect(failed).to_contain_text(["resolved"])


def test_a_click_outlasts_a_change_of_its_row(visit, team):
    team.add(team.a, *run(team.a, "1", "make", 101))
    page = visit("/", on=team.server, locale="ru-RU")
    failed = alert(page, team.a, "код выхода 101")
    assert failed.get_by_role("link").evaluate("(link) => link.scrollWidth <= link.clientWidth")
    failed.get_by_role("button", name="Заглушить").hover()
    page.mouse.down()
    team.post(*run(team.a, "2", "make"))
    expect(failed).to_have_attribute("data-tone", "resolved")
    page.mouse.up()
    expect(failed).to_contain_text("заглушено")


def test_notifications_are_opt_in_and_a_storm_becomes_one(visit, team):
    page = visit("/?view=alerts", on=team.server)
    page.evaluate(RECORD_NOTIFICATIONS + "null")
    team.add(team.unasked, *run(team.unasked, "1", "make", 2))
    expect(alert(page, team.unasked)).to_be_visible()
    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("button", name="Notify me")).to_have_attribute("aria-pressed", "true")
    team.add(team.a, *run(team.a, "1", "make", 2))
    expect(alert(page, team.a)).to_be_attached()
    page.wait_for_function("() => shown.length > 0")
    assert page.evaluate("shown.map(({title, body}) => [title, body])") == [
        ["Command failed · exit\xa0code\xa02", f"make\n{team.a}"]
    ]

    team.server.post(*(event for n in range(130) for event in run(f"storm-{n}", "1", "make", 2)))
    expect(page.locator(".alerts-count")).to_have_text(re.compile(r"13\d firing"))
    page.wait_for_function("() => /^\\d+ new alerts$/.test(shown.at(-1).title)")
    assert page.evaluate("shown.filter(({body}) => body).length") <= 3
    page.get_by_role("button", name="Show older alerts").click()
    expect(page.get_by_role("button", name="Show older alerts")).to_be_hidden()
    assert page.locator(".alert").count() < 40

    page.locator(".fleet-alerts .windowed").evaluate("(list) => list.scrollTo(0, list.scrollHeight)")
    expect(alert(page, team.unasked)).to_be_visible()
    team.post(*run(team.unasked, "2", "make"))
    expect(alert(page, team.unasked)).to_contain_text("resolved")


def test_notifications_go_on_after_one_is_clicked_and_a_trouble_has_one(visit, team):
    page = visit("/", on=team.server)
    page.evaluate(RECORD_NOTIFICATIONS + "null")
    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("button", name="Notify me")).to_have_attribute("aria-pressed", "true")
    team.add(team.a, *run(team.a, "1", "make", 2))
    page.wait_for_function("() => shown.length === 1")
    page.evaluate("shown[0].onclick()")
    expect(page).to_have_url(re.compile(r"%2Fa\?action=1$"))
    team.post(turn_end(team.a))
    page.wait_for_function("() => shown.length > 1")
    assert page.evaluate("new Set(shown.map(({tag}) => tag)).size") == 1


def test_a_viewer_gets_no_buttons_and_hears_of_retention_and_trouble(visit, team, redis):
    team.add(team.a, *run(team.a, "1", "make", 2))
    redis.client.hset("followspot:swept", mapping={"by_age": 1, "by_budget": 12})
    recovered = msgspec.json.encode(DeliveryState(kind="webhook", dropped=2))
    redis.client.hset(AlertKeys(Keys()).destinations, "chat", recovered)
    page = visit("/healthz", on=team.server)
    page.goto(f"{team.server.url}/?label={team.label}&token={VIEW_TOKEN}")
    for note in ("1 session older than 30 d was removed.", "12 idle sessions were removed", "may only view"):
        expect(page.locator(".fleet-footer")).to_contain_text(note)
    expect(page.locator(".fleet-footer")).to_contain_text("2 earlier notices never reached chat.")
    expect(page.locator(".deliveries")).not_to_contain_text("chat")
    expect(alert(page, team.a)).to_be_visible()
    expect(page.locator("[data-session]")).to_have_count(1)
    expect(page.locator(":is(.run, .alert) button")).to_have_count(0)

    redis.client.config_set("maxmemory", 1)
    try:
        page.reload()
        expect(page.locator(".connection-notice")).to_contain_text("Redis is out of memory")
        expect(page.locator("[data-session]")).to_have_count(1)
    finally:
        redis.client.config_set("maxmemory", 0)
    expect(page.locator(".connection-notice")).to_be_empty()


def test_a_session_is_not_called_live_while_redis_is_frozen(visit, team, redis):
    team.add(team.a, *run(team.a, "1", "ls"))
    page = visit(address(team.a), on=team.server)
    expect(page.locator(".connection")).to_have_text("Live")
    redis.popen.send_signal(signal.SIGSTOP)
    try:
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.get_by_role("status")).to_contain_text("this page may be behind")
        expect(page.locator(".connection")).to_have_text("Behind")
    finally:
        redis.popen.send_signal(signal.SIGCONT)
    expect(page.locator(".connection")).to_have_text("Live")
