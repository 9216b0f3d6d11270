"""Fetches sessions and search hits from a server, across pages."""

from collections.abc import Iterator

import msgspec

from followspot.errors import FollowspotError
from followspot.util.jsontext import JsonObject
from followspot_cli.remote.api import Api, lines_of
from followspot_cli.remote.filters import Filters

_PAGE = 1000


def sessions(api: Api, filters: Filters, limit: int) -> Iterator[JsonObject]:
    """Yields the sessions, and at the end raises FollowspotError if the server left any out."""
    page = None
    while limit > 0:
        with api.stream("sessions", filters | {"limit": min(limit, _PAGE), "page": page}) as answer:
            reply = msgspec.json.decode(answer.read())
        yield from reply["sessions"]
        if (page := _next_page(reply)) is None:
            return
        limit -= len(reply["sessions"])


def hits(api: Api, filters: Filters, limit: int) -> Iterator[JsonObject]:
    """Yields the hits as the server finds them, and raises as `sessions` does."""
    page = None
    while limit > 0:
        ending: JsonObject = {"error": "the answer was cut off"}
        with api.stream("search", filters | {"limit": min(limit, _PAGE), "page": page, "stream": True}) as answer:
            for line in lines_of(answer):
                if "session_id" in (found := msgspec.json.decode(line)):
                    yield found
                    limit -= 1
                else:
                    ending = found
        if (page := _next_page(ending)) is None:
            return


def check_complete(reply: JsonObject) -> None:
    """Raises FollowspotError if the reply admits that it left something out."""
    if ignored := reply.get("ignored"):
        raise FollowspotError(f"the server does not know the filter {ignored[0]}; upgrade it")
    if trouble := reply.get("error") or reply.get("incomplete"):
        raise FollowspotError(f"this list is not complete: {trouble}")


def _next_page(reply: JsonObject) -> str | None:
    check_complete(reply)
    page: str | None = reply["next"]
    return page
