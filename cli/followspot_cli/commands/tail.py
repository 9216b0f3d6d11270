from functools import partial

import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.remote.api import Api
from followspot_cli.tail.link import Link
from followspot_cli.tail.screen import Screen


@click.command("tail")
@click.argument("session", required=False)
@to_option
@with_settings("data_dir")
def command(settings: Settings, session: str | None, to: str | None) -> None:
    """Follow a session in the terminal, until Ctrl-C.

    SESSION is an id, or enough of its beginning. With none, it follows the most recently active session, and
    waits if there is none yet.
    """
    with Api(find_remote(settings, to, "view")) as api:
        link = Link(api)
        session_id = link.session_id(session)
        screen = Screen(partial(link.output_of, session_id), partial(link.verdict_of, session_id))
        for frame in link.frames(session_id, lambda: screen.settled_up_to):
            screen.take(frame)
