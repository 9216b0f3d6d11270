"""Sends files or a stream to their end."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from tenacity import RetryCallState

from followspot import limits
from followspot.events import Event
from followspot.util.retry import retrying
from followspot_cli.send.shipping import Shipper
from followspot_cli.send.spool import Spool

logger = logging.getLogger(__name__)

_PROGRESS_FROM_BYTES = 8 * limits.MIB
_SKIPS_SHOWN = 20


def send_all(spool: Spool, size: int, shipper: Shipper, retry_for: float) -> None:
    skipped = 0
    with _progress(size) as advance:
        while chunks := spool.take():
            for chunk in chunks:
                for event in () if chunk.is_stream else chunk.reading.events:
                    event.backfill = True
                for skip in chunk.skips():
                    if (skipped := skipped + 1) <= _SKIPS_SHOWN:
                        logger.warning("%s", skip)
            if events := [event for chunk in chunks for event in chunk.reading.events]:
                _ship_with_retries(events, shipper, spool, retry_for)
            advance(sum(chunk.of_file for chunk in chunks))
    if skipped > _SKIPS_SHOWN:
        logger.warning("%d lines were skipped in all", skipped)


def _ship_with_retries(events: list[Event], shipper: Shipper, spool: Spool, retry_for: float) -> None:
    """Sends events, and gives up `retry_for` seconds after the input stopped coming."""
    deadline = time.monotonic() + retry_for

    def is_too_late(state: RetryCallState) -> bool:
        nonlocal deadline
        if spool.is_filling:
            deadline = time.monotonic() + max(retry_for, state.upcoming_sleep)
        return time.monotonic() >= deadline

    def sleep(seconds: float) -> None:
        time.sleep(max(0, min(seconds, deadline - time.monotonic())))

    retrying(stop=is_too_late, sleep=sleep)(shipper.ship, events)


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
