"""One session, live."""

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from followspot_ui.services import services
from followspot_ui.viewers import serve_viewer

_PAUSE = 0.008


async def follow_session(socket: WebSocket) -> None:
    own, session_id = services(socket), socket.path_params["session_id"]
    cursor = socket.query_params.get("after")

    async def next_frame() -> str | None:
        nonlocal cursor
        cursor, text = await own.store.live.frame_after(session_id, cursor)
        return text

    with own.wakeups.watching(session_id) as changed:
        await serve_viewer(socket, changed, next_frame, _PAUSE)


routes = [WebSocketRoute("/api/v1/sessions/{session_id:id}/live", follow_session)]
