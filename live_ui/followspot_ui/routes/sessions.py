"""Routes that read, follow and delete one session."""

import asyncio
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from followspot.errors import Unavailable
from followspot.events import Dismissal
from followspot.fold.verdict.report import verdict_of
from followspot.fold.views.detail import detail_of
from followspot.rows import SessionRow
from followspot.store.live import Fields
from followspot.store.reader import Store
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.http.websocket import serve_viewer
from followspot_ui.services import Services, services

_DELETE_WAIT = 10


async def get_session(request: Request) -> Response:
    return json_response(await session_of(request))


async def list_actions(request: Request) -> Response:
    """Lists a session's actions. A page is a position in the feed, so it stays put while the session grows."""
    store, session, paging = services(request).store, await session_of(request), Paging.of(request)
    positions = await store.action_positions(session.id, paging.start, paging.limit + 1)
    following = str(positions.pop()) if len(positions) > paging.limit else None
    return json_response({"actions": await store.feed(session.id, positions), "next": following})


async def get_action(request: Request) -> Response:
    action = await services(request).store.action(request.path_params["session_id"], request.path_params["call_id"])
    if action is None:
        await session_of(request)
        raise HTTPException(404, "the session has no such action")
    return await asyncio.to_thread(lambda: json_response(detail_of(action)))


async def list_feed(request: Request) -> Response:
    session, paging = await session_of(request), Paging.of(request)
    positions = range(paging.start, min(paging.start + paging.limit + 1, session.counts.feed))
    return paging.response("feed", await services(request).store.feed(session.id, positions))


async def list_turns(request: Request) -> Response:
    session, paging = await session_of(request), Paging.of(request)
    return paging.response("turns", await services(request).store.turns(session.id, paging.start, paging.limit + 1))


async def list_files(request: Request) -> Response:
    session, paging = await session_of(request), Paging.of(request)
    return paging.response("files", await services(request).store.files(session.id, paging.start, paging.limit + 1))


async def delete_session(request: Request) -> Response:
    """Deletes a session and its subagents, and answers once they are gone."""
    own, session = services(request), await session_of(request)
    family = await _with_descendants(own.store, session.id)
    if session.parent_id:
        await _dismiss_failures(own, session.parent_id, family)
    await own.intake.forget(family[::-1])
    with suppress(TimeoutError, Unavailable):
        async with asyncio.timeout(_DELETE_WAIT):
            for session_id in family:
                with own.wakeups.watching(session_id) as changed:
                    while await _still_there(own.store, session_id, session):
                        await changed.wait()
                        changed.clear()
            return Response(status_code=204)
    return json_response({"deleting": family}, 202)


async def _dismiss_failures(own: Services, parent_id: str, family: list[str]) -> None:
    """Dismisses what subagents have left standing on their parent, which nobody could do once they are deleted."""

    async def dismissals() -> list[Dismissal]:
        standing = (await own.store.inspect(parent_id, verdict_of)).standing
        return [
            Dismissal(session_id=one.session_id, call_id=one.action_id) for one in standing if one.session_id in family
        ]

    with own.wakeups.watching(parent_id) as changed, suppress(TimeoutError):
        if events := await dismissals():
            await own.intake.submit(events)
            async with asyncio.timeout(_DELETE_WAIT):  # they reach the parent through the sessions in between
                while await dismissals():
                    await changed.wait()
                    changed.clear()


async def _still_there(store: Store, session_id: str, deleted: SessionRow) -> bool:
    """A live session comes back at once with its next event, but then it has started anew."""
    found = await store.session(session_id)
    return found is not None and (found.id != deleted.id or found.started == deleted.started)


async def _with_descendants(store: Store, session_id: str) -> list[str]:
    family = [session_id]
    for member in family:
        family += [child for child in await store.children(member) if child not in family]
    return family


async def session_of(request: Request) -> SessionRow:
    session = await services(request).store.session(request.path_params["session_id"])
    if session is None:
        raise HTTPException(404, "there is no such session")
    return session


_PAUSE = 0.008
_SESSION = "/api/v1/sessions/{session_id:id}"


async def follow_session(socket: WebSocket, held: Fields | None = None) -> None:
    own, session_id = services(socket), socket.path_params["session_id"]
    cursor = socket.query_params.get("after")

    async def next_frame() -> str | None:
        nonlocal cursor
        cursor, text = await own.store.live.frame_after(session_id, cursor, held)
        return text

    with own.wakeups.watching(session_id) as changed:
        await serve_viewer(socket, changed, next_frame, _PAUSE)


routes = [
    Route(_SESSION, get_session),
    Route(_SESSION, delete_session, methods=["DELETE"]),
    Route(_SESSION + "/actions", list_actions),
    Route(_SESSION + "/actions/{call_id:id}", get_action),
    Route(_SESSION + "/feed", list_feed),
    Route(_SESSION + "/turns", list_turns),
    Route(_SESSION + "/files", list_files),
    WebSocketRoute(_SESSION + "/live", follow_session),
]
