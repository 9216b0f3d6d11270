"""`followspot alerts`: try the rules and the destinations before relying on them."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing
from datetime import UTC, datetime

import click
import msgspec

from followspot.alerts.destinations import Destination, Undelivered, sender_for
from followspot.alerts.notices import Notice
from followspot.alerts.preview import Rehearsal, rehearse
from followspot.alerts.routing import Routing
from followspot.alerts.wording import headline
from followspot.errors import FollowspotError
from followspot.events import Event
from followspot.fold.alerts import AlertChange
from followspot.masking import Masker
from followspot.rows import AlertRow
from followspot.sources.inputs import Inputs
from followspot.text import clip
from followspot_cli.configuration import with_settings
from followspot_cli.remote import address_of
from followspot_cli.settings import Settings
from followspot_cli.terminal import printable

_LINE_LENGTH = 100
_TRIAL_LIFETIME = 60


@click.group("alerts")
def command() -> None:
    """Try the rules and the destinations."""


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--why", is_flag=True, help="Also say why a rule sent nothing for a red exit.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_settings("notify")
def preview(settings: Settings, paths: tuple[str, ...], why: bool, as_json: bool) -> None:
    """Show the notices that the rules would have sent for recordings. Nothing is sent."""
    routing, masker = Routing(settings.alerts, settings.notify, settings.rules), Masker(settings.secret_pattern)
    rehearsals = rehearse(_events_in(paths), settings.rules)
    for rehearsal in rehearsals:
        rehearsal.changes = [
            change._replace(alert=Notice(change.alert).for_outside(_public_url(settings), masker).alert)
            for change in rehearsal.changes
            if routing.is_news(change)
        ]
    if as_json:
        return click.echo(_as_json(rehearsals, routing))
    for rehearsal in rehearsals:
        lines = [line for change in rehearsal.changes for line in _lines_of(change, routing)]
        lines += _reasons(rehearsal, masker) if why else []
        if lines:
            click.secho(printable(rehearsal.session_id), bold=True)
            click.echo("".join(f"  {printable(line)}\n" for line in lines))
    return click.echo(_totals(rehearsals))


@command.command("test")
@click.argument("names", metavar="[DESTINATION]...", nargs=-1)
@with_settings("notify", "public_url")
def send_trial(settings: Settings, names: tuple[str, ...]) -> None:
    """Send a trial notice to every destination, or to those named. Exits 1 if one does not take it."""
    destinations = Routing(settings.alerts, settings.notify, settings.rules).destinations
    known = [destination.name for destination in destinations]
    if not known:
        raise FollowspotError("there is no destination: give --notify URL, or [alerts.destinations] in the settings")
    if not set(names) <= set(known):
        raise FollowspotError(f"name one of the destinations ({', '.join(known)}); an address goes after --notify")

    async def try_all() -> list[bool]:
        return await asyncio.gather(*(_try(one, settings) for one in destinations if not names or one.name in names))

    if not all(asyncio.run(try_all())):
        raise click.exceptions.Exit(1)


async def _try(destination: Destination, settings: Settings) -> bool:
    now = time.time()
    alert = AlertRow(
        id=f"trial-{secrets.token_hex(6)}",
        rule="red_exit",
        state="firing",
        session_id="trial",
        action_id="trial",
        command="followspot alerts test",
        exit_code=1,
        time=now,
        updated=now,
        reason="this is a trial notice, and nothing is wrong",
        url=_public_url(settings) + "/",
    )
    closing = msgspec.structs.replace(alert, state="resolved", updated=now + _TRIAL_LIFETIME)
    try:
        async with aclosing(sender_for(destination, settings.alerts)) as sender:
            await sender.send(Notice(alert))
            if destination.keeps_state:
                await sender.send(Notice(closing))
    except Undelivered as failure:
        click.echo(f"{destination.name}: not delivered: {failure}")
        return False
    click.echo(f"{destination.name}: delivered")
    return True


def _public_url(settings: Settings) -> str:
    return settings.public_url.rstrip("/") or address_of(settings.host, settings.port)


def _events_in(paths: tuple[str, ...]) -> Iterator[Event]:
    for stretch in Inputs(paths):
        for skip in stretch.skips():
            click.echo(printable(f"skipped {skip.file}, line {skip.line}: {skip.reason}"), err=True)
        yield from stretch.reading.events


def _lines_of(change: AlertChange, routing: Routing) -> Iterator[str]:
    alert, names = change.alert, ", ".join(destination.name for destination in routing.of(change))
    when = datetime.fromtimestamp(alert.updated, UTC).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    to = f"  → {names or 'the page only'}" if routing.destinations else ""
    yield f"{when}  {alert.rule:<12}  {headline(alert)}: {_one_line(alert.command)}{to}"
    if alert.last_words and alert.state == "firing":
        yield f"{'':35}Last words: {_one_line(alert.last_words)}"


def _reasons(rehearsal: Rehearsal, masker: Masker) -> Iterator[str]:
    for action_id, rule, reason in rehearsal.passed_over:
        if row := rehearsal.red_exits.get(action_id):
            yield f"no {rule} for exit code {row.exit_code} of {_one_line(masker.text(row.object or ''))}: {reason}"


def _one_line(text: str | None) -> str:
    return clip(" ".join((text or "").split()), _LINE_LENGTH)


def _totals(rehearsals: list[Rehearsal]) -> str:
    alerts = [change.alert for rehearsal in rehearsals for change in rehearsal.changes]
    kinds = Counter(alert.rule if alert.state == "firing" else alert.state for alert in alerts)
    split = f" ({', '.join(f'{count} {kind}' for kind, count in kinds.most_common())})" if kinds else ""
    red_exits = sum(len(rehearsal.red_exits) for rehearsal in rehearsals)
    return f"Sessions: {len(rehearsals)}. Red exits: {red_exits}. Notices: {len(alerts)}{split}."


def _as_json(rehearsals: list[Rehearsal], routing: Routing) -> bytes:
    notices = [
        msgspec.structs.asdict(change.alert) | {"to": [destination.name for destination in routing.of(change)]}
        for rehearsal in rehearsals
        for change in rehearsal.changes
    ]
    passed_over = [{"session_id": one.session_id, **why._asdict()} for one in rehearsals for why in one.passed_over]
    red_exits = sum(len(rehearsal.red_exits) for rehearsal in rehearsals)
    return msgspec.json.encode({"red_exits": red_exits, "notices": notices, "passed_over": passed_over})
