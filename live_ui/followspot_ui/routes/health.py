"""Health, metrics and status routes, for load balancers, Prometheus, `doctor` and the page."""

import asyncio
from contextlib import suppress

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis.exceptions import RedisError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot import __version__
from followspot.archive.status import ArchiveStatus, reported_trouble, status_of
from followspot.errors import Unavailable
from followspot.sources.status import SourcesStatus
from followspot.store.dead_letters import DeadLetter, newest_set_aside
from followspot.store.format import stamped
from followspot.store.redis.connection import explain
from followspot.store.retention import Keep, Swept, swept_so_far
from followspot_ui.auth.tokens import Role
from followspot_ui.http.responses import error_response, json_response
from followspot_ui.services import Services, services

_TIMEOUT = 2
_SET_ASIDE_SHOWN = 20


class Status(msgspec.Struct):
    """The reply of the status route. Fields that come from Redis are None or empty while it cannot be read."""

    version: str
    role: Role
    trouble: str | None
    sources: SourcesStatus | None
    keep: Keep
    sessions: int | None = None
    swept: Swept | None = None
    set_aside: list[DeadLetter] = []
    log: str | None = None
    backlog: int | None = None
    redis_bytes: int | None = None
    archive: ArchiveStatus | None = None


async def healthz(_: Request) -> Response:
    return json_response({"alive": True})


async def readyz(request: Request) -> Response:
    """Says whether events can be taken. It needs no token, so only the status route names the cause."""
    if await _trouble(services(request)):
        return error_response(503, "events cannot be taken just now; followspot doctor says why", {"Retry-After": "1"})
    return json_response({"ready": True})


async def prometheus_metrics(request: Request) -> Response:
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(_TIMEOUT):
            await services(request).intake.backlog()
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


async def status(request: Request) -> Response:
    own = services(request)
    found = Status(__version__, request.scope["role"], await _trouble(own), own.sources(), own.keep)
    connection = own.store.connection
    found.archive = await status_of(own.archive) if own.archive else None
    with suppress(RedisError, Unavailable, TimeoutError):
        async with asyncio.timeout(_TIMEOUT):
            found.sessions = await own.store.session_count()
            found.swept = await swept_so_far(connection)
            found.set_aside = await newest_set_aside(connection, _SET_ASIDE_SHOWN)
            found.log = await stamped(connection, "log")
            found.backlog = (await own.intake.backlog()).records
            found.redis_bytes = (await connection.redis.info("memory")).get("used_memory")
            if found.archive and not found.archive.trouble:
                found.archive.trouble = await reported_trouble(connection)
    return json_response(found)


async def _trouble(own: Services) -> str | None:
    try:
        async with asyncio.timeout(_TIMEOUT):
            await own.store.connection.check_writable()
            await own.intake.backlog()
            await own.intake.check_room()
    except (RedisError, Unavailable) as error:
        return explain(error)
    except TimeoutError:
        return f"Redis or the log did not answer within {_TIMEOUT} seconds"
    return own.trouble()


routes = [
    Route("/healthz", healthz),
    Route("/readyz", readyz),
    Route("/metrics", prometheus_metrics),
    Route("/api/v1/status", status),
]
