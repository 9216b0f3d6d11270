"""Takes agents' hook payloads."""

from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot import hooks, metrics
from followspot.errors import BadRecord
from followspot_ui.request_bodies import take_body
from followspot_ui.responses import json_response
from followspot_ui.services import services


async def post_hook(request: Request) -> Response:
    agent = request.path_params["agent"]
    if agent not in hooks.AGENTS:
        raise HTTPException(404, f"hooks are known of {', '.join(hooks.AGENTS)}, and of no other agent")
    try:
        await take_body(request, partial(hooks.read_hook, agent), services(request).intake.submit)
    except BadRecord as error:
        metrics.EVENTS_REJECTED.inc()
        raise HTTPException(400, str(error)) from None
    return json_response({}, 202)  # an agent reads the answer to an HTTP hook as instructions, so it says nothing


routes = [Route("/api/v1/hooks/{agent}", post_hook, methods=["POST"])]
