"""Photographs the demo's hidden failure and false claim. scripts/screenshot runs it."""

import sys
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium
from tests.browser.session_page import address, lines
from tests.cli.test_demo import Demo


def main(target):
    with tempfile.TemporaryDirectory() as home, Demo(Path(home)) as demo, chromium() as browser:
        demo.start().wait_until(lambda: demo.session("demo-release")["state"] == "ended", "the release ends", 300)
        page = browser.new_page(viewport={"width": 1400, "height": 740}, device_scale_factor=1.5, locale="en-US")
        page.goto(demo.page_url(address("demo-release")))
        for part in (lines(page, "output"), page.locator(".message strong"), page.locator(".verdict .dismissal")):
            part.last.wait_for()
        page.screenshot(path=target)


if __name__ == "__main__":
    main(sys.argv[1])
