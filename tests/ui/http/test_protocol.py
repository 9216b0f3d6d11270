import asyncio
from contextlib import asynccontextmanager, closing

import pytest
from starlette.requests import Request
from starlette.responses import Response

from followspot_ui.http.protocol import HttpProtocol, Post
from followspot_ui.http.server import listen, serving


def post(body, *headers, version="1.1"):
    head = "\r\n".join([f"POST /p HTTP/{version}", "Host: localhost", *headers, f"Content-Length: {len(body)}"])
    return f"{head}\r\n\r\n{body}".encode()


class Echo:
    """An application and a shortcut that each say who answered. The shortcut waits until it may."""

    def __init__(self):
        self.was_asked, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()

    async def __call__(self, scope, receive, send):
        await Response(b"app " + await Request(scope, receive).body())(scope, receive, send)

    def shortcut(self, request):
        return None if request.body == b"declined" else self._answer(request.body)

    async def _answer(self, body):
        self.was_asked.set()
        await self.may_answer.wait()
        return Response(b"shortcut " + body)

    @asynccontextmanager
    async def connected(self):
        with listen("127.0.0.1", 0) as listener:
            async with serving(self, listener, self.shortcut):
                self.reader, self.writer = await asyncio.open_connection(*listener.getsockname())
                yield

    def answer_after(self, monkeypatch, method):
        """Lets the shortcut answer once the protocol's method has next run."""
        original = getattr(HttpProtocol, method)

        def then_answer(*arguments):
            original(*arguments)
            self.may_answer.set()

        monkeypatch.setattr(HttpProtocol, method, then_answer)

    async def next_answer(self):
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        length = int(head.partition("content-length: ")[2].split()[0])
        return (await self.reader.readexactly(length)).decode()

    async def answer_to(self, request):
        self.writer.write(request)
        return await self.next_answer()


@pytest.fixture
async def echo():
    async with (echo := Echo()).connected():
        with closing(echo.writer):
            yield echo


async def test_one_connection_takes_both_ways_in_turn(echo):
    answers = [await echo.answer_to(post(body)) for body in ("a", "declined", "b", "c")]
    assert answers == ["shortcut a", "app declined", "shortcut b", "shortcut c"]


async def test_requests_that_come_while_the_shortcut_answers_wait_their_turn(echo, monkeypatch):
    echo.may_answer.clear()
    echo.writer.write(post("a"))
    await echo.was_asked.wait()
    echo.answer_after(monkeypatch, "data_received")
    echo.writer.write(post("declined") + post("b"))
    assert [await echo.next_answer() for _ in range(3)] == ["shortcut a", "app declined", "app b"]
    assert await echo.answer_to(post("c")) == "shortcut c"


async def test_a_body_that_looks_like_a_request_is_a_body(echo):
    inner = post("inner")
    echo.writer.write(post(inner.decode(), "Expect: 100-continue").removesuffix(inner))
    assert b" 100 " in await echo.reader.readuntil(b"\r\n\r\n")
    assert await echo.answer_to(inner) == f"app {inner.decode()}"


async def test_a_server_that_stops_answers_first(monkeypatch):
    echo = Echo()
    echo.may_answer.clear()
    async with echo.connected():
        echo.writer.write(post("a"))
        await echo.was_asked.wait()
        echo.answer_after(monkeypatch, "shutdown")
    with closing(echo.writer):
        assert (await echo.reader.read()).endswith(b"connection: close\r\n\r\nshortcut a")


@pytest.mark.parametrize(
    "data",
    [
        post("body")[:-1],
        post("one") + post("two"),
        post("one") + b"P",
        post("body", "Connection: close"),
        post("body", "Connection: close", "connection: keep-alive"),
        post("body", version="1.0"),
        post("body", "Expect: 100-continue"),
        post("", "Connection: upgrade", "Upgrade: websocket"),
        post("body", "Content-Length: 2"),
        post("0\r\n\r\n", "Transfer-Encoding: chunked"),
        b"POST /p HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nAuthorization: late\r\n\r\n",
        b"GET /p HTTP/1.1\r\n\r\n",
        b"POST \0",
    ],
)
def test_all_but_one_whole_plain_post_is_left_to_uvicorn(data):
    assert Post.whole_in(data) is None


def test_a_plain_post_is_parsed():
    found = Post.whole_in(post("body", "X-Name: value", "Connection: Keep-Alive"))
    assert (found.url, found.headers["x-name"], found.body) == (b"/p", "value", b"body")
