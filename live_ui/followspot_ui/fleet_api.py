"""All sessions at once: their list, their totals, their red actions, and the same live."""

import asyncio
from contextlib import suppress

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from followspot.fleet import red_actions
from followspot.fleet.filters import Query
from followspot.fleet.live import TICK, FleetFeed, Window
from followspot_ui.fleet_query import query_of, span_of
from followspot_ui.responses import Paging, json_response
from followspot_ui.services import services
from followspot_ui.viewers import serve_viewer

_PAUSE = 0.02


async def list_sessions(request: Request) -> Response:
    own, paging, query = services(request), Paging.of(request), query_of(request)
    if query == Query():  # Redis keeps this order, so the rest need not be loaded
        return paging.response("sessions", await own.store.sessions(paging.start, paging.limit + 1))
    selection = await own.fleet.select(query)
    rows = await selection.rows(selection.order(exact=True).ids[paging.start : paging.start + paging.limit + 1])
    return paging.response("sessions", [*map(msgspec.Raw, rows.values())])


async def list_red_actions(request: Request) -> Response:
    own, paging, query = services(request), Paging.of(request), query_of(request)
    sessions = (await own.fleet.select(Query())).roster.entries
    found, following = await red_actions.read(own.store.connection, sessions, query, *paging)
    return json_response(
        {
            "actions": [msgspec.to_builtins(row) | {"session_id": session.id} for session, row in found],
            "sessions": [*{session.id: msgspec.Raw(session.json) for session, _ in found}.values()],
            "next": None if following is None else str(following),
        }
    )


async def summary(request: Request) -> Response:
    fleet, span = services(request).fleet, span_of(request)
    selection = await fleet.select(query_of(request))
    chart = await fleet.chart(span)
    return json_response({"totals": selection.totals(), "chart": chart, "facets": selection.roster.facets()})


async def follow_fleet(socket: WebSocket) -> None:
    window, after = Window(*Paging.of(socket)), socket.query_params.get("after", "")
    feed = FleetFeed(services(socket).fleet, query_of(socket), span_of(socket), window, after)
    due = asyncio.Event()

    def hear(text: str) -> None:
        with suppress(msgspec.DecodeError, RecursionError):
            feed.window = msgspec.json.decode(text, type=Window)
            due.set()

    async def tick() -> None:
        while True:
            await asyncio.sleep(TICK)
            due.set()

    ticking = asyncio.create_task(tick())
    try:
        await serve_viewer(socket, due, feed.next_frame, _PAUSE, hear)
    finally:
        ticking.cancel()


routes: list[BaseRoute] = [
    Route("/api/v1/sessions", list_sessions),
    Route("/api/v1/red-actions", list_red_actions),
    Route("/api/v1/fleet", summary),
    WebSocketRoute("/api/v1/live", follow_fleet),
]
