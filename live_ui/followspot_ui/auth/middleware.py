"""Authentication for every request. It refuses by default, so a new route cannot be left open."""

from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from followspot_ui.auth.origins import Site
from followspot_ui.auth.sign_in import STYLES_PATH, kept_query, sign_in_page
from followspot_ui.auth.tokens import Role, Tokens, cookie_for
from followspot_ui.http.responses import error_response

PAGES = ("/", "/ask", "/usage")
"""The pages' paths, besides those of sessions."""
OPEN_PATHS = ("/healthz", "/readyz")

_INGEST_PATHS = ("/api/v1/events", "/api/v1/hooks/", "/api/v1/gate", "/v1/")
_COOKIE_LIFE = 30 * 24 * 60 * 60
_POLICY_VIOLATION = 1008


class AuthMiddleware:
    """Checks a request's host, origin and token before it reaches a route."""

    def __init__(self, app: ASGIApp, tokens: Tokens, site: Site) -> None:
        self._app, self._tokens, self._site = app, tokens, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] in (*OPEN_PATHS, STYLES_PATH):
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        role = self._credential(request)
        scope["role"] = role()
        if (
            answer := self._foreign(request)
            or self._sign_in(request, scope["role"])
            or _refusal(request, scope["role"])
        ):
            return await answer(scope, receive, send)
        return await self._app(scope, receive, _while_valid(role, send) if scope["type"] == "websocket" else send)

    def _credential(self, request: HTTPConnection) -> Callable[[], Role | None]:
        if (token := _bearer_token(request.headers)) is not None:
            return partial(self._tokens.role_of, token)
        return partial(self._tokens.role_of_cookie, request.cookies.get(_cookie_name(request), ""))

    def _foreign(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._site.has_host(host):
            return error_response(403, f"the host {host[:100]!r} is not this server's; --allow-host can add it")
        if origin is not None and not self._site.allows_origin(origin, host):
            return error_response(403, f"the origin {origin[:100]!r} is another site's; --allow-origin can add it")
        return None

    def _sign_in(self, request: HTTPConnection, role: Role | None) -> Response | None:
        """A page's `?token=` becomes a cookie, and leaves the address bar. With neither, the page asks for one."""
        if not _is_page(request):
            return None
        if (token := request.query_params.get("token", "").strip()) == "":
            return None if role else sign_in_page(request, self._site.prefix)
        if (given := self._tokens.role_of(token)) not in ("main", "view"):
            return sign_in_page(request, self._site.prefix, given or "wrong")
        query = urlencode(kept_query(request))
        answer = RedirectResponse(self._site.prefix + request.scope["path"] + (query and f"?{query}"), 303)
        answer.set_cookie(
            _cookie_name(request),
            cookie_for(token),
            max_age=_COOKIE_LIFE,
            path=self._site.prefix or "/",
            secure=self._site.uses_tls or request.scope["scheme"] == "https",
            httponly=True,
            samesite="lax",  # with "strict", the link in a notice would open a locked page
        )
        return answer


def role_needed(method: str, path: str) -> Role:
    """The role that a request needs, besides the main token's, which may do anything."""
    if method in ("GET", "HEAD") or (method, path) == ("POST", "/api/v1/ask"):  # that route has a check of its own
        return "view"
    return "ingest" if method == "POST" and path.startswith(_INGEST_PATHS) else "main"


def is_from_a_sender(path: str, headers: Mapping[str, str], tokens: Tokens, site: Site) -> bool:
    """Whether the middleware is sure to let a POST through: it is no browser's, and its token may send it."""
    token = _bearer_token(headers)
    is_ours = "origin" not in headers and site.has_host(headers.get("host", ""))
    return is_ours and token is not None and _may(tokens.role_of(token), "POST", path)


def _may(role: Role | None, method: str, path: str) -> bool:
    return role in ("main", role_needed(method, path))


def _bearer_token(headers: Mapping[str, str]) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _refusal(request: HTTPConnection, role: Role | None) -> Response | None:
    if role is None:
        return error_response(
            401, "a valid token is needed: Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"}
        )
    if not _may(role, request.scope.get("method", "GET"), request.scope["path"]):
        return error_response(403, f"this token may only {role}")
    return None


def _while_valid(role: Callable[[], Role | None], send: Send) -> Send:
    """Wraps `send` so that a websocket closes once its token is replaced."""

    async def checked(message: Message) -> None:
        if message["type"] == "websocket.send" and role() is None:
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION, "reason": "the token was replaced"})
            raise WebSocketDisconnect(_POLICY_VIOLATION)
        await send(message)

    return checked


def _is_page(request: HTTPConnection) -> bool:
    path: str = request.scope["path"]
    return request.scope.get("method") == "GET" and (path in PAGES or path.startswith("/sessions/"))


def _cookie_name(request: HTTPConnection) -> str:
    """The cookie's name. It has the port, or two servers on one machine would sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"followspot-{port}" if port.isascii() and port.isdigit() else "followspot"
