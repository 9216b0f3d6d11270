"""Lists alerts and destinations; acknowledges and mutes."""

from typing import cast, get_args

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from followspot.alerts.store import AlertStore
from followspot.rows import AlertRow, AlertState
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.services import services


async def list_alerts(request: Request) -> Response:
    paging, state = Paging.of(request), request.query_params.get("state") or None
    if state not in (None, *get_args(AlertState)):
        raise HTTPException(400, "state must be firing or resolved")
    session_id = request.query_params.get("session") or None
    alerts = await _store(request).page(paging.start, paging.limit + 1, cast("AlertState | None", state), session_id)
    return paging.response("alerts", alerts)


async def acknowledge(request: Request) -> Response:
    await _store(request).acknowledge(await _alert(request), request.method == "POST")
    return json_response(await _alert(request))


async def mute(request: Request) -> Response:
    await _store(request).mute(await _alert(request), request.method == "POST")
    return json_response(await _alert(request))


async def list_destinations(request: Request) -> Response:
    return json_response({"destinations": await _store(request).destinations()})


def _store(request: Request) -> AlertStore:
    return services(request).fleet.alert_store


async def _alert(request: Request) -> AlertRow:
    alert = await _store(request).get(request.path_params["alert_id"])
    if alert is None:
        raise HTTPException(404, "there is no such alert")
    return alert


routes: list[BaseRoute] = [
    Route("/api/v1/alerts", list_alerts),
    Route("/api/v1/alerts/{alert_id}/acknowledge", acknowledge, methods=["POST", "DELETE"]),
    Route("/api/v1/alerts/{alert_id}/mute", mute, methods=["POST", "DELETE"]),
    Route("/api/v1/destinations", list_destinations),
]
