"""The page and its files."""

from html import escape
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

_STATIC = Path(__file__).parent / "static"


def routes_under(prefix: str) -> list[BaseRoute]:
    """Every address in the page is relative to its `<base>`."""

    def page(_: Request) -> Response:
        text = (_STATIC / "index.html").read_text("utf-8")
        return HTMLResponse(text.replace('<base href="/"', f'<base href="{escape(prefix)}/"'))

    return [
        Route("/", page),
        Route("/sessions/{session_id:id}", page),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
