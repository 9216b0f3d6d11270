import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from followspot.errors import FollowspotError
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.demo import stories
from followspot_cli.demo.agent import Stage
from followspot_cli.lifetime import in_background, run_until_stopped
from followspot_cli.server import composition
from followspot_ui.http.server import listen

# The rest of a person's settings name their real store and their real destinations.
_BORROWED = ("host", "port", "no_open", "public_url", "allow_host", "token", "log_level", "log_format")


@click.command("demo")
@with_settings("host", "port", "no_open", "no_discover", unlisted=["no_discover"])
@click.option("--notify", metavar="URL", multiple=True, help="Send the demo's alerts to this address. Repeatable.")
@click.option("--pace", metavar="FACTOR", default=1.0, help="How fast the agents work: 2 is twice the usual pace.")
def command(settings: Settings, notify: tuple[str, ...], pace: float) -> None:
    """Serve a throwaway store while scripted agents work.

    They really run commands and edit files, in a scratch folder that is removed at the end. Your own
    agents, data folder, Redis, Kafka and alert destinations are left alone.
    """
    if not 0.01 <= pace <= 1000:
        raise FollowspotError("--pace must be a number from 0.01 to 1000")
    with tempfile.TemporaryDirectory(prefix="followspot-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        borrowed = {setting: getattr(settings, setting) for setting in _BORROWED}
        if click.get_current_context().params["port"] is None and not _is_free(settings.host, settings.port):
            borrowed |= {"port": 0, "public_url": ""}  # most likely the person's real server is there
        own = Settings(data_dir=str(scratch / "data"), no_discover=True, notify=list(notify), **borrowed)
        run_until_stopped(_perform(own, scratch, pace))


def _is_free(host: str, port: int) -> bool:
    with suppress(FollowspotError), listen(host, port):
        return True
    return False


async def _perform(settings: Settings, scratch: Path, pace: float) -> None:
    async with composition.running(settings, composition.WHOLE) as intake:
        stage = Stage(intake.submit, scratch, pace)
        click.echo(f"Scripted agents are at work in {scratch}. Ctrl-C ends the demo and removes that folder.")
        click.echo("To follow them in a terminal, give the address above to `followspot tail --to`.")
        async with in_background(stories.keep_stock_in_step(stage)):
            await stories.play(stage)
            click.echo("The story is told. One agent still waits for permission, and one works on for a while.")
            await asyncio.Event().wait()
