"""The route that exports a session, as events or as a document."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from urllib.parse import quote

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from followspot.rows import FeedRow, FileRow, SessionRow
from followspot.store.reader import Store
from followspot_ui.documents.formats import FORMATS
from followspot_ui.documents.whole import WholeSession
from followspot_ui.family import descendants
from followspot_ui.routes.sessions import session_of
from followspot_ui.services import services

_EVENTS = "events"
_EVENTS_PER_CHUNK = 200
_TITLE_LENGTH = 48
_ID_LENGTH = 8


async def export_session(request: Request) -> Response:
    store, masker, session = services(request).store, services(request).masker, await session_of(request)
    title = masker.for_rows.text(session.title or session.prompt or "session")
    stem = f"{title[:_TITLE_LENGTH]} {session.id[:_ID_LENGTH]}"
    name = request.query_params.get("format") or _EVENTS
    if name == _EVENTS:
        return StreamingResponse(_lines(store, session.id), 200, _attachment(stem, "jsonl"), "application/x-ndjson")
    if (form := FORMATS.get(name)) is None:
        raise HTTPException(400, f"format must be one of {', '.join([*FORMATS, _EVENTS])}")
    text = await asyncio.to_thread(form.write, [await _family(store, session)], masker)
    return Response(text, 200, _attachment(stem, form.extension), form.media_type)


def _lines(store: Store, session_id: str) -> Iterator[bytes]:
    events, encoder = store.export(session_id), msgspec.json.Encoder()
    while some := list(islice(events, _EVENTS_PER_CHUNK)):
        yield encoder.encode_lines(some)


async def _family(store: Store, session: SessionRow) -> WholeSession:
    eldest, *subagents = [await _whole(store, member.session) for member in await descendants(store, session)]
    return replace(eldest, subagents=subagents)


async def _whole(store: Store, row: SessionRow) -> WholeSession:
    feed = [msgspec.json.decode(one, type=FeedRow) for one in await store.feed(row.id, range(row.counts.feed))]
    files = [msgspec.json.decode(one, type=FileRow) for one in await store.files(row.id, 0, row.counts.files)]
    return await store.inspect(row.id, partial(WholeSession.of, row, feed, files))


def _attachment(stem: str, extension: str) -> dict[str, str]:
    """Names the file by the words of the stem, as in `fix-the-cart-3f2a9c1e.md`. The plain name is for curl."""
    name, plain = ("-".join(re.findall(r"\w+", stem.lower(), flags)) or "session" for flags in (re.UNICODE, re.ASCII))
    names = f"filename=\"{plain}.{extension}\"; filename*=UTF-8''{quote(name)}.{extension}"
    return {"Content-Disposition": f"attachment; {names}"}


routes = [Route("/api/v1/sessions/{session_id:id}/export", export_session)]
