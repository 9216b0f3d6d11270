import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.server import composition


@click.command("gateway")
@with_settings(unlisted=("no_open", "no_discover", "history_days", "fsync", "notify", "notify_on", "events_topic"))
def command(settings: Settings) -> None:
    """Take events into the log, and serve the API and the page.

    Needs --redis. It holds no state, so a viewer may reconnect to any gateway that has the same
    tokens. It follows what --watch names, and discovers nothing.
    """
    composition.run(settings, composition.Parts(worker=False, gateway=True))
