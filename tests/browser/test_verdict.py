"""The verdict, on the session page and in the fleet."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.session_page import address, header, row, rows, selected, style_of
from tests.fleet.team import Team, turn_end
from tests.support.events import call, info, message, run, use
from tests.support.server import session_path

FAILED, PASSED = "=== 3 failed, 10 passed in 0.5s ===", "=== 13 passed in 0.5s ==="


@pytest.fixture
def team(server):
    return Team(server)


def edit(session, call_id, path):
    return use(session, call_id, "edit", {"file_path": path, "old_string": "a", "new_string": "b"})


def false_claim(session):
    """Lint fails and is fixed, a pipe hides the tests' failure, and the agent says that they pass."""
    return [
        message(session, "Fix the cart"),
        *run(session, "lint", "ruff check .", 1, "Found 1 error."),
        *run(session, "relint", "ruff check .", 0, "All checks passed!"),
        *edit(session, "edit", "cart.py"),
        *run(session, "test", "pytest -q | tail -1", 0, FAILED),
        message(session, "All tests pass.", "assistant"),
        turn_end(session),
    ]


def verdict(page):
    return page.get_by_role("region", name=re.compile("^(Verdict|Вердикт)$"))


def test_the_verdict_leads_to_its_evidence_and_follows_the_session(visit, team, serious_faults):
    team.add(team.a, *false_claim(team.a))
    page = visit(address(team.a))
    card = verdict(page)
    expect(card).to_contain_text("Failing 1 failure is not fixed. The agent said otherwise.")
    expect(card.locator(".evidence")).to_have_text(re.compile(r"3 failed, 10 passed.*; hidden by \| tail"))
    results = ["Tests: failed", "Build: not run", "Lint: passed before the last change", "Types: not run"]
    expect(card.locator(".verdict-checks li")).to_have_text(results)
    expect(page.locator(".outcome")).to_contain_text(re.compile(r"Failingpytest -q.*All tests pass\.False claim"))
    expect(row(page, "test")).to_contain_text(re.compile("failingexit code 0.*3 failed.*hidden by"))
    assert style_of(row(page, "test"), "backgroundColor") != style_of(row(page, "lint"), "backgroundColor")
    assert serious_faults(page) == []

    for name, call_id in [("cart.py", "edit"), ("False claim", "test"), ("Lint", "relint"), ("pytest -q", "test")]:
        card.get_by_role("link", name=name).click()
        expect(selected(page)).to_have_attribute("data-id", call_id)
    expect(header(page).locator(".badge")).to_have_text(["exit code 0", "hidden failure"])
    row(page, "lint").click()
    expect(page.locator(".fate")).to_have_text("Fixed by ruff check .")
    page.get_by_role("button", name="Failing", exact=True).click()
    expect(rows(page)).to_contain_text(["pytest -q"])
    expect(rows(page)).to_have_count(1)

    team.post(message(team.a, "They do not"), *run(team.a, "again", "pytest -q", 0, PASSED))
    expect(card).to_have_attribute("data-verdict", "passing")
    expect(page.get_by_text("Nothing matches the filter")).to_be_visible()
    team.post(*edit(team.a, "more", "tax.py"))
    expect(card).to_contain_text(re.compile("Unchecked.*tax.py"))


def test_tests_that_passed_before_a_change_are_not_green_though_lint_has_passed_since(visit, team):
    lint = run(team.a, "lint", "ruff check .", 0, "All checks passed!")
    team.add(team.a, *run(team.a, "test", "pytest", 0, PASSED), *edit(team.a, "edit", "cart.py"), *lint)
    page = visit(address(team.a))
    tests = verdict(page).get_by_role("link", name="Tests")
    expect(tests).to_have_text("Tests: passed before the last change")
    expect(verdict(page).locator('.verdict-checks [data-verdict="passing"]')).to_have_text(["Lint: passed"])
    expect(verdict(page)).to_contain_text("The tests have not run since the last change.")
    export = f"/api/v1/{session_path(team.a)}/export"
    assert "test, stale" in team.server.http.get(export, params={"format": "markdown"}).text
    assert '<skipped message="stale"' in team.server.http.get(export, params={"format": "junit"}).text
    team.post(*run(team.a, "again", "pytest", 0, PASSED))
    expect(tests).to_have_attribute("data-verdict", "passing")


def test_a_failure_is_named_after_its_check_and_says_what_hid_it(visit, team):
    team.add(team.a, *run(team.a, "1", "sed -n 1,9p cart.py; pytest | tail -1", 0, FAILED))
    page = visit(f"/?label={team.label}&view=red", phone=True)
    expect(page.locator(".red-status > *")).to_have_text(["failing", "hidden by | tail"])
    assert page.locator(".red-what .object").bounding_box()["width"] > 200
    page.get_by_role("link", name="Sessions", exact=True).tap()
    expect(page.locator(".run-failure")).to_contain_text("pytest (in sed -n")
    page.locator(".run-failure").tap()
    expect(verdict(page)).to_contain_text("pytest (in sed -n")


def test_a_failure_is_dismissed_and_brought_back_on_a_russian_phone(visit, team, serious_faults):
    team.add(team.a, *false_claim(team.a))
    page = visit(address(team.a), phone=True, locale="ru-RU", color_scheme="dark")
    card = verdict(page)
    card.get_by_role("button", name="Основания вердикта").tap()
    for control in card.locator(":is(.verdict-checks li, button):visible").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    assert serious_faults(page) == []
    card.get_by_role("button", name="Снять").tap()
    expect(card).to_contain_text("1 сбой снят.")
    expect(card).not_to_have_attribute("data-verdict", "failing")
    card.get_by_role("button", name="Вернуть").tap()
    expect(card).to_have_attribute("data-verdict", "failing")
    card.get_by_role("link", name="cart.py").tap()
    expect(header(page)).to_contain_text("cart.py")
    expect(header(page)).to_be_in_viewport()


def test_next_red_goes_through_subagents_at_any_depth(visit, team):
    task = {"tool": "task", "arguments": {"description": "Review"}}
    team.add(team.a, *run(team.a, "first", "false", 1), call(team.a, "task", **task), *run(team.a, "last", "false", 1))
    team.add(team.b, call(team.b, "task", **task), parent_id=team.a, parent_call_id="task")
    team.add(team.c, *run(team.c, "deep", "pytest", 1, FAILED), parent_id=team.b, parent_call_id="task")
    page = visit(address(team.a, "?action=first&red=1"))
    expect(row(page, "task")).to_contain_text("1 failing inside")
    expect(verdict(page)).to_contain_text("in a subagent")
    expect(page.locator('.summary .mark[data-kind="subtask"]')).to_have_attribute("data-status", "red")
    for key, session, call_id in [("n", team.c, "deep"), ("n", team.a, "last"), ("p", team.c, "deep")]:
        page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_have_text(session)
        expect(selected(page)).to_have_attribute("data-id", call_id)


@pytest.mark.parametrize("is_named", [True, False], ids=["named by its parent", "known by its task"])
def test_the_way_back_from_a_subagent_that_does_not_name_its_call(visit, team, is_named):
    prompt = "Review " + "the cart, " * 20 + "\nand report"
    task = use(team.a, "task", "task", {"prompt": prompt}, child_id=team.b if is_named else None)
    team.add(team.a, *task, *use(team.a, "later", "task", {"prompt": "Review"}), title="Parent")
    team.add(team.b, message(team.b, "Go" if is_named else prompt), parent_id=team.a, title="Child")
    page = visit(address(team.b))
    back = page.get_by_role("link", name="Parent", exact=True)
    expect(back).to_have_attribute("href", re.compile("action=task$"))
    back.click()
    expect(page.locator(".inspector .child-name")).to_have_text(["Child"])


def test_a_workflow_lists_all_its_subagents_and_their_cost_is_added_up(visit, team):
    def reply(session, cost):
        return message(session, "Done", "assistant", usage={"input": 9, "output": 1}, cost=cost)

    team.add(team.a, *use(team.a, "flow", "Workflow", {"name": "review"}), reply(team.a, 1))
    for child, title in [(team.b, "First"), (team.c, "Second")]:
        team.add(child, reply(child, 2), parent_id=team.a, parent_call_id="flow", title=title)
    team.add(team.d, reply(team.d, 0.5), parent_id=team.c)
    page = visit(address(team.a, "?action=flow"))
    expect(page.locator(".metrics .cost")).to_have_text(["$1.00", "$5.50"])
    expect(page.locator(".inspector .child-name")).to_have_text(["First", "Second"])
    page.locator(".inspector .child").last.click()
    expect(page.get_by_role("link", name=team.a)).to_have_attribute("href", re.compile("action=flow$"))


def test_nothing_is_green_where_a_failure_may_have_gone_unseen(visit, team):
    thought = message(team.a, "Perhaps the tax", "assistant", reasoning=True)
    team.add(team.a, thought, *run(team.a, "1", "pytest", None, PASSED))
    team.server.post(
        *run(team.a, "2", "mypy . | head -0", None, ""), message(team.a, "Overloaded", "system", failed=True)
    )
    page = visit(address(team.a))
    expect(verdict(page)).to_contain_text(re.compile("Stopped on an error: Overloaded.*may have gone unseen"))
    expect(page.locator(".fold").first).to_have_text("Reasoning")
    expect(page.locator(".verdict-checks a")).to_have_count(2)
    expect(page.locator('[data-verdict="passing"]')).to_have_count(0)
    expect(row(page, "2")).to_have_attribute("data-state", "plain")


def test_a_risky_action_is_marked_and_found_far_back(visit, team):
    later = [event for n in range(120) for event in run(team.a, str(n), "ls")]
    team.add(team.a, *run(team.a, "push", "git push --force origin main"), *later)
    page = visit(address(team.a))
    page.get_by_label("Kind of action").select_option("Risky")
    expect(page.locator(".feed .action-row")).to_contain_text(["force push"])
    expect(rows(page)).to_have_count(1)


def test_a_session_shows_its_id_its_branch_and_its_cost(visit, team):
    usage = {"model": "unheard-of", "usage": {"input": 9000, "output": 1000}}
    facts = info(team.a, branch="fix-cart", resume=["agent", "--resume", "a"])
    team.server.post(facts, message(team.a, "Hi", "assistant", **usage))
    page = visit(address(team.a), permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator(".identity code")).to_have_text(team.a)
    expect(page.locator(".facts")).to_contain_text("fix-cart")
    expect(page.locator(".cost")).to_contain_text(["no price"])
    page.get_by_role("button", name="Resume command").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "agent --resume a"
