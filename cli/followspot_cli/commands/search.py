"""`followspot search`."""

import click
import msgspec

from followspot.addresses import page_path
from followspot.util.jsontext import JsonObject
from followspot.util.text import inert
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote import lists
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api
from followspot_cli.remote.filters import Filters, with_filters
from followspot_cli.terminal import echo, inert_json, local_time, remark


@click.command("search")
@click.argument("phrase", nargs=-1, required=True)
@click.option("--session", metavar="ID", help="Search this session only. A prefix will do.")
@click.option("--reads", is_flag=True, help="Also search the text of the files that were read.")
@with_filters
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, metavar="N", help="How many hits.")
@click.option("--json", "as_json", is_flag=True, help="Print each hit as one line of JSON.")
@to_option
@with_settings("data_dir")
def command(
    settings: Settings,
    phrase: tuple[str, ...],
    session: str | None,
    reads: bool,
    filters: Filters,
    limit: int,
    as_json: bool,
    to: str | None,
) -> int:
    """Find a phrase in the commands, output, edits and messages of all sessions, newest first.

    PHRASE is literal text, in any letter case. It exits 1 if nothing is found.
    """
    shown, above = 0, None
    with Api(find_remote(settings, to, "view")) as api:
        session = session and api.named_session(session).id
        for hit in lists.hits(api, filters | {"q": " ".join(phrase), "session": session, "reads": reads}, limit + 1):
            if shown == limit:
                remark("there are more hits; raise --limit to see them")
            elif as_json:
                click.echo(inert_json(msgspec.json.encode(hit)))
            else:
                if hit["session_id"] != above:
                    echo(_heading(hit, api.remote.url))
                echo(_line(hit))
            shown, above = shown + 1, hit["session_id"]
    if not shown and not as_json:
        remark("nothing was found" if reads else "nothing was found; --reads also searches the files that were read")
    return 0 if shown else 1


def _heading(hit: JsonObject, url: str) -> str:
    """Names the session, with the address of its first hit."""
    names = inert("  ".join(filter(None, (hit["agent"], hit["project"]))))
    address = url + page_path(hit["session_id"], hit["action_id"])
    return (
        f"{click.style(inert(hit['title'] or hit['session_id']), bold=True)}  {names}\n{click.style(address, dim=True)}"
    )


def _line(hit: JsonObject) -> str:
    before, match, after = map(inert, hit["marked"])
    where = click.style(f"{local_time(hit['time'])}  {hit['field']:7}", dim=True)
    return f"  {where}  {before}{click.style(match, fg='yellow', bold=True)}{after}"
