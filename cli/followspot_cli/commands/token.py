import click
import httpx

from followspot.errors import FollowspotError
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import Remote, local_address, tokens_of
from followspot_cli.remote.http import client_for
from followspot_cli.terminal import remark
from followspot_ui.auth.tokens import ROLES, Role

_TIMEOUT = 5
_ADVICE = "give the server's --data-dir, or change the token in its settings"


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
    if replace and not tokens.is_given(role):
        _check_that_it_is_in_use(settings, role, tokens.stored(role))
    click.echo(tokens.replace(role) if replace else tokens.of(role))


def _check_that_it_is_in_use(settings: Settings, role: Role, token: str | None) -> None:
    """Refuses to replace a token that the server does not take, since that would revoke nothing."""
    folder, address = settings.data_path, local_address(settings)
    if token is None:
        raise FollowspotError(f"{folder} has no {role} token, so nothing was revoked: {_ADVICE}")
    try:
        with client_for(Remote(address, token), _TIMEOUT) as client:
            is_refused = client.get("/api/v1/status").status_code == httpx.codes.UNAUTHORIZED
    except httpx.HTTPError:
        remark(f"no server answers at {address}; the old token stops working only for one that uses {folder}")
        return
    if is_refused:
        raise FollowspotError(f"{address} does not use the {role} token in {folder}, so nothing was revoked: {_ADVICE}")
