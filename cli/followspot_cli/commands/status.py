import click
import msgspec

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api
from followspot_cli.report.verdict import opening
from followspot_cli.terminal import echo, inert_json


@click.command("status")
@click.argument("session", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as the API gives it, and the session.")
@to_option
@with_settings("data_dir")
def command(settings: Settings, session: str | None, as_json: bool, to: str | None) -> None:
    """Print a session's verdict and its evidence.

    SESSION is an id, or enough of its beginning. With none, it is the most recently active session.
    """
    with Api(find_remote(settings, to, "view")) as api:
        row = api.named_session(session)
        verdict = api.verdict(row.id)
    if as_json:
        click.echo(inert_json(msgspec.json.encode(msgspec.to_builtins(verdict) | {"session": row})))
    else:
        echo("\n".join(opening(row, verdict, row.cost)))
