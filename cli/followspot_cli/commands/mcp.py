import asyncio
from importlib.util import find_spec

import click

from followspot.errors import FollowspotError
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.remote.address import to_option


@click.command("mcp")
@to_option
@with_settings("data_dir", "secret_pattern")
def command(settings: Settings, to: str | None) -> None:
    """Offer a server's sessions to your own agent, as read-only MCP tools on standard input and output.

    The agent starts this itself, for example after: claude mcp add followspot -- followspot mcp
    """
    if find_spec("mcp") is None:
        raise FollowspotError(
            'this needs the mcp extra: in a clone, pip install ".[mcp]", or likewise with pipx or uv tool'
        )
    from followspot_cli.mcp_server import serve

    asyncio.run(serve(settings, to))
