import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import tokens_of
from followspot_ui.auth.tokens import ROLES, Role


@click.command("token")
@click.argument("role", metavar=f"[{'|'.join(ROLES)}]", type=click.Choice(ROLES), default="main")
@click.option("--replace", is_flag=True, help="Make a new one. A running server stops taking the old one at once.")
@with_settings("data_dir")
def command(settings: Settings, role: Role, replace: bool) -> None:
    """Print a token.

    The main one may do everything. Give the ingest token to machines that send events, which then
    cannot read any session, and the view token to people who only look.
    """
    tokens = tokens_of(settings)
    click.echo(tokens.replace(role) if replace else tokens.of(role))
