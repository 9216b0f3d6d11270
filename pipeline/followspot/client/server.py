"""Finds the server, and posts to it. The standard library will do, and leaves no connection for a fork to share."""

import encodings.idna  # noqa: F401 (or the sender imports it, and a fork just then leaves its lock held for ever)
import json
import os
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple, Self
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, Request, build_opener, getproxies_environment

import platformdirs

from followspot.errors import Unavailable
from followspot.util.text import decoded

_TIMEOUT = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_BAD_EVENTS = (400, 413)


class Unreachable(Unavailable):
    """The server is not there or refuses us, as opposed to being only busy."""


class Server(NamedTuple):
    """The address, token and data folder that were given. Those that are empty are looked up at each post."""

    url: str
    token: str
    data_dir: str

    @classmethod
    def named(cls, url: str | None, token: str | None) -> Self:
        variable = os.environ.get
        token = token or variable("FOLLOWSPOT_INGEST_TOKEN") or variable("FOLLOWSPOT_TOKEN")
        return cls(str(url or variable("FOLLOWSPOT_TO", "")), str(token or ""), variable("FOLLOWSPOT_DATA_DIR", ""))

    def post(self, lines: bytes) -> list[str]:
        """Posts events, and returns the reasons for any rejected. Raises Unavailable if they can be offered again."""
        try:
            request, is_local = self._request(lines)
            # Not `getproxies`, which on macOS asks the system's settings, and so crashes a forked process.
            proxies = ProxyHandler({} if is_local else getproxies_environment())
            with build_opener(proxies).open(request, timeout=_TIMEOUT) as answer:
                return [str(rejected["reason"]) for rejected in json.load(answer)["rejected"]]
        except HTTPError as refusal:
            with refusal:
                said = f"the server answered {refusal.code}: {_reason_in(refusal)}"
            if refusal.code in _BAD_EVENTS:
                return [said]
            if refusal.code < 500 and refusal.code != 429:
                raise Unreachable(said) from None
            wait = refusal.headers.get("Retry-After", "")
            raise Unavailable(said, float(wait) if wait.isdecimal() else 0) from None
        except OSError as error:
            raise Unreachable(f"the server cannot be reached: {error}", 0) from None
        except (HTTPException, ValueError, LookupError, TypeError):  # their words may hold the token
            raise Unreachable("the address or the token is not that of a followspot server", 0) from None

    def _request(self, lines: bytes) -> tuple[Request, bool]:
        """Builds the request. The data folder is read each time, and its token never leaves this machine."""
        address = self.url.strip() or self._stored("address")
        parts = urlsplit(address if "://" in address else f"http://{address}")
        is_local = not self.url or parts.hostname in _LOOPBACK
        token = parse_qs(parts.query).get("token", [self.token])[0].strip()
        request = Request(f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/api/v1/events", lines)
        request.add_header("Content-Type", "application/x-ndjson")
        if token or is_local:
            request.add_unredirected_header("Authorization", f"Bearer {token or self._stored('ingest-token')}")
        return request, is_local

    def _stored(self, name: str) -> str:
        folder = Path(self.data_dir).expanduser() if self.data_dir else platformdirs.user_data_path("followspot")
        try:
            return decoded((folder / name).read_bytes()).strip()
        except OSError:
            raise Unreachable("it has not run on this machine; set FOLLOWSPOT_TO and FOLLOWSPOT_TOKEN", 0) from None


def _reason_in(refusal: HTTPError) -> str:
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        return str(json.load(refusal)["error"])
    return str(refusal.reason)
