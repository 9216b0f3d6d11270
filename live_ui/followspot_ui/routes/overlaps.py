"""The route that tells the page which files two working sessions have both changed. It is not public API."""

import heapq
from collections import defaultdict

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from followspot.fold.files.paths import identity, relative
from followspot.rows import FileRow, SessionRow
from followspot.store.filters import Query
from followspot_ui.http.responses import json_response
from followspot_ui.services import Services, services

_AT_WORK = ("running", "waiting")
_NEWEST_SESSIONS = 100
_FILES_OF_EACH = 500
_MOST_OVERLAPS = 50


class Overlap(msgspec.Struct):
    """A file, and the working sessions that changed it."""

    path: str
    sessions: list[SessionRow]


async def get_overlaps(request: Request) -> Response:
    """Lists the overlaps, or with `session` only those of that session."""
    own, wanted = services(request), request.query_params.get("session")
    store, working = own.store, await _working(own, wanted)
    by_file: defaultdict[tuple[str | None, str], list[tuple[str, SessionRow]]] = defaultdict(list)
    for session in working if len(working) > 1 else ():
        for stored in await store.files(session.id, 0, _FILES_OF_EACH):
            file = msgspec.json.decode(stored, type=FileRow)
            is_absolute = relative(file.path, None) is None
            if file.state != "read" and is_absolute:
                by_file[session.labels.get("host"), identity(file.path)].append((file.path, session))
    overlaps = (Overlap(found[0][0], _rivals([session for _, session in found])) for found in by_file.values())
    shown = [one for one in overlaps if len(one.sessions) > 1 and wanted in (None, *(row.id for row in one.sessions))]
    return json_response({"overlaps": shown[:_MOST_OVERLAPS]})


async def _working(own: Services, wanted: str | None) -> list[SessionRow]:
    """The most recently active sessions that are at work. The page of a session at rest need not load the fleet."""
    if wanted and not ((row := await own.store.session(wanted)) and row.state in _AT_WORK):
        return []
    at_work = (session for session in (await own.fleet.select(Query())).live() if session.state in _AT_WORK)
    newest = heapq.nlargest(_NEWEST_SESSIONS, at_work, key=lambda session: session.active)
    return [msgspec.json.decode(session.json, type=SessionRow) for session in newest]


def _rivals(sessions: list[SessionRow]) -> list[SessionRow]:
    """The sessions that get in each other's way. A parent that hands a file to its subagent does not."""
    parents = {session.parent_id for session in sessions}
    return [session for session in sessions if session.id not in parents]


routes = [Route("/page/overlaps", get_overlaps)]
