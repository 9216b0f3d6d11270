"""Routes that give a session's verdict, and dismiss a failure."""

import asyncio
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot.events import Dismissal
from followspot.fold.entries import Action
from followspot.fold.verdict.report import verdict_of
from followspot_ui.http.responses import json_response
from followspot_ui.routes.sessions import session_of
from followspot_ui.services import services

_DISMISS_WAIT = 10
_SESSION = "/api/v1/sessions/{session_id:id}"


async def get_verdict(request: Request, status: int = 200) -> Response:
    session = await session_of(request)
    return json_response(await services(request).store.inspect(session.id, verdict_of), status)


async def dismiss(request: Request) -> Response:
    """Answers with the verdict once the worker has taken the dismissal, or with 202 if that takes too long."""
    own, session, dismissed = services(request), await session_of(request), request.method == "POST"
    row = (await _action(request)).row
    if row is None or row.failure is None:
        raise HTTPException(409, "the action has no failed check or delivery")
    with own.wakeups.watching(session.id) as changed, suppress(TimeoutError):
        call_id = request.path_params["call_id"]
        await own.intake.submit([Dismissal(session_id=session.id, call_id=call_id, dismissed=dismissed)])
        async with asyncio.timeout(_DISMISS_WAIT):
            while (await _action(request)).dismissed != dismissed:
                await changed.wait()
                changed.clear()
        return await get_verdict(request)
    return await get_verdict(request, 202)


async def _action(request: Request) -> Action:
    action = await services(request).store.action(request.path_params["session_id"], request.path_params["call_id"])
    if action is None:
        raise HTTPException(404, "the session has no such action")
    return action


routes = [
    Route(_SESSION + "/verdict", get_verdict),
    Route(_SESSION + "/actions/{call_id:id}/dismiss", dismiss, methods=["POST", "DELETE"]),
]
