import click

from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.server import composition


@click.command("serve")
@with_settings()
def command(settings: Settings) -> None:
    """Follow this machine's agents, and serve the page.

    The whole product in one process, on its own Redis unless --redis names one. Every flag is also a
    variable (--data-dir is FOLLOWSPOT_DATA_DIR) and a key of the TOML file (data_dir).
    FOLLOWSPOT_TOKEN sets the token; without it one is made and kept in the data folder.

    `followspot --help` lists the other commands.
    """
    composition.run(settings, composition.WHOLE)
