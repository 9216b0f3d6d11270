"""The fleet page: sessions, filters and red actions."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.fleet.crowd import Crowd
from tests.fleet.team import Team, asks_permission, turn_end
from tests.support.events import call, info, message, run, use
from tests.support.waiting import eventually

MARKUP = '<img src="http://127.0.0.1:9/x" onerror="alert(1)"><b>bold</b>'


@pytest.fixture
def team(server):
    return Team(server)


@pytest.fixture(scope="module")
def shop(server):
    """Tests only look at it."""
    team = Team(server)
    edit = use(team.fixed, "e", "edit", {"file_path": "cart.py", "old_string": "a\n", "new_string": "b\nc\n"})
    reply = message(team.fixed, "On it", "assistant", usage={"input": 9000, "cached": 2000, "output": 1000})
    facts = {"agent": "codex", "cwd": "/srv/shop", "labels": {"host": "ci-1"}}
    refused = use(team.asking, "0", "bash", {"command": "rm -r src"}, "No", is_error=True, refused=True)
    team.add(team.asking, *refused, call(team.asking, "1", "rm -r build"), asks_permission(team.asking), title="Asking")
    team.add(team.red, *run(team.red, "1", "make lint", 2), turn_end(team.red), title="Left red")
    team.add(
        team.fixed, *run(team.fixed, "1", exit_code=1), *edit, reply, *run(team.fixed, "2"), title="Fixed", **facts
    )
    team.add(team.child, *run(team.child, "1", "git log"), title="Child", parent_id=team.fixed)
    return team


def names(page):
    return page.locator("[data-session] .run-name")


def row(page, session):
    return page.locator(f'[data-session="{session}"]')


def test_a_row_says_how_its_session_is_doing(visit, shop, serious_faults):
    page = visit(f"/?label={shop.label}")
    expect(names(page)).to_have_text(["Asking", "Left red", "Fixed", "Subagent: Child"])
    expect(page.locator("h2.list-heading")).to_have_text(["Need a person", "Running"])
    tiles = ["2 need a person", "2 running", "1 failing", "0 unchecked", "4 sessions"]
    expect(page.locator(".tile")).to_have_text(tiles)
    expect(page).to_have_title("⏸ 2 need a person · followspot")
    expect(row(page, shop.asking)).to_contain_text("waiting for a person")
    expect(page.locator(".run-verdict")).to_have_text(["", "Failing", "Passing", ""])
    expect(row(page, shop.asking).locator(".action-title")).to_have_text("rm -r build")
    for fact in ("codex", "shop", "ci-1", "Ran pytest", "1 file +2 −1", "12K tokens"):
        expect(row(page, shop.fixed)).to_contain_text(fact)
    expect(row(page, shop.fixed).get_by_role("img")).to_have_accessible_name("Latest actions: 3, red: 1")
    expect(page.locator(".chart svg")).to_have_accessible_name(re.compile(r"[1-9]\d* red"))
    assert serious_faults(page) == []

    row(page, shop.red).get_by_role("link", name="make lint").click()
    expect(page).to_have_url(re.compile(r"%2Fred\?action=1$"))
    page.go_back()
    page.get_by_role("link", name="1 failing").click()
    expect(names(page)).to_have_text(["Left red"])
    page.get_by_label("Verdict", exact=True).select_option("passing")
    expect(names(page)).to_have_text(["Fixed"])


def test_filters_and_search_live_in_the_address(visit, shop):
    page = visit(f"/?label={shop.label}")
    page.get_by_role("link", name="2 running").click()
    expect(names(page)).to_have_text(["Fixed", "Subagent: Child"])
    page.get_by_label("Agent", exact=True).select_option("codex")
    expect(names(page)).to_have_text(["Fixed"])
    page.get_by_role("searchbox").fill("shop/cart.py")
    expect(row(page, shop.fixed)).to_contain_text("FoundEdited cart.py")
    expect(page).to_have_url(re.compile(r"state=running&agent=codex&q=shop%2Fcart.py$"))
    page.reload()
    expect(names(page)).to_have_attribute("href", re.compile(r"\?action=e$"))
    page.get_by_role("searchbox").fill("nowhere")
    expect(page.get_by_text("No session matches")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.go_back()
    expect(names(page)).to_have_count(2)

    page.goto(shop.server.url + "/?state=asleep")
    expect(page.get_by_text("state must be one of")).to_be_visible()
    page.get_by_role("link", name="Show all sessions").click()
    expect(names(page).first).to_be_visible()


def test_keys_walk_the_rows(visit, shop):
    page = visit(f"/?label={shop.label}")
    expect(names(page)).to_have_count(4)
    for key in "jjjk":
        page.keyboard.press(key)
    expect(names(page).nth(1)).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_on_a_dark_russian_phone_nothing_is_cut_off(visit, shop, serious_faults):
    page = visit(f"/?label={shop.label}", phone=True, locale="ru-RU", color_scheme="dark")
    expect(row(page, shop.fixed)).to_contain_text("Проверено")
    page.get_by_role("button", name="Фильтры").tap()
    for control in page.locator(":is(.fleet-summary, .fleet-bar) :is(a, button, select):visible").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    assert serious_faults(page) == []
    page.get_by_role("link", name="Красные 3").tap()
    expect(page.locator(".red-status")).to_have_text(["исправленокод выхода 1", "сбойкод выхода 2", "отказано"])
    assert serious_faults(page) == []


def test_rows_do_not_move_under_the_pointer(visit, team):
    for name in ("b", "a"):
        team.add(getattr(team, name), *run(getattr(team, name), "1"), title=name)
    page, heard = visit("/healthz"), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: heard.append(text)))
    page.goto(team.server.page_url(f"/?label={team.label}"))
    row(page, team.a).hover()
    eventually(lambda: page.title() and '"hold":true' in heard[-1], "the page asks to hold")
    place = row(page, team.a).bounding_box()
    team.post(call(team.b, "2"), asks_permission(team.b))
    team.add(team.c, *run(team.c, "1"), title="c")
    expect(row(page, team.b)).to_contain_text("waiting for a person")
    expect(names(page)).to_have_text(["a", "b", "c"])
    assert row(page, team.a).bounding_box() == place
    expect(page.get_by_text("The order is held")).to_be_visible()
    page.mouse.move(5, 5)
    expect(names(page)).to_have_text(["b", "c", "a"])


def test_red_actions_are_live_and_agent_text_is_inert(visit, team):
    team.add(
        team.a, *run(team.a, "1", MARKUP, 3), title=MARKUP, agent=MARKUP, cwd="/x/<b>", labels={MARKUP: "\x1b[31m"}
    )
    page = visit(f"/?label={team.label}")
    expect(names(page)).to_have_attribute("title", re.compile(r"=␛\[31m"))
    expect(page.get_by_label("Host or label")).to_contain_text("=␛[31m")
    expect(names(page)).to_have_text(MARKUP)
    expect(page.locator(".fleet :is(img, b)")).to_have_count(0)
    page.get_by_role("link", name="Red actions 1").click()
    expect(page.locator(".red-action")).to_contain_text([MARKUP])
    team.post(*run(team.a, "2", "make", 2))
    expect(page.locator(".red-status")).to_contain_text(["exit code 2", "exit code 3"])
    expect(page.locator(".fleet :is(img, b)")).to_have_count(0)
    page.locator(".red-action").first.click()
    expect(page).to_have_url(re.compile(r"\?action=2$"))


def test_deleting_asks_first(visit, team):
    team.add(team.a, title="Keep")
    team.add(team.b, title="Drop")
    team.add(team.child, title="Its subagent", parent_id=team.b)
    page = visit(f"/?label={team.label}")
    for session, answer in ((team.a, "Cancel"), (team.b, "Delete")):
        row(page, session).get_by_role("button", name="Delete session").click()
        expect(page.get_by_role("dialog")).to_contain_text("forgets its actions, files, alerts and subagents")
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(names(page)).to_have_text(["Keep"])
    assert team.names() == ["a"]


def test_from_no_sessions_to_many_and_over_a_restart(visit, own_server, tmp_path, serious_faults):
    (watched := tmp_path / "recordings").mkdir()
    own_server.start("--watch", watched)
    page = visit("/", on=own_server)
    expect(page.locator(".first-screen")).to_contain_text(str(watched))
    expect(page.locator(".first-screen")).to_contain_text(f"{own_server.url}/api/v1/events")
    assert serious_faults(page) == []

    crowd, now = Crowd(), time.time()
    own_server.post(*(event for n in range(1000) for event in crowd.opening(f"s{n}", now - n / 1000)))
    own_server.post(*(info(f"s{n}", labels={"host": f"h{n}"}, time=now - n / 1000) for n in range(250)))
    expect(page.locator("[data-total=running]")).to_have_text("1,000 running")
    page.wait_for_function("() => document.querySelector('.runs').scrollHeight > 54_000")
    page.locator(".runs").evaluate("(list) => list.scrollTo(0, list.scrollHeight)")
    expect(row(page, "s999")).to_be_in_viewport()
    assert page.locator(".run").count() < 40

    own_server.stop()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    own_server.start()
    own_server.post(info("s999", title="Renamed"))
    expect(row(page, "s999")).to_contain_text("Renamed")
    page.reload()
    expect(page.get_by_label("Host or label").locator("option").last).to_contain_text("Only the 200 commonest")


def test_filtered_red_actions_stay_live(visit, team):
    team.add(team.a, *run(team.a, "1", "make", 2))
    page = visit(f"/?label={team.label}&view=red&red=still")
    expect(page.locator(".red-action")).to_have_count(1)
    team.post(*run(team.a, "2", "make"))
    expect(page.get_by_text("No red action matches")).to_be_visible()

    page = visit(f"/?label={team.label}&view=red&q=quota")
    expect(page.get_by_text("No red action matches")).to_be_visible()
    team.post(*use(team.a, "3", "read", {"path": "x"}, "Error: over \x1b[31mquota\r\nTry later"))
    expect(page.locator(".red-what > :last-child")).to_have_text("Error: over quota")


def test_a_search_finds_and_shows_a_later_line_of_a_command(visit, team):
    script = "\n".join(["./build --all", "./pack --small", "./migrate --to Zebra"])
    team.add(team.a, *run(team.a, "1", script, 2), *run(team.a, "2", "echo one\necho four", 2))
    page = visit(f"/?label={team.label}&q=to+zebra")
    expect(row(page, team.a).locator("mark")).to_have_text("to Zebra")
    page.get_by_role("link", name="Red actions").click()
    expect(page.locator(".red-action .object")).to_have_text([re.compile("^….*migrate --to Zebra$")])


def test_red_actions_that_failed_to_load_come_with_the_connection(visit, team):
    team.add(team.a, *run(team.a, "1", "make", 2))
    page = visit(f"/?label={team.label}")
    expect(names(page)).to_have_count(1)
    page.context.set_offline(True)
    page.get_by_role("link", name="Red actions 1").click()
    expect(page.get_by_text("This could not be loaded")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".red-action")).to_have_count(1)


def test_menus_learn_of_agents_outside_the_filter(visit, team):
    team.add(team.a, agent=team.first)
    page = visit("/healthz")
    page.clock.install()
    page.goto(team.server.page_url(f"/?label={team.label}"))
    agents = page.get_by_label("Agent", exact=True)
    expect(agents).to_contain_text(team.first)
    team.post(info(team.b, agent=team.second))
    page.clock.fast_forward(15_000)
    expect(agents).to_contain_text(team.second)


def test_on_a_phone_the_red_command_keeps_room(visit, team):
    write = use(team.a, "w", "write", {"path": "cart.py", "content": "a\n" * 12})
    team.add(team.a, *write, *run(team.a, "1", "make lint", 2), *run(team.a, "2", "pytest -q tests/test_cart.py", 1))
    page = visit(f"/?label={team.label}", phone=True, locale="ru-RU")
    expect(row(page, team.a).locator(".line-counts")).to_be_visible()
    assert row(page, team.a).locator(".run-failure code").bounding_box()["width"] > 70


def test_a_long_host_takes_the_room_of_an_empty_column(visit, team):
    facts = {"agent": "claude-code", "cwd": "/srv/shop", "labels": {"host": "build-server-eu-west-17.internal"}}
    team.add(team.a, *run(team.a, "1", "ls"), **facts)
    cell = row(visit(f"/?label={team.label}"), team.a).locator(".run-facts")
    host, room = cell.get_by_text("build-server").bounding_box(), cell.bounding_box()
    assert host["x"] + host["width"] <= room["x"] + room["width"]


def test_in_russian_the_figures_and_the_filters_keep_to_their_room(visit, team):
    reply = message(team.a, "Done", "assistant", usage={"input": 199_000, "output": 1}, cost=85.81)
    team.add(team.a, *run(team.a, "1", "ls", 1), reply, agent="claude-code", cwd="/srv/shop")
    page = visit(f"/?label={team.label}", locale="ru-RU")
    usage = row(page, team.a).locator(".run-usage")
    assert usage.locator("> *").first.bounding_box()["x"] >= usage.bounding_box()["x"]
    expect(page.get_by_label("Хост, метка")).to_be_visible()
    assert page.locator(".filter-bar").evaluate("bar => bar.scrollWidth <= bar.clientWidth")


def test_both_pages_work_under_a_path_prefix(visit, own_server):
    base, odd = f"{own_server.url}/x", "сессия/50%2F?#"
    own_server.start("--public-url", base)
    own_server.post(*run(odd, odd, "make", 2, "no rule"))
    page, asked = visit("/healthz", on=own_server), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(own_server.page_url("/x"))
    page.locator(".run-failure").click()
    expect(page.locator(".action-body")).to_contain_text("no rule")
    page.reload()
    expect(page.locator(".action-body")).to_contain_text("no rule")
    page.go_back()
    expect(names(page)).to_have_text(odd)
    assert [url for url in asked if not url.startswith(base)] == []
