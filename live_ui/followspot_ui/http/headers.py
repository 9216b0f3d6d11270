"""Security and caching headers, which every response gets."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_FOR_DOCUMENTS = [(b"content-security-policy", _POLICY.encode()), (b"referrer-policy", b"same-origin"), _NO_SNIFFING]
_FOR_JSON = [(b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"), _NO_SNIFFING]
_JSON = (b"content-type", b"application/json")


class SafetyHeaders:
    """Middleware that adds the headers, so that a browser never runs or keeps what an agent wrote."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The page's files are checked on each use. What agents did is never kept on a viewer's disk.
        caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message.get("headers", ())
                message["headers"] = [
                    *own,
                    *(_FOR_JSON if _JSON in own else _FOR_DOCUMENTS),
                    (b"cache-control", caching),
                ]
            await send(message)

        await self._app(scope, receive, with_headers)
