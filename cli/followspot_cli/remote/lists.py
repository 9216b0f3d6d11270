"""Fetches sessions and search hits from a server, across pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import msgspec

from followspot.errors import FollowspotError
from followspot_cli.remote.address import Remote
from followspot_cli.remote.filters import Filters
from followspot_cli.remote.http import client_for, refused, unreachable

Json = dict[str, Any]

_PAGE = 1000
_TIMEOUT = httpx.Timeout(10, read=300)


def sessions(remote: Remote, filters: Filters, limit: int) -> Iterator[Json]:
    """Yields the sessions, and at the end raises FollowspotError if the server left any out."""
    page = None
    while limit > 0:
        with asking(remote, "sessions", filters | {"limit": min(limit, _PAGE), "page": page}) as answer:
            reply = msgspec.json.decode(answer.read())
        yield from reply["sessions"]
        if (page := _next_page(reply)) is None:
            return
        limit -= len(reply["sessions"])


def hits(remote: Remote, filters: Filters, limit: int) -> Iterator[Json]:
    """Yields the hits as the server finds them, and raises as `sessions` does."""
    page = None
    while limit > 0:
        ending: Json = {"error": "the answer was cut off"}
        with asking(remote, "search", filters | {"limit": min(limit, _PAGE), "page": page, "stream": True}) as answer:
            for line in lines_of(answer):
                if "session_id" in (found := msgspec.json.decode(line)):
                    yield found
                    limit -= 1
                else:
                    ending = found
        if (page := _next_page(ending)) is None:
            return


def lines_of(answer: httpx.Response) -> Iterator[bytes]:
    """httpx would also end a line at characters that JSON leaves as they are, such as U+2028."""
    rest = b""
    for chunk in answer.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines


def check_complete(reply: Json) -> None:
    if ignored := reply.get("ignored"):
        raise FollowspotError(f"the server does not know the filter {ignored[0]}; upgrade it")
    if trouble := reply.get("error") or reply.get("incomplete"):
        raise FollowspotError(f"this list is not complete: {trouble}")


def _next_page(reply: Json) -> str | None:
    check_complete(reply)
    page: str | None = reply["next"]
    return page


@contextmanager
def asking(remote: Remote, route: str, parameters: Filters, body: Json | None = None) -> Iterator[httpx.Response]:
    """Opens a route's answer as a stream. With a body, the request is a POST."""
    try:
        with (
            client_for(remote, _TIMEOUT) as client,
            client.stream("POST" if body else "GET", f"/api/v1/{route}", params=parameters, json=body) as answer,
        ):
            if not answer.is_success:
                answer.read()
                raise refused(remote, answer)
            yield answer
    except httpx.HTTPError as error:
        raise unreachable(remote, error) from None
    except msgspec.DecodeError:
        raise FollowspotError(f"{remote.url} did not answer in JSON; is that the address of followspot?") from None
