"""`send --follow`: keeps sending what is appended to files."""

import asyncio
import logging
import os
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

from followspot.errors import FollowspotError
from followspot.events import Event
from followspot.sources.files.discovery import Root, discover
from followspot.sources.follow.tailer import Tailer
from followspot.sources.inputs import existing
from followspot_cli.config.settings import Settings
from followspot_cli.lifetime import in_background
from followspot_cli.send.bookmark_file import BookmarkFile
from followspot_cli.send.shipping import Shipper
from followspot_cli.terminal import counted

logger = logging.getLogger(__name__)

_PROGRESS_EVERY = 5


class _ShippingSink:
    def __init__(self, shipper: Shipper) -> None:
        self._shipper = shipper

    async def submit(self, events: Sequence[Event]) -> None:
        await asyncio.to_thread(self._shipper.ship, events)

    pack = list
    submit_packed = submit

    async def wait_for_room(self) -> None:
        """A server with no room says so in its answer."""


async def keep_sending(settings: Settings, paths: Sequence[str], shipper: Shipper, to: str) -> None:
    roots = _roots(settings, paths)
    # Another server has been sent nothing yet, and another sender's file must not be overwritten.
    name = blake2b(os.fsencode("\0".join([to.partition("?")[0], *(str(root.path) for root in roots)])), digest_size=8)
    tailer = Tailer(roots, _ShippingSink(shipper), BookmarkFile(settings.data_path / "sent" / name.hexdigest()))
    logger.info("following %s", ", ".join(str(root.path) for root in roots))
    async with in_background(tailer.run()):
        status = tailer.status()
        while True:
            await asyncio.sleep(_PROGRESS_EVERY)
            before, status = status, tailer.status()
            for skip in status.latest_skips:
                if skip not in before.latest_skips:
                    logger.warning("%s", skip)
            if status.importing or before.importing:
                sent, left = counted(shipper.accepted, "event"), counted(status.importing, "file")
                logger.info("sent %s; %s of history still to send", sent, left)


def _roots(settings: Settings, paths: Sequence[str]) -> list[Root]:
    named = [existing(path).absolute() for path in paths]
    if not named and settings.no_discover:
        raise FollowspotError("there is nothing to follow: give a PATH, as discovery is turned off")
    return [*map(Root, named)] or discover(Path.home(), os.environ, settings.history_days)
