import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import chromium
from tests.browser.every_kind import every_kind
from tests.support.programs import unavailable

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
DESK, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
USUAL = {"locale": "en-US", "timezone_id": "UTC", "reduced_motion": "reduce"}

expect.set_options(timeout=30_000)


# Not for the whole run: Playwright keeps an event loop going in this thread, and async tests need their own.
@pytest.fixture(scope="package")
def browser():
    with chromium() as shared:
        yield shared


@pytest.fixture
def visit(browser, server):
    """Opens a path, signed in. The test fails if the page throws, breaks its policy or asks another host."""
    contexts, faults = [], []

    def open_page(path, *, on=server, phone=False, **options):
        screen = {"viewport": PHONE, "has_touch": True, "is_mobile": True} if phone else {"viewport": DESK}
        context = browser.new_context(**USUAL | screen | options)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(on.url) or faults.append(request.url))
        page.goto(on.page_url(path))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def serious_faults():
    """What axe-core finds on a page that is serious or critical."""
    if not AXE.exists():
        unavailable("axe-core is not installed: run npm ci")
    source = AXE.read_text()

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then((report) => report.violations)")
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        return [(fault["id"], node["html"], node["failureSummary"]) for fault in serious for node in fault["nodes"]]

    return check


@pytest.fixture(scope="package")
def showcase(server):
    """The id of a session that has every kind. Tests only look at it."""
    session = f"every kind/{uuid.uuid4().hex[:8]}"
    server.post(*every_kind(session))
    server.settled(session, actions=22, pending=1)
    return session
