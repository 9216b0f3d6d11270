"""The page and its files, served from memory."""

import asyncio
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from html import escape
from pathlib import Path
from typing import NamedTuple, Self

from redis.exceptions import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from followspot_ui.auth.middleware import PAGES
from followspot_ui.http.responses import json_response
from followspot_ui.page.bundler import bundle_modules, bundle_styles
from followspot_ui.services import services

_STATIC = Path(__file__).parents[1] / "static"
_SNAPSHOT_WAIT = 1


class _File(NamedTuple):
    content: bytes
    media_type: str
    tag: str

    @classmethod
    def of(cls, text: str, media_type: str) -> Self:
        content = text.encode()
        return cls(content, media_type, f'"{blake2b(content, digest_size=8).hexdigest()}"')


def routes_under(prefix: str) -> list[BaseRoute]:
    """The page's routes. The prefix goes into its `<base>`, to which all its addresses are relative."""
    text = (_STATIC / "index.html").read_text("utf-8").replace('<base href="/"', f'<base href="{escape(prefix)}/"')

    async def page(_: Request) -> Response:
        return HTMLResponse(text)

    async def session(request: Request) -> Response:
        snapshot = escape(await _snapshot(request) or "")
        return HTMLResponse(text.replace('"snapshot" content=""', f'"snapshot" content="{snapshot}"'))

    pages = (Route(path, page) for path in PAGES)
    shared = Route("/static/{name:path}", _static), Route("/page/invocation", _invocation)
    return [*pages, Route("/sessions/{session_id:id}", session), *shared]


async def _invocation(request: Request) -> Response:
    return json_response(services(request).invocation)


async def _snapshot(request: Request) -> str | None:
    """The live feed's first frame, so that the page can paint before its websocket is open. It can do without."""
    reader = services(request).store.live
    with suppress(RedisError, TimeoutError):
        async with asyncio.timeout(_SNAPSHOT_WAIT):
            return (await reader.frame_after(request.path_params["session_id"], None)).text
    return None


async def _static(request: Request) -> Response:
    file = _files().get(request.path_params["name"])
    if file is None:
        raise HTTPException(404, "there is no such file")
    if file.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": file.tag})
    return Response(file.content, headers={"ETag": file.tag}, media_type=file.media_type)


@cache
def _files() -> dict[str, _File]:
    icons = (_STATIC / "icons").glob("*.svg")
    return {
        "main.js": _File.of(bundle_modules(_STATIC / "main.js"), "text/javascript"),
        "main.css": _File.of(bundle_styles(_STATIC / "main.css"), "text/css"),
        "sign-in.css": _File.of(bundle_styles(_STATIC / "sign-in.css"), "text/css"),
        **{f"icons/{icon.name}": _File.of(icon.read_text("utf-8"), "image/svg+xml") for icon in icons},
    }
