"""Takes OpenTelemetry traces over HTTP, and answers in the request's encoding, as OTLP prescribes."""

import asyncio
from importlib import import_module
from typing import Protocol

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot import metrics
from followspot.adapters.otlp.spans import Span
from followspot.adapters.otlp.traces import Traces
from followspot.errors import BadRecord, Unavailable
from followspot_ui.http.request_bodies import take_body
from followspot_ui.services import services

_ENCODINGS = {
    "application/x-protobuf": "followspot.adapters.otlp.as_protobuf",
    "application/json": "followspot.adapters.otlp.as_json",
}
_TRACES = Traces()


class _Encoding(Protocol):
    def decode(self, body: bytes) -> list[Span]: ...
    def success(self, rejected: int, reason: str) -> bytes: ...
    def failure(self, message: str) -> bytes: ...


async def post_traces(request: Request) -> Response:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in _ENCODINGS:
        raise HTTPException(415, f"the Content-Type of traces is {' or '.join(_ENCODINGS)}")
    encoding: _Encoding = await asyncio.to_thread(import_module, _ENCODINGS[media_type])
    try:
        export = await take_body(
            request,
            lambda body: _TRACES.read(encoding.decode(body)),
            lambda export: services(request).intake.submit(export.events),
        )
    except BadRecord as error:
        return Response(encoding.failure(str(error)), 400, media_type=media_type)
    except HTTPException as error:
        return Response(encoding.failure(error.detail), error.status_code, media_type=media_type)
    except Unavailable as error:
        metrics.REQUESTS_DEFERRED.inc()
        return Response(encoding.failure(str(error)), 503, {"Retry-After": f"{error.retry_after:.0f}"}, media_type)
    metrics.EVENTS_REJECTED.inc(export.rejected)
    return Response(encoding.success(export.rejected, export.reason), media_type=media_type)


async def post_other_signal(_: Request) -> Response:
    """Refuses logs and metrics, which an exporter sends too if it is given only the server's address."""
    raise HTTPException(404, "followspot takes only traces: set OTEL_LOGS_EXPORTER and OTEL_METRICS_EXPORTER to none")


routes = [
    Route("/v1/traces", post_traces, methods=["POST"]),
    Route("/v1/{signal}", post_other_signal, methods=["POST"], include_in_schema=False),
]
