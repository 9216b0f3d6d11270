"""Finds a running server's address and token."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qs, urlsplit

import click

from followspot.errors import FollowspotError
from followspot.util.text import decoded
from followspot_cli.config.settings import DEFAULT_PORT, Settings
from followspot_ui.auth.origins import is_loopback
from followspot_ui.auth.tokens import Role, Tokens

ADDRESS_FILE = "address"
"""In the data folder: where the server that last used it listens."""

_ROUTE = re.compile(r"/api/v1(/.*)?$|/sessions/[^/]+$")

to_option = click.option(
    "--to",
    metavar="URL",
    envvar="FOLLOWSPOT_TO",
    help="The server; its token comes from FOLLOWSPOT_TOKEN.  [default: the one on this machine]",
)


class NeverRan(FollowspotError):
    """No server has left its address and token on this machine."""

    def __init__(self) -> None:
        super().__init__("followspot has not run on this machine: start it, or give --to URL and FOLLOWSPOT_TOKEN")


class Remote(NamedTuple):
    """A server's address, and the token for it."""

    url: str
    """With no slash at its end."""
    token: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    @property
    def is_local(self) -> bool:
        """Whether it is on loopback, where a proxy from the environment must not be used."""
        return is_loopback(urlsplit(self.url).hostname or "")


def tokens_of(settings: Settings) -> Tokens:
    given: dict[Role, str | None] = {
        "main": settings.token,
        "ingest": settings.ingest_token,
        "view": settings.view_token,
    }
    return Tokens(settings.data_path, given)


def find_remote(settings: Settings, to: str | None, role: Role) -> Remote:
    """Finds the server. `to` may be all that `serve` printed. The data folder's token never leaves this machine."""
    parts = _split(to or local_address(settings))
    remote = Remote(f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}", "")
    tokens = tokens_of(settings)
    given = [
        *parse_qs(parts.query).get("token", []),
        *(tokens.of(one) for one in (role, "main") if tokens.is_given(one)),
    ]
    stored = [tokens.stored(role), tokens.stored("main")] if remote.is_local or not to else []
    if token := next(filter(None, (*given, *stored)), None):
        if not (token.isascii() and token.isprintable() and token == token.strip()):
            raise FollowspotError("the token has characters that cannot be sent")
        return remote._replace(token=token)
    if to:
        raise FollowspotError(
            f"no token for {remote.url}: set FOLLOWSPOT_TOKEN to what `followspot token` prints there"
        )
    raise NeverRan


def _split(address: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"http://{address}")
        if route := _ROUTE.search(parts.path):
            raise FollowspotError(f"--to must be the address of the server itself: leave out {route[0]}")
        is_http = parts.scheme in ("http", "https")
        if is_http and parts.hostname and parts.port != 0 and (parts.netloc + parts.path).isprintable():
            return parts
    raise FollowspotError("--to must be an address such as http://HOST:PORT")


def local_address(settings: Settings) -> str:
    """The address of the server on this machine: the one in the settings, or the last that used the data folder."""
    if settings.port in (DEFAULT_PORT, 0):
        with suppress(OSError):
            return decoded((settings.data_path / ADDRESS_FILE).read_bytes()).strip()
    return address_of(settings.host, settings.port)


def address_of(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
