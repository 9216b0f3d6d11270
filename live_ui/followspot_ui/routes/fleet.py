"""All sessions at once: their list, their totals, their red actions, and the same live."""

import asyncio
from contextlib import suppress

import msgspec
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from followspot.fleet.index.time_series import SPANS
from followspot.fleet.query import red_actions
from followspot.fleet.query.live import TICK, FleetFeed, Window
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.http.websocket import serve_viewer
from followspot_ui.routes.filters import choice_of, query_of, remarks
from followspot_ui.services import services

_PAUSE = 0.02


async def list_sessions(request: Request) -> Response:
    paging, selection = Paging.of(request), await services(request).fleet.select(query_of(request))
    part = await selection.part(selection.order(exact=True), paging.start, paging.limit + 1)
    rows = [*map(msgspec.Raw, part.rows.values())]
    return paging.response("sessions", rows, **remarks(request, selection.archived.trouble))


async def list_red_actions(request: Request) -> Response:
    own, paging, query = services(request), Paging.of(request), query_of(request)
    selection = await own.fleet.select(query.without_phrase())
    found = await red_actions.read(own.store.connection, selection, query.scope.phrase, paging.start, paging.limit + 1)
    actions = [msgspec.to_builtins(one.row) | {"session_id": one.session.id} for one in found]
    sessions = [*{one.session.id: msgspec.Raw(one.session.json) for one in found[: paging.limit]}.values()]
    return paging.response("actions", actions, sessions=sessions, **remarks(request, selection.archived.trouble))


async def summary(request: Request) -> Response:
    fleet, span = services(request).fleet, _span_of(request)
    selection = await fleet.select(query_of(request))
    found = {"totals": selection.totals(), "chart": await fleet.chart(span), "facets": await fleet.facets(selection)}
    return json_response(found | remarks(request, selection.archived.trouble, "span"))


async def follow_fleet(socket: WebSocket) -> None:
    window, after = Window(*Paging.of(socket)), socket.query_params.get("after", "")
    ignored = remarks(socket, None, "span", "after")
    feed = FleetFeed(services(socket).fleet, query_of(socket), _span_of(socket), window, after, ignored)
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


def _span_of(request: HTTPConnection) -> str:
    return choice_of(request, "span", [*SPANS])


routes: list[BaseRoute] = [
    Route("/api/v1/sessions", list_sessions),
    Route("/api/v1/red-actions", list_red_actions),
    Route("/api/v1/fleet", summary),
    WebSocketRoute("/api/v1/live", follow_fleet),
]
