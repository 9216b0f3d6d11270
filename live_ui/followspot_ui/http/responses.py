"""JSON answers, and the paging that all lists share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response

_USUAL_LIMIT = 100
_LARGEST_LIMIT = 1000


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, media_type="application/json")


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response({"error": message}, status, headers)


class Paging(NamedTuple):
    """The `page` and `limit` of a request for a list."""

    start: int
    limit: int

    @classmethod
    def of(cls, request: HTTPConnection) -> Self:
        limit = _whole_number(request, "limit", _USUAL_LIMIT, least=1)
        return cls(_whole_number(request, "page", 0, least=0), min(limit, _LARGEST_LIMIT))

    def response(self, name: str, rows: Sequence[Any], **more: Any) -> Response:
        """Returns a page of the list. Pass one row more than the limit, if there is one, to get a `next`."""
        return json_response({name: rows[: self.limit], "next": self.following(len(rows))} | more)

    def following(self, found: int) -> str | None:
        """Returns the next page, if more rows than the limit were found."""
        return str(self.start + self.limit) if found > self.limit else None


def _whole_number(request: HTTPConnection, name: str, default: int, least: int) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 16 and int(text) >= least):
        raise HTTPException(400, f"{name} must be a whole number, {least} or more")
    return int(text)
