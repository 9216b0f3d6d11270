"""Allowed hosts and origins."""

import ipaddress
import socket
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from followspot.errors import FollowspotError

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Site:
    """The hosts, origins and path prefix under which the gateway is reached."""

    def __init__(self, public_url: str | None = None, hosts: Iterable[str] = (), origins: Iterable[str] = ()) -> None:
        try:
            public = urlsplit(public_url or "")
        except ValueError as error:
            raise FollowspotError(f"--public-url is not an address: {error}") from None
        if public.query or public.fragment:
            raise FollowspotError("--public-url must end with its path: links are made by adding to it")
        self.prefix = public.path.rstrip("/")
        self.uses_tls = (public_url or "").lower().startswith("https:")
        self.other_origins = [_origin_of(origin, "--allow-origin") for origin in origins]
        self._origins = {*self.other_origins, *([_origin_of(public_url, "--public-url")] if public_url else [])}
        machine = socket.gethostname().lower()
        self._names = {"localhost", machine, f"{machine}.local", *(_name_in(host) for host in hosts)}
        if public_url:
            self._names.add(_name_in(public.netloc))

    def has_host(self, host: str) -> bool:
        """Whether a Host header is ours. DNS rebinding needs a name, so a plain address is always safe."""
        name = _name_in(host)
        return name in self._names or "*" in self._names or name.endswith(".localhost") or _is_address(name)

    def allows_origin(self, origin: str, host: str) -> bool:
        origin = origin.lower()
        return origin in self._origins or origin.partition("://")[2] == host.lower()


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


@lru_cache(maxsize=16)
def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _name_in(host: str) -> str:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().removesuffix(".")


def _origin_of(url: str, setting: str) -> str:
    scheme, _, rest = url.lower().partition("://")
    host = rest.partition("/")[0]
    if scheme not in _DEFAULT_PORTS or not host:
        raise FollowspotError(f"{setting} must begin with http:// or https:// and a host, not {url!r}")
    return f"{scheme}://{host.removesuffix(_DEFAULT_PORTS[scheme])}"
