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
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow.tailer import Tailer
from followspot.sources.inputs import existing
from followspot_cli.config.settings import Settings
from followspot_cli.import_log import log_import
from followspot_cli.lifetime import in_background
from followspot_cli.send.bookmark_file import BookmarkFile
from followspot_cli.send.shipping import Shipper

logger = logging.getLogger(__name__)

_SKIPS_EVERY = 5


class _ShippingSink:
    def __init__(self, shipper: Shipper) -> None:
        self._shipper = shipper

    async def submit_followed(self, events: Sequence[Event]) -> None:
        await asyncio.to_thread(self._shipper.ship, events, followed=True)

    pack = list
    submit_packed = submit_followed

    async def wait_for_room(self) -> None:
        """Returns at once, since a server with no room says so in its answer."""


async def keep_sending(settings: Settings, paths: Sequence[str], shipper: Shipper, to: str) -> None:
    roots = _roots(settings, paths)
    # Another server has been sent nothing yet, and another sender's file must not be overwritten.
    name = blake2b(os.fsencode("\0".join([to.partition("?")[0], *(str(root.path) for root in roots)])), digest_size=8)
    bookmarks = settings.data_path / "sent" / name.hexdigest()
    snapshots = None if settings.redact else Snapshots(bookmarks.with_suffix(".snapshots"))
    tailer = Tailer(roots, _ShippingSink(shipper), BookmarkFile(bookmarks), snapshots)
    logger.info("following %s", ", ".join(str(root.path) for root in roots))
    async with in_background(tailer.run(), log_import(tailer)):
        status = tailer.status()
        while True:
            await asyncio.sleep(_SKIPS_EVERY)
            before, status = status, tailer.status()
            for skip in status.latest_skips:
                if skip not in before.latest_skips:
                    logger.warning("%s", skip)


def _roots(settings: Settings, paths: Sequence[str]) -> list[Root]:
    named = [existing(path).absolute() for path in paths]
    if not named and settings.no_discover:
        raise FollowspotError("there is nothing to follow: give a PATH, as discovery is turned off")
    return [*map(Root, named)] or discover(Path.home(), os.environ, settings.history_days)
