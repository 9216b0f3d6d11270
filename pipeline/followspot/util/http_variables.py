"""Clear errors for the proxy and certificate variables that httpx reads when a client is made."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from followspot.errors import FollowspotError


@contextmanager
def naming_bad_variables() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FollowspotError(f"SSL_CERT_FILE cannot be used: {error.strerror}") from None
    except (ImportError, ValueError, httpx.InvalidURL):  # their messages may quote a proxy's password
        raise FollowspotError(
            "the proxy cannot be used: check ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and NO_PROXY "
            "(SOCKS needs the package socksio)"
        ) from None
