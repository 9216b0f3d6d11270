import asyncio

import click

from followspot.alerts.routing import Routing
from followspot.errors import FollowspotError
from followspot.masking import Masker
from followspot_cli.alerts import preview, trial
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import address_of
from followspot_cli.terminal import inert_json


@click.group("alerts")
def command() -> None:
    """Try the rules and the destinations."""


@command.command("preview")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--why", is_flag=True, help="Also say why a rule sent nothing for a red exit.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_settings("notify", "notify_on")
def show_preview(settings: Settings, paths: tuple[str, ...], why: bool, as_json: bool) -> None:
    """Show the notices that the rules would have sent for recordings. Nothing is sent."""
    routing, masker = Routing(settings.alerts, settings.notify, settings.rules), Masker(settings.secret_pattern)
    rehearsals = preview.rehearsed(paths, settings.fold, routing, masker, _public_url(settings))
    if as_json:
        click.echo(inert_json(preview.as_json(rehearsals, routing)))
    else:
        preview.show(rehearsals, routing, masker, with_reasons=why)


@command.command("test")
@click.argument("names", metavar="[DESTINATION]...", nargs=-1)
@with_settings("notify", "public_url")
def send_trial(settings: Settings, names: tuple[str, ...]) -> None:
    """Send a trial notice to every destination, or to those named.

    A DESTINATION is a name in [alerts.destinations]. It exits with 1 if one does not take the notice.
    """
    destinations = Routing(settings.alerts, settings.notify, settings.rules).destinations
    known = [destination.name for destination in destinations]
    if not known:
        raise FollowspotError("there is no destination: give --notify URL, or [alerts.destinations] in the settings")
    if not set(names) <= set(known):
        raise FollowspotError(f"name one of the destinations ({', '.join(known)}); an address goes after --notify")
    chosen = [destination for destination in destinations if not names or destination.name in names]
    if not asyncio.run(trial.all_take_it(chosen, settings.alerts, _public_url(settings))):
        raise click.exceptions.Exit(1)


def _public_url(settings: Settings) -> str:
    return settings.public_url.rstrip("/") or address_of(settings.host, settings.port)
