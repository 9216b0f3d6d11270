"""Takes events."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot import limits, metrics
from followspot.sources.posted import read_posted
from followspot_ui.request_bodies import take_body
from followspot_ui.responses import json_response
from followspot_ui.services import services


async def post_events(request: Request) -> Response:
    intake = services(request).intake
    events, rejected = await take_body(request, read_posted, lambda posted: intake.submit(posted[0]))
    if rejected:
        metrics.EVENTS_REJECTED.inc(len(rejected))
    answer = {"accepted": len(events), "rejected": rejected}
    if events:
        return json_response(answer, 202)
    if not rejected:
        return json_response({"error": "the body is empty: send one event a line", **answer}, 400)
    status = 413 if rejected[0].reason in (limits.EVENT_TOO_LARGE, limits.TOO_MANY_LINES) else 400
    return json_response(
        {"error": f"no line was usable; line {rejected[0].line}: {rejected[0].reason}", **answer}, status
    )


routes = [Route("/api/v1/events", post_events, methods=["POST"])]
