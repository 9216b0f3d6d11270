"""All sessions at once: their list, their totals, their red actions, and the same live."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar, get_args

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from followspot.fleet.entries import Redness
from followspot.fleet.filters import Query, Scope, Sort, StateFilter
from followspot.fleet.index import red_actions
from followspot.fleet.index.time_series import SPANS
from followspot.fleet.query.live import TICK, FleetFeed, Window
from followspot.fleet.terms import plain
from followspot.rows import RunState
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.http.websocket import serve_viewer
from followspot_ui.services import services

Choice = TypeVar("Choice", bound=str)

_LONGEST_PHRASE = 500


def query_of(request: HTTPConnection) -> Query:
    phrase = plain(request.query_params.get("q", ""))
    if len(phrase) > _LONGEST_PHRASE:
        raise HTTPException(400, f"q may be at most {_LONGEST_PHRASE} characters")
    if any("=" not in label for label in _values(request, "label")):
        raise HTTPException(400, "label must be NAME=VALUE")
    scope = Scope(
        agents=frozenset(_values(request, "agent")),
        projects=frozenset(_values(request, "project")),
        labels=frozenset(_values(request, "label")),
        parent=request.query_params.get("parent", ""),
        phrase=phrase,
    )
    standing = StateFilter(
        states=frozenset(_choices(request, "state", get_args(RunState))),
        redness=frozenset(_choices(request, "red", get_args(Redness))),
        needs_a_person=_is_on(request, "attention"),
    )
    return Query(scope, standing, _choice(request, "sort", get_args(Sort)), _is_on(request, "fold"))


def span_of(request: HTTPConnection) -> str:
    return _choice(request, "span", [*SPANS])


def _values(request: HTTPConnection, name: str) -> list[str]:
    return [value for value in request.query_params.getlist(name) if value]


def _choices(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> list[Choice]:
    """The parameter may be repeated, or hold several with commas between."""
    given = [word for value in _values(request, name) for word in value.split(",")]
    if not set(given) <= set(allowed):
        raise HTTPException(400, f"{name} must be one of: {', '.join(allowed)}")
    return [choice for choice in allowed if choice in given]


def _choice(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> Choice:
    """The first is the default."""
    return next(iter(_choices(request, name, allowed)), allowed[0])


def _is_on(request: HTTPConnection, name: str) -> bool:
    return _choice(request, name, ("false", "true")) == "true"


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
    sessions = (await own.fleet.select(Query())).cache.entries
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
    return json_response({"totals": selection.totals(), "chart": chart, "facets": selection.cache.facets()})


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
