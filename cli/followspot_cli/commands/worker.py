import click

from followspot_cli import product
from followspot_cli.options import with_settings
from followspot_cli.settings import DEFAULT_PORT, Settings


@click.command("worker")
@with_settings(unlisted=("watch", "no_open", "no_discover", "history_days", "fsync"))
def command(settings: Settings) -> None:
    """Fold events from the log into Redis, and send alerts.

    Needs --redis. With --kafka, any number of workers share the partitions; give them all the same
    rules. With a --port other than the default, it serves /healthz, /readyz and /metrics there.
    """
    product.run(settings, product.Parts(worker=True, gateway=False, listens=settings.port != DEFAULT_PORT))
