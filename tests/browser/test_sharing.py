from playwright.sync_api import expect

from tests.browser.session_page import address, header
from tests.support.events import info, run, use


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
