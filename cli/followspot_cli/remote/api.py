"""Reads a server's API, for the commands that show sessions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

import httpx
import msgspec

from followspot.addresses import session_path
from followspot.errors import FollowspotError
from followspot.rows import SessionRow, VerdictReport
from followspot.util.jsontext import JsonObject
from followspot_cli.remote.address import Remote
from followspot_cli.remote.filters import Filters
from followspot_cli.remote.http import client_for, refused, unreachable
from followspot_cli.session_ids import by_prefix

Shape = TypeVar("Shape")

_TIMEOUT = 10
_STREAM_TIMEOUT = httpx.Timeout(_TIMEOUT, read=300)
_PAGE_LENGTH = 1000
_NEWEST = 100


class _Sessions(msgspec.Struct):
    sessions: list[SessionRow]
    next: str | None = None


class Api:
    """A client of one server. Its errors are FollowspotError, or Unavailable if trying again may help."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self._http = client_for(remote, _TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def request(self, path: str, **query: str | int) -> httpx.Response:
        try:
            return self._http.get(f"{self.remote.url}/{path}", params=query)
        except httpx.HTTPError as error:
            raise unreachable(self.remote, error) from None

    def get(self, path: str, shape: type[Shape], **query: str | int) -> Shape:
        return self._decoded(self.request(f"api/v1/{path}", **query), shape)

    @contextmanager
    def stream(self, route: str, query: Filters, body: JsonObject | None = None) -> Iterator[httpx.Response]:
        """Opens the answer of a route that may take long. With a body, the request is a POST."""
        method, url = "POST" if body else "GET", f"/api/v1/{route}"
        try:
            with self._http.stream(method, url, params=query, json=body, timeout=_STREAM_TIMEOUT) as answer:
                if not answer.is_success:
                    answer.read()
                    raise refused(self.remote, answer)
                yield answer
        except httpx.HTTPError as error:
            raise unreachable(self.remote, error) from None
        except UnicodeEncodeError as error:
            raise FollowspotError(f"cannot send text that is not valid Unicode: {error.object!a}") from None
        except msgspec.DecodeError:
            problem = f"{self.remote.url} did not answer in JSON; is that the address of followspot?"
            raise FollowspotError(problem) from None

    def verdict(self, session_id: str) -> VerdictReport:
        return self.get(session_path(session_id, "verdict"), VerdictReport)

    def session(self, prefix: str | None) -> SessionRow | None:
        """The session whose id begins so. With no prefix, the most recently active one, or its top-level parent."""
        if not prefix:
            return _top_of_newest(self.get("sessions", _Sessions, limit=_NEWEST).sessions)
        exact = self.request(f"api/v1/{session_path(prefix)}")
        return self._decoded(exact, SessionRow) if exact.is_success else by_prefix(prefix, self._sessions(prefix))

    def named_session(self, prefix: str | None) -> SessionRow:
        """As `session`, but one must be there."""
        if (found := self.session(prefix)) is None:
            raise FollowspotError(f"no session's id begins with {prefix}" if prefix else "there is no session yet")
        return found

    def _sessions(self, prefix: str) -> Iterator[SessionRow]:
        """Yields the sessions whose ids begin so. A server of the first release ignores that, and gives all."""
        following: str | None = ""
        while following is not None:
            page = self.get("sessions", _Sessions, limit=_PAGE_LENGTH, page=following, prefix=prefix)
            yield from page.sessions
            following = page.next

    def _decoded(self, answer: httpx.Response, shape: type[Shape]) -> Shape:
        try:
            return msgspec.json.decode(answer.raise_for_status().content, type=shape)
        except (httpx.HTTPStatusError, msgspec.DecodeError):
            raise refused(self.remote, answer) from None


def lines_of(answer: httpx.Response) -> Iterator[bytes]:
    """Yields a stream's lines. httpx would also end one at characters that JSON leaves as they are, such as U+2028."""
    rest = b""
    for chunk in answer.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines


def _top_of_newest(newest_first: list[SessionRow]) -> SessionRow | None:
    others = {session.id: session for session in newest_first[1:]}
    found = next(iter(newest_first), None)
    while found and found.parent_id in others:
        found = others.pop(found.parent_id)
    return found
