"""The HTTP client for a running server, and its failures in words that say what to do."""

import ssl
from collections.abc import Iterator
from typing import Any

import httpx
import msgspec

from followspot.errors import FollowspotError, Unavailable
from followspot.util.http_variables import naming_bad_variables
from followspot_cli.remote.address import Remote

_TRY_LATER = (408, 425, 429)
_LONGEST_RETRY_AFTER = 300
_RECONNECT_PAUSE = 0.5


class _Refusal(msgspec.Struct):
    error: str


def client_for(remote: Remote, timeout: float | httpx.Timeout) -> httpx.Client:
    with naming_bad_variables():
        return httpx.Client(timeout=timeout, **_options(remote))


def async_client_for(remote: Remote, timeout: float) -> httpx.AsyncClient:
    with naming_bad_variables():
        return httpx.AsyncClient(timeout=timeout, **_options(remote))


def _options(remote: Remote) -> dict[str, Any]:
    verify = tls_for(remote) or True
    return {"base_url": remote.url, "headers": remote.headers, "verify": verify, "trust_env": not remote.is_local}


def tls_for(remote: Remote) -> ssl.SSLContext | None:
    """The TLS context that requests and websockets share, so that they trust the same authorities."""
    return httpx.create_ssl_context() if remote.url.startswith("https:") else None


def unreachable(remote: Remote, error: Exception) -> Unavailable:
    why = next(filter(None, map(_in_plain_words, _causes(error))), str(error) or type(error).__name__)
    return Unavailable(f"cannot reach {remote.url}: {why}", _RECONNECT_PAUSE)


def refused(remote: Remote, answer: httpx.Response) -> FollowspotError:
    """The error for an unwanted answer. It is Unavailable if trying again may help."""
    try:
        reason = msgspec.json.decode(answer.content, type=_Refusal).error
    except (ValueError, msgspec.DecodeError):
        reason = ""
    status = answer.status_code
    said = f"{remote.url} answered {status}: {reason or answer.reason_phrase}"
    if answer.is_server_error or status in _TRY_LATER:
        return Unavailable(said, _retry_after(answer))
    if status == httpx.codes.UNAUTHORIZED:
        return FollowspotError(
            f"{remote.url} refused the token: set FOLLOWSPOT_TOKEN to what `followspot token` prints there, "
            "or give as --to the whole address that it printed"
        )
    if answer.has_redirect_location:
        return FollowspotError(f"{said}; it leads to {answer.headers['Location'].partition('?')[0]}")
    is_ours = reason and status != httpx.codes.NOT_FOUND
    return FollowspotError(said if is_ours else f"{said}; is that the address of followspot?")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _in_plain_words(error: BaseException) -> str | None:
    match error:
        case ConnectionRefusedError():
            return "nothing listens there; is followspot running?"
        case ssl.SSLCertVerificationError(verify_message=why):
            return f"its certificate is not trusted ({why}); SSL_CERT_FILE can name an authority of your own"
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            return "it does not speak TLS; try http://"
    return None


def _retry_after(answer: httpx.Response) -> float:
    stated = answer.headers.get("Retry-After", "")
    return min(float(stated), _LONGEST_RETRY_AFTER) or 0.1 if stated.isdecimal() else 1
