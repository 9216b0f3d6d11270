from playwright.sync_api import expect

from tests.browser.every_kind import every_kind
from tests.browser.session_page import address, header
from tests.support.events import info, message, run, use


def test_edits_of_an_unseen_file_and_changes_by_commands_are_shown(visit, server, session_id):
    server.post(
        info(session_id, cwd="/app"),
        *use(session_id, "c1", "edit", {"file_path": "a.py", "old_string": "one", "new_string": "first"}),
        *use(session_id, "c2", "edit", {"file_path": "a.py", "old_string": "two", "new_string": "second"}),
        *run(session_id, "c3", "sed -i s/a/b/ b.py"),
    )
    page = visit(address(session_id, "?tab=files"))
    page.get_by_role("button", name="All changes").click()
    expect(page.locator(".pane:visible ins")).to_have_text(["first", "second"])

    server.post(*run(session_id, "c4", "cd docs && rm old.md"))
    by_shell = page.locator(".shell-changes:visible .file")
    expect(by_shell).to_have_text(["b.pychanged by a command", "docs/old.mdremoved by a command"])
    by_shell.first.click()
    expect(header(page)).to_contain_text("sed -i")


def test_the_exported_html_works_with_no_network(visit, browser, server, session_id, serious_faults, tmp_path):
    child, markup = f"{session_id}/tests", '<img src="http://127.0.0.1:9/x"> ![](http://127.0.0.1:9/y)'
    server.post(
        *every_kind(session_id),
        info(child, title="Run the tests", parent_id=session_id, parent_call_id="subtask"),
        message(child, f"{markup} [link](javascript:alert(1))"),
        *run(child, "c1", "cargo test | tail", 0, f"{markup}\ntest result: FAILED. 1 passed; 2 failed"),
    )
    server.settled(child, actions=1)
    server.wait_until(lambda: server.whole(session_id)["counts"]["standing"] == 2, "the subagent's failure counts")
    page = visit(address(session_id))
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)

    with browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        expect(page.get_by_role("heading", name="Failing: 2 failures are not fixed")).to_be_visible()
        output = page.locator(".sheet").get_by_text(markup)
        expect(output).to_be_hidden()
        page.get_by_role("link", name="cargo test | tail").click()
        expect(output).to_be_in_viewport()
        page.locator("summary", has_text="cart.py").first.click()
        expect(page.locator(".added:visible")).to_have_text(["cost_1 = 1", "price_20 = 2000"])
        expect(page.locator("img, script, [href^=javascript]")).to_have_count(0)
        assert requests == [file.as_uri()]
        assert not serious_faults(page)
