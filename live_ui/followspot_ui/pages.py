"""The page and its files. They are many and small, so they are served from memory."""

import re
from functools import cache
from hashlib import blake2b
from html import escape
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

_STATIC = Path(__file__).parent / "static"
_FLEET_PRELOAD = re.compile(r' *<link rel="modulepreload" href="static/fleet/.*\n')
_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}


class _File(NamedTuple):
    content: bytes
    media_type: str
    tag: str


def routes_under(prefix: str) -> list[BaseRoute]:
    """Every address in the page is relative to its `<base>`."""

    async def page(request: Request) -> Response:
        text = _files()["index.html"].content.decode()
        if "session_id" in request.path_params:
            text = _FLEET_PRELOAD.sub("", text)
        return HTMLResponse(text.replace('<base href="/"', f'<base href="{escape(prefix)}/"'))

    return [Route("/", page), Route("/sessions/{session_id:id}", page), Route("/static/{name:path}", _static)]


async def _static(request: Request) -> Response:
    file = _files().get(request.path_params["name"])
    if file is None:
        raise HTTPException(404, "there is no such file")
    if file.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": file.tag})
    return Response(file.content, headers={"ETag": file.tag}, media_type=file.media_type)


@cache
def _files() -> dict[str, _File]:
    contents = {path: path.read_bytes() for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES}
    return {
        path.relative_to(_STATIC).as_posix(): _File(
            content, _MEDIA_TYPES[path.suffix], f'"{blake2b(content, digest_size=8).hexdigest()}"'
        )
        for path, content in contents.items()
    }
