import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import DEFAULT_PORT, Settings
from followspot_cli.server import composition


@click.command("worker")
@with_settings(unlisted=("watch", "no_open", "no_discover", "history_days", "fsync"))
def command(settings: Settings) -> None:
    """Fold events from the log into Redis, and send alerts.

    Needs --redis. With --kafka, any number of workers share the partitions; give them all the same
    rules. With a --port other than the default, it serves /healthz, /readyz and /metrics there.
    """
    composition.run(settings, composition.Parts(worker=True, gateway=False, listens=settings.port != DEFAULT_PORT))
