"""One HTTP POST, and what its answer means for the notice."""

import asyncio
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib import import_module

import httpx

from followspot import __version__
from followspot.alerts.senders.base import Attempt, Undelivered
from followspot.util.http_variables import naming_bad_variables

_TIMEOUT = 10
_LONGEST_RETRY_AFTER = 3600
# These object to the notice itself. Any other answer, a 404 or a 401 too, may be over once the receiver is mended.
_FOR_GOOD = (400, 413, 415, 422)
_WRITING = ("send_request_headers.started", "send_request_body.started")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NEEDED_BY_A_REQUEST = ("anyio._backends._asyncio", "anyio._core._sockets", "anyio.streams.tls")
"""httpx would import these during the first request, and so delay the first alert."""


def is_usable(address: str) -> bool:
    try:
        url = httpx.URL(address)
        return bool(url.host) and " " not in address and 0 < (url.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        return False


class Poster:
    """Posts JSON to one address. It follows no redirect, and reads no answer's body."""

    def __init__(self, address: str) -> None:
        self._url = httpx.URL(address)
        with naming_bad_variables():
            self._client = httpx.AsyncClient(
                headers={"Content-Type": "application/json", "User-Agent": f"followspot/{__version__}"},
                timeout=None,
                transport=httpx.AsyncHTTPTransport() if self._url.host in _LOOPBACK else None,  # so, with no proxy
            )
        for module in _NEEDED_BY_A_REQUEST:
            with suppress(ImportError):
                import_module(module)

    async def post(self, body: bytes, headers: dict[str, str], attempt: Attempt) -> None:
        async def trace(step: str, _: object) -> None:
            if step.endswith(_WRITING):
                attempt.last_check()

        try:
            async with (
                asyncio.timeout(_TIMEOUT),
                self._client.stream(
                    "POST", self._url, content=body, headers=headers, extensions={"trace": trace}
                ) as answer,
            ):
                status, retry_after = answer.status_code, answer.headers.get("Retry-After", "")
        except TimeoutError:
            raise Undelivered(f"no answer in {_TIMEOUT} s") from None
        except httpx.HTTPError as error:
            raise Undelivered(_without_the_address(error)) from None
        if not 200 <= status < 300:
            raise refusal_of(status, retry_after)

    async def aclose(self) -> None:
        await self._client.aclose()


def refusal_of(status: int, retry_after: str) -> Undelivered:
    """What an answer other than 2xx means, given its Retry-After header."""
    return Undelivered(
        f"it answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip(),
        for_good=status in _FOR_GOOD,
        suspect=status >= 500 and status != httpx.codes.SERVICE_UNAVAILABLE and not retry_after,
        is_rate_limit=status == httpx.codes.TOO_MANY_REQUESTS or bool(retry_after),
        retry_after=_seconds_until(retry_after),
    )


def _without_the_address(error: httpx.HTTPError) -> str:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLError):
            return f"TLS failed ({cause.reason})"
        cause = cause.__cause__ or cause.__context__
    return "cannot connect" if isinstance(error, httpx.ConnectError) else f"the request failed ({type(error).__name__})"


def _seconds_until(retry_after: str) -> float:
    """Parses Retry-After, which holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        wait = (
            int(retry_after) if retry_after.isdigit() else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
        return min(max(wait, 0), _LONGEST_RETRY_AFTER)
    return 0
