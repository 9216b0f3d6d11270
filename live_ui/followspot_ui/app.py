"""The gateway as an ASGI application."""

import logging
from collections.abc import Awaitable, Sequence

from redis.exceptions import RedisError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from followspot import metrics
from followspot.errors import Unavailable
from followspot.store.redis.connection import explain
from followspot_ui.auth.middleware import AuthMiddleware, is_from_a_sender
from followspot_ui.auth.origins import Site
from followspot_ui.auth.tokens import Tokens
from followspot_ui.http.headers import SafetyHeaders
from followspot_ui.http.paths import RawPaths
from followspot_ui.http.protocol import Post, Shortcut
from followspot_ui.http.request_bodies import BodyReader, is_small_and_plain
from followspot_ui.http.responses import error_response
from followspot_ui.page import files
from followspot_ui.routes import (
    alerts,
    ask,
    export,
    fleet,
    gate,
    health,
    ingest,
    otlp,
    overlaps,
    page_data,
    search,
    sessions,
    usage,
    verdict,
)
from followspot_ui.services import Services

logger = logging.getLogger(__name__)


def gateway_routes(prefix: str = "") -> list[BaseRoute]:
    return [
        *ingest.routes,
        *otlp.routes,
        *sessions.routes,
        *verdict.routes,
        *export.routes,
        *fleet.routes,
        *search.routes,
        *usage.routes,
        *ask.routes,
        *gate.routes,
        *alerts.routes,
        *page_data.routes,
        *overlaps.routes,
        *health.routes,
        *files.routes_under(prefix),
    ]


def create_app(routes: Sequence[BaseRoute], services: Services, tokens: Tokens, site: Site) -> Starlette:
    other_sites = Middleware(CORSMiddleware, site.other_origins, ["GET", "POST", "DELETE"], ["*"])
    app = Starlette(
        routes=routes,
        middleware=[
            Middleware(RawPaths, site.prefix),
            Middleware(SafetyHeaders),
            *([other_sites] if site.other_origins else []),
            Middleware(AuthMiddleware, tokens, site),
            Middleware(_gzip_for_readers),
        ],
        exception_handlers=dict.fromkeys(
            (HTTPException, Unavailable, RedisError, ClientDisconnect, Exception), _answer
        ),
    )
    app.router.redirect_slashes = False
    app.state.services, app.state.bodies = services, BodyReader()
    return app


def create_shortcut(services: Services, tokens: Tokens, site: Site) -> Shortcut:
    """Answers a small POST of events as the application would. All that it might refuse is left to the application."""
    path = ingest.EVENTS_PATH
    urls = {(prefix + path).encode() for prefix in ("", site.prefix)}

    async def answer(body: bytes) -> Response:
        try:
            return await ingest.take_events(services.intake, body)
        except Exception as error:
            if not isinstance(error, Unavailable | RedisError):
                logger.exception("cannot take a request's events, which is a bug to report")
            return _error_response(error)

    def shortcut(post: Post) -> Awaitable[Response] | None:
        suits = post.url in urls and is_small_and_plain(post) and is_from_a_sender(path, post.headers, tokens, site)
        return answer(post.body) if suits else None

    return shortcut


def _gzip_for_readers(app: ASGIApp) -> ASGIApp:
    """Compresses replies to GET only. Senders get a few bytes back, and the middleware would only slow them."""
    zipping = GZipMiddleware(app, minimum_size=1024, compresslevel=1)
    return lambda scope, receive, send: (zipping if scope.get("method") == "GET" else app)(scope, receive, send)


async def _answer(_: HTTPConnection, error: Exception) -> Response:
    return _error_response(error)


def _error_response(error: Exception) -> Response:
    match error:
        case HTTPException():
            return error_response(error.status_code, error.detail, error.headers)
        case Unavailable() | RedisError():
            metrics.REQUESTS_DEFERRED.inc()
            seconds = error.retry_after if isinstance(error, Unavailable) else 1
            return error_response(503, explain(error), {"Retry-After": f"{seconds:.0f}"})
        case ClientDisconnect():
            return error_response(400, "the request was cut off")
    return error_response(500, "followspot failed; its log has the cause")
