"""uvicorn's HTTP protocol, with a shortcut for small POSTs.

A sender may post each event by itself. ASGI and Starlette then cost more than the event does, so a POST that
arrives in one read is first offered to the shortcut. Whatever that declines takes the usual way.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import httptools
from starlette.responses import Response
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from followspot_ui.http.headers import safety_headers

_FOR_UVICORN = frozenset({"expect", "transfer-encoding", "upgrade"})
_KEEP_ALIVE = ("", "keep-alive")


class Post:
    """A POST, as httptools parses it."""

    def __init__(self) -> None:
        self.url, self.body = b"", b""
        self.headers: dict[str, str] = {}
        self._begun = self._header_lines = self._completed = 0

    @classmethod
    def whole_in(cls, data: bytes) -> "Post | None":
        """Returns the POST if the data is exactly one, repeats no header, and asks nothing special."""
        if not data.startswith(b"POST "):
            return None
        parser = httptools.HttpRequestParser(post := cls())
        try:
            parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            return None
        is_whole = post._begun == post._completed == 1
        stays_open = parser.get_http_version() == "1.1" and post.headers.get("connection", "").lower() in _KEEP_ALIVE
        is_plain = post._header_lines == len(post.headers) and _FOR_UVICORN.isdisjoint(post.headers)
        return post if is_whole and stays_open and is_plain else None

    def on_message_begin(self) -> None:
        self._begun += 1

    def on_url(self, url: bytes) -> None:
        self.url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._header_lines += 1
        self.headers[name.lower().decode("latin-1")] = value.decode("latin-1")

    def on_body(self, body: bytes) -> None:
        self.body += body

    def on_message_complete(self) -> None:
        self._completed += 1


Shortcut = Callable[[Post], Awaitable[Response] | None]
"""Gives the answer to a POST, which must not raise, or None to decline it."""


class HttpProtocol(HttpToolsProtocol):
    """One connection."""

    def __init__(self, *arguments: Any, shortcut: Shortcut | None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._shortcut = shortcut
        self._is_in_a_request = self._is_answering = self._is_closing = False
        self._pipelined = b""
        """What came while the shortcut was answering. Answers must go out in order."""

    def data_received(self, data: bytes) -> None:
        if self._is_answering:
            self._pipelined += data
            self.flow.pause_reading()
        elif self._shortcut and self._is_idle() and (post := Post.whole_in(data)) and (answer := self._shortcut(post)):
            self._unset_keepalive_if_required()
            self._is_answering = True
            self.tasks.add(task := self.loop.create_task(self._send(answer)))
            task.add_done_callback(self.tasks.discard)
        else:
            super().data_received(data)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_a_request = True

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_in_a_request = False

    def shutdown(self) -> None:
        self._is_closing = True
        if not self._is_answering:
            super().shutdown()

    def _is_idle(self) -> bool:
        is_answered = self.cycle is None or self.cycle.response_complete
        return is_answered and not (self._is_in_a_request or self.flow.write_paused)

    async def _send(self, answer: Awaitable[Response]) -> None:
        response = await answer
        self._is_answering = False
        if self.transport.is_closing():
            return
        headers = [*self.server_state.default_headers, *safety_headers(response.raw_headers)]
        if self._is_closing:
            headers.append((b"connection", b"close"))
        lines = [b"%b: %b\r\n" % header for header in headers]
        self.transport.write(b"".join([STATUS_LINE[response.status_code], *lines, b"\r\n", response.body]))
        if self._is_closing:
            self.transport.close()
            return
        self.on_response_complete()
        if self._pipelined:
            pipelined, self._pipelined = self._pipelined, b""
            self.data_received(pipelined)
