"""Slack, Telegram, mail, ntfy and the rest, through Apprise."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

import apprise

from followspot.alerts.notices import Notice, Summary
from followspot.alerts.senders.base import Check, Undelivered
from followspot.alerts.senders.format import wording_of

logging.getLogger("apprise").disabled = True  # its warnings quote addresses

_ASSET = apprise.AppriseAsset(app_id="followspot", app_desc="followspot", async_mode=False)


def is_known(address: str) -> bool:
    return apprise.Apprise.instantiate(address) is not None


class AppriseSender:
    """Sends notices as text to one Apprise address."""

    def __init__(self, address: str) -> None:
        self._apprise = apprise.Apprise(apprise.Apprise.instantiate(address, asset=_ASSET))
        # Apprise blocks. With a thread of its own, a dead service holds up nothing else.
        self._thread = ThreadPoolExecutor(1, "apprise")

    async def send(self, news: Notice | Summary, last_check: Check | None = None) -> None:
        if not await asyncio.get_running_loop().run_in_executor(self._thread, self._notify, news, last_check):
            raise Undelivered("the service could not be reached, or refused the notice", suspect=True)

    async def aclose(self) -> None:
        self._thread.shutdown(wait=False)

    def _notify(self, news: Notice | Summary, last_check: Check | None) -> bool:
        title, body = wording_of(news)
        is_good = isinstance(news, Notice) and news.alert.state == "resolved"
        tone = apprise.NotifyType.SUCCESS if is_good else apprise.NotifyType.FAILURE
        if last_check:
            last_check()
        return bool(
            self._apprise.notify(body=body, title=title, notify_type=tone, body_format=apprise.NotifyFormat.TEXT)
        )
