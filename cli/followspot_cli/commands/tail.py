import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import find_remote, to_option
from followspot_cli.tail.link import Link
from followspot_cli.tail.screen import Screen


@click.command("tail")
@click.argument("session", required=False)
@to_option
@with_settings("data_dir")
def command(settings: Settings, session: str | None, to: str | None) -> None:
    """Follow a session in the terminal, until Ctrl-C.

    With no SESSION it follows the most recently active one, and waits if there is none yet.
    """
    with Link(find_remote(settings, to, "view")) as link:
        session_id = session or link.newest_session()
        screen = Screen(lambda call_id: link.output_of(session_id, call_id))
        for frame in link.frames(session_id, lambda: screen.settled_up_to):
            screen.take(frame)
