"""Drives one viewer's websocket. Nothing queues for a viewer: when it is ready, it gets all that it missed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from redis.exceptions import RedisError
from starlette.websockets import WebSocket, WebSocketDisconnect

from followspot import metrics

_PING_AFTER = 15
_STALLED_AFTER = 10
_LISTENING_PAUSE = 0.01  # a viewer that floods is slowed down by its own connection
_TRY_AGAIN_LATER = 1013
_PING = '{"type":"ping"}'

NextFrame = Callable[[], Awaitable[str | None]]
"""The frame that brings the viewer up to date, or None if it is."""


async def serve_viewer(
    socket: WebSocket,
    changed: asyncio.Event,
    next_frame: NextFrame,
    pause: float,
    hear: Callable[[str], None] | None = None,
) -> None:
    """Sends frames until the viewer leaves. `pause` is the least time between frames, in which changes coalesce."""
    await socket.accept()
    with metrics.VIEWERS.track_inprogress():
        sending = asyncio.create_task(_send_frames(socket, changed, next_frame, pause))
        listening = asyncio.create_task(_until_closed(socket, hear))
        try:
            done, _ = await asyncio.wait((sending, listening), return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            listening.cancel()
        with suppress(WebSocketDisconnect):
            for task in done:
                task.result()


async def _send_frames(socket: WebSocket, changed: asyncio.Event, next_frame: NextFrame, pause: float) -> None:
    clock = asyncio.get_running_loop().time
    ping_at = clock() + _PING_AFTER
    while True:
        changed.clear()
        try:
            frame = await next_frame() or (_PING if clock() >= ping_at else None)
        except RedisError:
            return await socket.close(_TRY_AGAIN_LATER, "Redis cannot be read just now")
        if frame is not None:
            try:
                async with asyncio.timeout(_STALLED_AFTER):
                    await socket.send_text(frame)
            except TimeoutError:
                return metrics.VIEWERS_DROPPED.inc()
            ping_at = clock() + _PING_AFTER
            await asyncio.sleep(pause)
        # Waking up for the ping also makes up for a wake-up that was lost.
        with suppress(TimeoutError):
            async with asyncio.timeout_at(ping_at):
                await changed.wait()


async def _until_closed(socket: WebSocket, hear: Callable[[str], None] | None) -> None:
    while (message := await socket.receive())["type"] != "websocket.disconnect":
        if hear and (text := message.get("text")):
            hear(text)
        await asyncio.sleep(_LISTENING_PAUSE)
