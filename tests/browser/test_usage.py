"""The usage page."""

import csv
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.fleet.team import Team, turn_end
from tests.support.events import call, message, result, use

FIRST = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
HOSTILE = "=1+1<b>"


def turn(session, model, time, *work):
    usage = {"input": 100_000, "cached": 0, "output": 20_000}
    events = [message(session, "Go"), *work, message(session, "So", "assistant", model=model, usage=usage)]
    return [{"time": time} | event for event in (*events, turn_end(session))]


@pytest.fixture(scope="module")
def shop(server):
    """Each turn of Sonnet costs $0.60. Tests only look at it."""
    team, later = Team(server), FIRST + 3 * 86_400
    tests = [call(team.a, "t", "pytest"), result(team.a, "t", 1, "1 failed", time=FIRST + 90)]
    edit = use(team.b, "e", "edit", {"file_path": "cart.py", "old_string": "a\n", "new_string": "b\n"})
    team.add(team.a, *turn(team.a, "claude-sonnet-4-5", FIRST, *tests), agent="codex", cwd="/srv/shop", time=FIRST)
    team.add(team.b, *turn(team.b, "claude-sonnet-4-5", later, *edit), agent="codex", cwd="/srv/shop", time=later)
    team.add(team.c, *turn(team.c, HOSTILE, later), agent="ci-bot", cwd="/srv/blog", time=later)
    return team


def cells(page, section):
    return page.get_by_role("region", name=section).locator("tbody tr").first.locator("> :not(.bar-cell)")


def test_it_adds_up_cost_verdicts_and_commands(visit, shop, serious_faults):
    page = visit(f"/?label={shop.label}")
    page.get_by_role("link", name="Usage").click()

    totals = ["$1.20+ cost", "360K tokens", "3 turns", "33% ended failing", "33% ended unchecked"]
    expect(page.locator(".usage-totals li")).to_have_text(totals)
    expect(cells(page, "Breakdown")).to_have_text(["shop", "$1.20", "240K", "200K", "0", "40K"])
    expect(cells(page, "How turns end")).to_have_text(["codex", "2", "50%", "50%"])
    expect(cells(page, "Commands that fail most")).to_have_text(["pytest", "1", "1", "100%"])
    expect(cells(page, "Commands that take longest")).to_have_text(["pytest", "1 min 30 s", "1", "1 min 30 s"])
    expect(page.locator(".usage-columns > a")).to_have_count(4)
    assert serious_faults(page) == []

    page.get_by_role("link", name="Model", exact=True).click()
    expect(page.get_by_role("row", name=f"{HOSTILE} no price 120K")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[1:]] == ["claude-sonnet-4-5", f"'{HOSTILE}"]

    page.get_by_role("link", name="Mar 1, 2026: $0.60").click()
    expect(page.locator("[data-session]")).to_have_count(1)
    expect(page.locator("[data-session]")).to_have_attribute("data-session", shop.a)


def test_it_fits_a_phone_speaks_russian_and_follows_the_filters(visit, shop):
    page = visit(f"/usage?label={shop.label}&agent=ci-bot", phone=True, locale="ru-RU")
    expect(page.locator(".usage-totals li").first).to_have_text("нет цены стоимость")
    expect(page.get_by_text(re.compile(f"цена которых неизвестна: {re.escape(HOSTILE)}"))).to_be_visible()

    page.get_by_role("link", name="Агент: ci-bot").click()

    expect(page.locator(".usage-totals li").first).to_contain_text("1,20")
    assert page.locator(".usage-body").evaluate("(body) => body.scrollWidth === body.clientWidth")
