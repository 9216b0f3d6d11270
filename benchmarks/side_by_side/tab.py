"""A tab in Chromium, with an empty cache, that notes what it paints and counts what it receives."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from benchmarks.figures import WorkNotDone
from benchmarks.side_by_side.products import Product

_FRAME_HEADER_BYTES = 4
_TIMEOUT = 60


class Tab:
    def __init__(self, browser: Browser, product: Product) -> None:
        self._product = product
        self._page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        self._page.add_init_script(product.page_script)
        self._page.add_init_script(path=Path(__file__).with_name("painted.js"))
        self._bytes_by_request: Counter[str] = Counter()
        devtools = self._page.context.new_cdp_session(self._page)
        devtools.on("Network.dataReceived", self._count_part)
        devtools.on("Network.loadingFinished", self._count_whole)
        devtools.on("Network.webSocketFrameReceived", self._count_frame)
        devtools.send("Network.enable")

    @property
    def bytes_received(self) -> int:
        """As they crossed the wire: compressed, and with their headers."""
        return self._bytes_by_request.total()

    def open(self, session_id: str) -> None:
        self._page.goto(self._product.page_url(session_id), wait_until="commit")

    def painted(self) -> dict[str, float]:
        """When each marker was first painted."""
        return self._page.evaluate("window.painted ?? {}")

    def wait_for(self, marker: str) -> float:
        deadline = time.monotonic() + _TIMEOUT
        while marker not in (painted := self.painted()):
            if time.monotonic() > deadline:
                raise WorkNotDone(f"{self._product.name} did not paint {marker} within {_TIMEOUT} seconds")
            self.pause(0.2)
        return painted[marker]

    def pause(self, seconds: float) -> None:
        """Unlike a sleep, it goes on counting."""
        self._page.wait_for_timeout(seconds * 1000)

    def close(self) -> None:
        self._page.context.close()

    def _count_part(self, event: dict[str, Any]) -> None:
        self._bytes_by_request[event["requestId"]] += event["encodedDataLength"]

    def _count_whole(self, event: dict[str, Any]) -> None:
        self._bytes_by_request[event["requestId"]] = event["encodedDataLength"]

    def _count_frame(self, event: dict[str, Any]) -> None:
        payload = event["response"]["payloadData"]
        self._bytes_by_request[event["requestId"]] += len(payload.encode()) + _FRAME_HEADER_BYTES
