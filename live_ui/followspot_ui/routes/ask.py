"""Routes that put a question to a model, and list earlier ones. See docs/ask.md."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from followspot.ask.answers import LimitReached, Line
from followspot.ask.citations import without_quotations
from followspot.ask.log import QuestionLog
from followspot.util.text import decoded
from followspot_ui.http.request_bodies import take_body
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.render.markdown import markdown
from followspot_ui.routes.filters import query_of, remarks
from followspot_ui.services import services

if TYPE_CHECKING:
    import httpx

_OFF = "Ask is off: start the server with --model-url and --model, which name an OpenAI-compatible server"
_NOT_FILTERS = ("sort", "fold", "page", "limit", "token")


class Question(Struct, forbid_unknown_fields=True):
    question: Annotated[str, Meta(min_length=1, max_length=4000)]


async def ask(request: Request) -> Response:
    """Answers a question about the sessions that the filters choose, or about `session` and its subagents."""
    if not _may_ask(request):
        raise HTTPException(403, "asking spends money, so the view token may not unless ask.viewers is set")
    if (asker := services(request).asker) is None:
        raise HTTPException(409, _OFF)
    query_of(request)
    if unknown := remarks(request, None).get("ignored"):  # to ignore it would send more sessions than were meant
        raise HTTPException(400, f"there is no filter {unknown[0][:100]!r}")
    query = request.query_params
    scope = {name: query.getlist(name) for name in query if query[name] and name not in _NOT_FILTERS}
    if session_id := query.get("session"):
        if await services(request).store.session(session_id) is None:
            raise HTTPException(404, "there is no such session")
        scope = {"parent": [session_id]}
    try:
        question = await take_body(request, _question_in, lambda _: asker.admit())
    except LimitReached as limit:
        raise HTTPException(429, str(limit)) from None
    lines = asker.ask(question, scope, session_id or None, _own_api(request))
    return StreamingResponse(_encoded(lines), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


async def list_questions(request: Request) -> Response:
    paging, log = Paging.of(request), QuestionLog(services(request).store.connection)
    return paging.response("questions", await log.page(paging.start, paging.limit + 1))


async def get_setup(request: Request) -> Response:
    """For the page: where a question goes, what the model is told, and what is left to spend."""
    if (asker := services(request).asker) is None:
        return json_response(None)
    model = {"model": asker.model.name, "host": asker.model.host, "instructions": asker.instructions}
    allowance = {"may_ask": _may_ask(request), "limits": asker.limits, "spend": await asker.log.spend()}
    return json_response(model | allowance)


async def get_prose(request: Request) -> Response:
    """For the page: a logged answer's Markdown."""
    answer = await QuestionLog(services(request).store.connection).find(request.path_params["id"])
    if answer is None:
        raise HTTPException(404, "the log has no such question")
    return json_response({"prose": await asyncio.to_thread(markdown, without_quotations(answer.text))})


def _may_ask(request: Request) -> bool:
    asker = services(request).asker
    return request.scope["role"] == "main" or (asker is not None and asker.limits.viewers)


def _question_in(body: bytes) -> str:
    try:
        return msgspec.json.decode(decoded(body), type=Question).question
    except msgspec.DecodeError as error:
        raise HTTPException(400, f'the body must be {{"question": "…"}}: {error}') from None


def _own_api(request: Request) -> "httpx.AsyncClient":
    """A client that calls this application in process, as the person who asks. It opens no socket."""
    import httpx

    headers = {name: request.headers[name] for name in ("host", "authorization", "cookie") if name in request.headers}
    transport = httpx.ASGITransport(request.app, raise_app_exceptions=False)
    return httpx.AsyncClient(transport=transport, base_url="http://followspot", headers=headers, trust_env=False)


async def _encoded(lines: AsyncIterator[Line]) -> AsyncIterator[bytes]:
    async for line in lines:
        yield msgspec.json.encode(line) + b"\n"


routes: list[BaseRoute] = [
    Route("/api/v1/ask", ask, methods=["POST"]),
    Route("/api/v1/questions", list_questions),
    Route("/page/ask", get_setup),
    Route("/page/questions/{id}", get_prose),
]
