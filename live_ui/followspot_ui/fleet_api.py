"""The list of sessions."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from followspot_ui.responses import Paging
from followspot_ui.services import services


async def list_sessions(request: Request) -> Response:
    paging = Paging.of(request)
    return paging.response("sessions", await services(request).store.sessions(paging.start, paging.limit + 1))


routes: list[BaseRoute] = [Route("/api/v1/sessions", list_sessions)]
