import os
import sys
from pathlib import Path

import click

from followspot.errors import FollowspotError
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.connect.agents import AGENTS, Wanted
from followspot_cli.connect.changes import Change, apply, show
from followspot_cli.remote.address import ADDRESS_FILE, find_remote, to_option, tokens_of

_DECLINED = 1


@click.command("connect")
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.option("--gate", is_flag=True, help="Send the agent back when the record does not support what it claims.")
@click.option("--remove", is_flag=True, help="Take the hook or plugin out again.")
@click.option("--yes", "-y", is_flag=True, help="Make the change without asking.")
@to_option
@with_settings("data_dir")
def command(settings: Settings, agent: str, gate: bool, remove: bool, yes: bool, to: str | None) -> int:
    """Let an agent report permission prompts and session ends, which its files lack, or give it the gate.

    Shows the change to the agent's settings, and asks before it makes it. Agents are followed without this.
    """
    own_folder = settings.data_path / "connections" / agent
    given = {} if remove else _given_connection(settings, to)
    connection = [Change.to(own_folder / name, given.get(name), secret=True) for name in (ADDRESS_FILE, "ingest-token")]
    wanted = Wanted(None) if remove else Wanted(own_folder if given else settings.data_path, gate)
    changes = [change for change in (*connection, *AGENTS[agent](Path.home(), os.environ, wanted)) if change.is_needed]
    if not changes:
        click.echo(f"{agent} is {'not' if remove else 'already'} connected. Nothing to change.")
        return 0
    show(changes)
    if not (yes or _agrees()):
        click.echo("Nothing was changed.")
        return _DECLINED
    apply(changes[::-1] if remove else changes)  # settings never name a file that is not there
    click.echo(f"{agent} is {'no longer ' if remove else ''}connected, from its next start.")
    return 0


def _given_connection(settings: Settings, to: str | None) -> dict[str, bytes]:
    """The address and token to save. Empty where the hook can read the data folder, and so follow its changes."""
    tokens = tokens_of(settings)
    if not (to or tokens.is_given("ingest") or (tokens.is_given("main") and not tokens.stored("ingest"))):
        return {}
    remote = find_remote(settings, to, "ingest")
    return {ADDRESS_FILE: f"{remote.url}\n".encode(), "ingest-token": f"{remote.token}\n".encode()}


def _agrees() -> bool:
    try:
        return click.confirm("Make this change?")
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise FollowspotError("there is no terminal to ask at, so nothing was changed: add --yes") from None
