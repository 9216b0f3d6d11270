"""Security and caching headers, which every response gets."""

from collections.abc import Sequence

from starlette.types import ASGIApp, Message, Receive, Scope, Send

Header = tuple[bytes, bytes]

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_FOR_DOCUMENTS = [(b"content-security-policy", _POLICY.encode()), (b"referrer-policy", b"same-origin"), _NO_SNIFFING]
_FOR_JSON = [(b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"), _NO_SNIFFING]
_JSON = (b"content-type", b"application/json")


def safety_headers(own: Sequence[Header], path: str = "") -> list[Header]:
    """A response's own headers, and those that it must have."""
    # The page's files are checked on each use. What agents did is never kept on a viewer's disk.
    caching = b"no-cache" if path.startswith("/static/") else b"no-store"
    return [*own, *(_FOR_JSON if _JSON in own else _FOR_DOCUMENTS), (b"cache-control", caching)]


class SafetyHeaders:
    """Middleware that adds the headers, so that a browser never runs or keeps what an agent wrote."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = safety_headers(message.get("headers", ()), scope["path"])
            await send(message)

        await self._app(scope, receive, with_headers)
