"""Photographs the demo's failing test run. scripts/screenshot runs it."""

import sys
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium
from tests.browser.session_page import address, lines
from tests.cli.test_demo import Demo


def main(target):
    with tempfile.TemporaryDirectory() as home, Demo(Path(home)) as demo, chromium() as browser:
        demo.start().wait_until(lambda: "The story is told" in demo.log, "the story ends", seconds=300)
        failure = next(row for row in demo.rows("sessions/demo-cart/actions") if row["status"] == "failed")
        page = browser.new_page(viewport={"width": 1280, "height": 720}, device_scale_factor=1.5, locale="en-US")
        page.goto(demo.page_url(address("demo-cart", f"?action={failure['id']}")))
        lines(page, "output").last.wait_for()
        page.locator(".message strong").first.wait_for()
        page.screenshot(path=target)


if __name__ == "__main__":
    main(sys.argv[1])
