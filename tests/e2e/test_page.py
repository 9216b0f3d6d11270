import re

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import chromium
from tests.browser.session_page import address, body, header, row, selected
from tests.e2e.agents import ClaudeCode
from tests.e2e.script import Reply
from tests.e2e.stage import SLOW_TESTS, Stage, found_session

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def page():
    with chromium() as browser:
        expect.set_options(timeout=30_000)
        yield browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-US")


def is_red(locator):
    colour = locator.evaluate("(element) => getComputedStyle(element).color")
    red, green, blue = map(float, re.findall(r"[\d.]+", colour)[:3])
    return red > 1.4 * max(green, blue)


def test_a_slow_command_of_claude_code_shows_pending_and_then_red(modules, own_server, page, tmp_path):
    server = own_server.start(discover=True)
    stage = Stage(ClaudeCode, modules, server.home)
    replies = [
        Reply("Notes first.", [stage.agent.write("call_write", stage.project / "NOTES.md", "one\ntwo\n")]),
        Reply("Now the tests.", [stage.agent.run("call_tests", SLOW_TESTS)]),
        Reply("All tests pass."),
    ]
    with stage.running("Fix the discount", {"Fix the discount": replies}):
        page.goto(server.page_url(address(found_session(server))))
        expect(selected(page)).to_have_attribute("data-id", "call_tests")
        expect(header(page)).to_contain_text("waiting for a result")
        page.screenshot(path=tmp_path / "pending.png")

        stage.release_tests()
        expect(header(page)).to_contain_text("exit code 3")
        expect(body(page)).to_contain_text("FAILED test_discount")
        expect(page.get_by_text("All tests pass.")).to_be_visible()
        page.screenshot(path=tmp_path / "red.png")
        assert is_red(header(page).get_by_text("exit code 3"))
        assert is_red(body(page).get_by_text("FAILED test_discount"))
        assert not is_red(row(page, "call_write"))
