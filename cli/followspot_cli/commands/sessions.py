"""`followspot sessions`."""

import click
import msgspec

from followspot.store.summary import project_of
from followspot.util.jsontext import JsonObject
from followspot.util.text import clip, inert
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote import lists
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api
from followspot_cli.remote.filters import Filters, with_filters
from followspot_cli.terminal import echo, inert_json, local_time, remark

_COLOURS = {"failing": "red", "unchecked": "yellow", "passing": "green"}
_HEADINGS = ("LAST ACTIVE", "VERDICT", "STATE", "AGENT", "PROJECT", "ID", "TITLE")
_NAME_LENGTH = 24
_TITLE_LENGTH = 60


@click.command("sessions")
@click.argument("phrase", nargs=-1)
@with_filters
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True, metavar="N", help="How many sessions.")
@click.option("--json", "as_json", is_flag=True, help="Print each session as one line of JSON.")
@to_option
@with_settings("data_dir")
def command(
    settings: Settings, phrase: tuple[str, ...], filters: Filters, limit: int, as_json: bool, to: str | None
) -> None:
    """List sessions, the most recently active first.

    PHRASE keeps those that have it in a command, a path or their title.
    """
    found: list[JsonObject] = []
    try:
        with Api(find_remote(settings, to, "view")) as api:
            for session in lists.sessions(api, filters | {"q": " ".join(phrase)}, limit + 1):
                found.append(session)  # noqa: PERF402 (what came before an error is printed too)
    finally:
        (_print_json if as_json else _print_table)(found[:limit])
    if len(found) > limit:
        remark("there are more sessions; raise --limit to see them")
    elif not found and not as_json:
        remark("no session fits" if filters or phrase else "there are no sessions yet")


def _print_json(sessions: list[JsonObject]) -> None:
    for session in sessions:
        click.echo(inert_json(msgspec.json.encode(session)))


def _print_table(sessions: list[JsonObject]) -> None:
    rows = [_HEADINGS, *map(_cells, sessions)] if sessions else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        cells[1] = click.style(cells[1], fg=_COLOURS.get(row[1]))
        echo("  ".join([*cells[:-1], row[-1]]).rstrip())


def _cells(session: JsonObject) -> tuple[str, ...]:
    names = session["agent"], project_of(session.get("repository") or session["cwd"])
    return (
        local_time(session["updated"] or 0),
        *(inert(word or "-") for word in (session.get("verdict"), session["state"])),
        *(inert(clip(name or "-", _NAME_LENGTH)) for name in names),
        inert(session["id"]),
        inert(clip(session["title"] or session["prompt"] or "", _TITLE_LENGTH)),
    )
