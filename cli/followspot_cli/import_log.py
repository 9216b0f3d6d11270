"""Logs how far the import of followed files has got, for `serve` and `send --follow`."""

import asyncio
import logging

from followspot.sources.follow.tailer import Tailer

logger = logging.getLogger(__name__)

_EVERY = 5


async def log_import(tailer: Tailer) -> None:
    """Runs until it is cancelled. An import that ends within a few seconds is not mentioned."""
    was_importing, last_trouble = False, None
    while True:
        await asyncio.sleep(_EVERY)
        status, trouble = tailer.status(), tailer.trouble
        if trouble and not last_trouble:
            logger.warning("%s", trouble)
        if status.importing and not trouble:
            logger.info("importing history, newest first: %s", status.imported)
        elif was_importing and not status.importing:
            logger.info("history is imported: %s", status.imported)
        was_importing, last_trouble = bool(status.importing), trouble
