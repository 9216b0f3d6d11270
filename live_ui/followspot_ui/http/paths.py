"""Ids in paths. They may hold any character, so routes match the path while it is still percent-encoded."""

from urllib.parse import quote, unquote

from starlette.convertors import Convertor, register_url_convertor
from starlette.types import ASGIApp, Receive, Scope, Send


class _Id(Convertor[str]):
    regex = "[^/]+"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


def register_id_convertor() -> None:
    register_url_convertor("id", _Id())


class RawPaths:
    """Middleware that routes by the encoded path, less the path prefix if no proxy has taken it off."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["raw_path"].decode(errors="replace")
        if path == self._prefix or path.startswith(self._prefix + "/"):
            path = path.removeprefix(self._prefix) or "/"
        await self._app({**scope, "path": path}, receive, send)
