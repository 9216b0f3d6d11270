import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import click

from followspot.errors import FollowspotError
from followspot.masking import Masker
from followspot.sources.inputs import STANDARD_INPUT, Inputs
from followspot.util.jsontext import scrub
from followspot.util.text import counted
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.lifetime import run_until_stopped
from followspot_cli.logs import set_up_logging
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.send.following import keep_sending
from followspot_cli.send.once import send_all
from followspot_cli.send.shipping import Shipper
from followspot_cli.send.spool import Spool

logger = logging.getLogger(__name__)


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
    show_default=True,
    help="Once the input has ended, how long to wait for a server that is down.",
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

    @contextmanager
    def shipping() -> Iterator[Shipper]:
        remote = find_remote(settings, to, "ingest")
        with closing(Shipper(remote, named, masker)) as shipper:
            yield shipper
        logger.info("sent %s to %s", counted(shipper.accepted, "event"), remote.url)

    if follow:
        with shipping() as shipper:
            run_until_stopped(keep_sending(settings, paths, shipper, to or ""))
        return
    inputs = Inputs(names, _pass_on if tee else None)
    spool = Spool(inputs)
    try:
        with shipping() as shipper:
            send_all(spool, inputs.size, shipper, retry_for)
    except FollowspotError:
        if tee:
            spool.drain()
        raise


def _label(given: str) -> tuple[str, str]:
    name, equals, value = scrub(given).partition("=")
    if not (name and equals):
        raise click.UsageError(f"--label {given!r} is not NAME=VALUE")
    return name, value


def _pass_on(chunk: bytes) -> None:
    """Copies input to standard output, unbuffered. A reader that has gone away does not stop the sending."""
    with suppress(BrokenPipeError):
        while chunk:
            chunk = chunk[os.write(sys.stdout.fileno(), chunk) :]
