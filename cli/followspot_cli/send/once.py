"""Sends files or a stream to their end."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from followspot import limits
from followspot.errors import Unavailable
from followspot.events import Event
from followspot.sources.follow.protocols import next_pause
from followspot_cli.send.shipping import Shipper
from followspot_cli.send.spool import Spool

logger = logging.getLogger(__name__)

_PROGRESS_FROM_BYTES = 8 * limits.MIB
_SKIPS_SHOWN = 20


def send_all(spool: Spool, size: int, shipper: Shipper, retry_for: float) -> None:
    skipped = 0
    with _progress(size) as advance:
        while stretches := spool.take():
            for stretch in stretches:
                for event in () if stretch.is_stream else stretch.reading.events:
                    event.backfill = True
                for skip in stretch.skips():
                    if (skipped := skipped + 1) <= _SKIPS_SHOWN:
                        logger.warning("%s", skip)
            if events := [event for stretch in stretches for event in stretch.reading.events]:
                _ship_patiently(events, shipper, spool, retry_for)
            advance(sum(stretch.of_file for stretch in stretches))
    if skipped > _SKIPS_SHOWN:
        logger.warning("%d lines were skipped in all", skipped)


def _ship_patiently(events: list[Event], shipper: Shipper, spool: Spool, retry_for: float) -> None:
    pause, deadline = 0.0, time.monotonic() + retry_for
    while True:
        try:
            return shipper.ship(events)
        except Unavailable as error:
            if spool.is_filling:
                deadline = time.monotonic() + max(retry_for, error.retry_after)
            if (left := deadline - time.monotonic()) <= 0:
                raise
            if not pause:
                logger.warning("%s; trying again", error)
            pause = next_pause(pause, error)
            time.sleep(min(pause, left))


@contextmanager
def _progress(size: int) -> Iterator[Callable[[int], None]]:
    """A bar in a terminal, and elsewhere a line at each tenth."""
    done = 0

    def tell(more: int) -> None:
        nonlocal done
        before, done = done, min(done + more, size)
        if size >= _PROGRESS_FROM_BYTES and done * 10 // size > before * 10 // size:
            logger.info("sent %d%% of %d MiB", done * 100 // size, size // limits.MIB)

    if size >= _PROGRESS_FROM_BYTES and sys.stderr.isatty():
        with click.progressbar(length=size, label="Sending", file=sys.stderr) as bar:
            yield bar.update
    else:
        yield tell
