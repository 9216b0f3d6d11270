import asyncio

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
    try:
        from followspot_cli.mcp_server import serve
    except ImportError as error:  # the SDK is missing, or an older one is installed
        advice = 'in a clone, pip install ".[mcp]", or likewise with pipx or uv tool'
        raise FollowspotError(f"this needs the mcp extra ({error}): {advice}") from None
    asyncio.run(serve(settings, to))
