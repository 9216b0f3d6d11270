"""The route that searches the text of sessions."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import msgspec
from redis.exceptions import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from followspot.fleet.search import Hit, Search
from followspot.store.redis.connection import explain
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.routes.filters import LONGEST_PHRASE, is_on, query_of, remarks
from followspot_ui.services import services

_AS_IT_COMES = {"Content-Encoding": "identity", "X-Accel-Buffering": "no"}  # gzip and nginx would hold hits back


async def search(request: Request) -> Response:
    own, paging, query, phrase = services(request), Paging.of(request), query_of(request), request.query_params.get("q")
    if not phrase or phrase.isspace() or len(phrase) > LONGEST_PHRASE:
        raise HTTPException(400, f"q must be the text to find, of at most {LONGEST_PHRASE} characters")
    selection = await own.fleet.select(query.without_phrase())
    masker = own.masker if is_on(request, "masked") else None
    searching = Search(own.store.connection, selection, phrase, is_on(request, "reads"), masker)

    async def hits_then_ending() -> AsyncIterator[Hit | dict[str, Any]]:
        seen = 0
        async with aclosing(searching.hits(paging.start, paging.limit + 1)) as hits:
            async for hit in hits:
                if (seen := seen + 1) <= paging.limit:
                    yield hit
        yield {"next": paging.following(seen)} | remarks(request, searching.trouble, "reads", "masked", "stream")

    if is_on(request, "stream"):
        return StreamingResponse(_lines(hits_then_ending()), 200, _AS_IT_COMES, "application/x-ndjson")
    *hits, ending = [one async for one in hits_then_ending()]
    assert isinstance(ending, dict)
    return json_response({"hits": hits} | ending)


async def _lines(objects: AsyncIterator[Any]) -> AsyncIterator[bytes]:
    try:
        async for one in objects:
            yield msgspec.json.encode(one) + b"\n"
    except RedisError as error:  # the status has been sent
        yield msgspec.json.encode({"error": explain(error)}) + b"\n"


routes: list[BaseRoute] = [Route("/api/v1/search", search)]
