"""Routes that take events, and agents' hook payloads."""

from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot import limits, metrics
from followspot.adapters import hooks
from followspot.errors import BadRecord
from followspot.events import Event
from followspot.log.intake import Intake
from followspot.sources.parsing.records import Rejected
from followspot.sources.posted import read_posted
from followspot_ui.http.request_bodies import take_body
from followspot_ui.http.responses import json_response
from followspot_ui.services import services

EVENTS_PATH = "/api/v1/events"

_PAST_A_LIMIT = (limits.EVENT_TOO_LARGE, limits.TOO_MANY_LINES, limits.TOO_MANY_VALUES)


async def post_events(request: Request) -> Response:
    intake = services(request).intake
    is_followed = request.scope["query_string"] and request.query_params.get("followed") == "true"
    submit = intake.submit_followed if is_followed else intake.submit
    return _receipt(*await take_body(request, read_posted, lambda posted: submit(posted[0])))


async def take_events(intake: Intake, body: bytes) -> Response:
    """As `post_events`, for a small body that is at hand."""
    events, rejected = read_posted(body)
    await intake.submit(events)
    return _receipt(events, rejected)


def _receipt(events: list[Event], rejected: list[Rejected]) -> Response:
    if rejected:
        metrics.EVENTS_REJECTED.inc(len(rejected))
    answer = {"accepted": len(events), "rejected": rejected}
    if events:
        return json_response(answer, 202)
    if not rejected:
        return json_response({"error": "the body is empty: send one event a line", **answer}, 400)
    status = 413 if rejected[0].reason in _PAST_A_LIMIT else 400
    return json_response(
        {"error": f"no line was usable; line {rejected[0].line}: {rejected[0].reason}", **answer}, status
    )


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


routes = [
    Route(EVENTS_PATH, post_events, methods=["POST"]),
    Route("/api/v1/hooks/{agent}", post_hook, methods=["POST"]),
]
