import asyncio
import logging
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

import click

from followspot import limits
from followspot.errors import FollowspotError, Unavailable
from followspot.events import Event
from followspot.jsontext import scrub
from followspot.masking import Masker
from followspot.sources.discovery import Root, discover
from followspot.sources.inputs import STANDARD_INPUT, Inputs, existing
from followspot.sources.ports import next_pause
from followspot.sources.tailer import Tailer
from followspot_cli.configuration import with_settings
from followspot_cli.lifetime import in_background, run_until_stopped
from followspot_cli.logs import set_up_logging
from followspot_cli.remote import find_remote, to_option
from followspot_cli.send.bookmark_file import BookmarkFile
from followspot_cli.send.shipping import Shipper
from followspot_cli.send.spool import Spool
from followspot_cli.settings import Settings

logger = logging.getLogger(__name__)

_PROGRESS_FROM_BYTES = 8 * limits.MIB
_PROGRESS_EVERY = 5
_SKIPS_SHOWN = 20


@click.command("send")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@to_option
@click.option("--follow", is_flag=True, help="Keep sending what is appended. With no PATH: this machine's agents.")
@click.option("--tee", is_flag=True, help="Copy standard input to standard output, whatever becomes of the server.")
@click.option("--label", "labels", metavar="NAME=VALUE", multiple=True, help="Label each session. Repeatable.")
@click.option(
    "--retry-for",
    metavar="SECONDS",
    type=click.FloatRange(min=0),
    default=20,
    help="Once the input has ended, how long to wait for a server that is down.  [default: 20]",
)
@with_settings("data_dir", "redact", "secret_pattern", "history_days")
def command(
    settings: Settings,
    paths: tuple[str, ...],
    to: str | None,
    follow: bool,
    tee: bool,
    labels: tuple[str, ...],
    retry_for: float,
) -> None:
    """Send recordings, a stream or a machine's agents to a server.

    A PATH is a recording in any known format, or a folder of them. With none, or -, standard input is
    sent as it comes. Sending the same thing twice changes nothing.
    """
    set_up_logging(settings)
    names = paths or (STANDARD_INPUT,)
    if follow and (tee or STANDARD_INPUT in paths):
        raise click.UsageError("--follow is for files; standard input is always sent as it comes")
    if tee and STANDARD_INPUT not in names:
        raise click.UsageError("--tee is for standard input")
    if not (paths or follow) and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("give a PATH, pipe a stream in, or use --follow")
    named = ({"host": scrub(socket.gethostname())} if follow else {}) | dict(map(_label, labels))
    masker = Masker(settings.secret_pattern) if settings.redact else None
    spool = None if follow else Spool(inputs := Inputs(names, _pass_on if tee else None))
    try:
        remote = find_remote(settings, to, "ingest")
        with closing(Shipper(remote, named, masker)) as shipper:
            if spool is None:
                run_until_stopped(_follow(settings, paths, shipper, to or ""))
            else:
                _send(spool, inputs.size, shipper, retry_for)
    except FollowspotError:
        if spool and tee:
            spool.drain()
        raise
    logger.info("sent %d events to %s", shipper.accepted, remote.url)


def _label(given: str) -> tuple[str, str]:
    name, equals, value = scrub(given).partition("=")
    if not (name and equals):
        raise click.UsageError(f"--label {given!r} is not NAME=VALUE")
    return name, value


def _pass_on(chunk: bytes) -> None:
    """Unbuffered, and a reader that has gone away does not stop the sending."""
    with suppress(BrokenPipeError):
        while chunk:
            chunk = chunk[os.write(sys.stdout.fileno(), chunk) :]


def _send(spool: Spool, size: int, shipper: Shipper, retry_for: float) -> None:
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


class _Server:
    """The tailer's sink. A server with no room says so in its answer."""

    def __init__(self, shipper: Shipper) -> None:
        self._shipper = shipper

    async def submit(self, events: Sequence[Event]) -> None:
        await asyncio.to_thread(self._shipper.ship, events)

    pack = list
    submit_packed = submit

    async def wait_for_room(self) -> None:
        pass


async def _follow(settings: Settings, paths: Sequence[str], shipper: Shipper, to: str) -> None:
    roots = _roots(settings, paths)
    # Another server has been sent nothing yet, and another sender's file must not be overwritten.
    name = blake2b(os.fsencode("\0".join([to.partition("?")[0], *(str(root.path) for root in roots)])), digest_size=8)
    tailer = Tailer(roots, _Server(shipper), BookmarkFile(settings.data_path / "sent" / name.hexdigest()))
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
                logger.info("sent %d events; files of history still to send: %d", shipper.accepted, status.importing)


def _roots(settings: Settings, paths: Sequence[str]) -> list[Root]:
    named = [existing(path).absolute() for path in paths]
    if not named and settings.no_discover:
        raise FollowspotError("there is nothing to follow: give a PATH, as discovery is turned off")
    return [*map(Root, named)] or discover(Path.home(), os.environ, settings.history_days)
