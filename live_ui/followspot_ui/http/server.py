"""Serves an application with uvicorn, inside a process that has other work and its own way to end."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import cast

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from followspot.errors import FollowspotError
from followspot_ui.http.protocol import HttpProtocol, Shortcut

_DRAIN_SECONDS = 5
_LARGEST_FRAME = 4096


def listen(host: str, port: int) -> socket.socket:
    """Opens the listening socket. Call it first, so that a busy port is found before anything is started."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            remedy = "if by followspot, open its page; else give another --port"
            raise FollowspotError(f"port {port} on {host} is already in use: {remedy}") from None
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise FollowspotError(f"cannot listen on host {host!r}, port {port}: {cause}") from None


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, shortcut: Shortcut | None = None) -> AsyncIterator[None]:
    """Serves while the block runs. On leaving, it takes no more connections and lets open requests finish."""
    server = _Server(
        uvicorn.Config(
            app,
            http=cast(type[HttpProtocol], partial(HttpProtocol, shortcut=shortcut)),
            ws=_WebSocket,
            ws_max_size=_LARGEST_FRAME,
            ws_per_message_deflate=False,  # it halves the fan-out, and frames are small
            lifespan="off",
            log_config=None,
            log_level="warning",  # at "info" it logs addresses, and they can hold a token
            access_log=False,
            server_header=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
    )
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class _WebSocket(WebSocketsSansIOProtocol):
    async def run_asgi(self) -> None:
        """Aborts the connection if unsent data remains: a stalled viewer would keep it open for ever."""
        await super().run_asgi()
        if self.transport.get_write_buffer_size():
            self.loop.call_later(_DRAIN_SECONDS, self.transport.abort)
