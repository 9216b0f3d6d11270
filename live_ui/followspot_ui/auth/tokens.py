"""The three tokens, and what each may do."""

import hmac
import os
import secrets
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

from followspot.errors import FollowspotError
from followspot.util.text import decoded

Role = Literal["main", "ingest", "view"]
ROLES: tuple[Role, ...] = get_args(Role)

_READ_AGAIN_AFTER = 0.5


class Tokens:
    """The tokens by role. One that the settings do not give is made once, and kept in the data folder."""

    def __init__(self, folder: Path, given: Mapping[Role, str | None]) -> None:
        self._folder = folder
        self._given = {role: token for role, token in given.items() if token}
        if len(set(self._given.values())) < len(self._given):
            raise FollowspotError("the main, ingest and view tokens must differ")
        for role, token in self._given.items():
            if not (token.isascii() and token.isprintable() and token == token.strip()):
                raise FollowspotError(f"the {role} token must be printable ASCII, with no space at either end")
        self._known: dict[Role, str] = {}
        self._read_at = -_READ_AGAIN_AFTER

    def is_given(self, role: Role) -> bool:
        return role in self._given

    def of(self, role: Role) -> str:
        if token := self._given.get(role) or self.stored(role):
            return token
        self._write(role, replace=False)
        return self.stored(role) or self.replace(role)

    def stored(self, role: Role) -> str | None:
        try:
            return decoded(self._file(role).read_bytes()).strip() or None
        except OSError:
            return None

    def replace(self, role: Role) -> str:
        if self.is_given(role):
            raise FollowspotError(f"the {role} token comes from the settings, so it must be changed there")
        return self._write(role, replace=True)

    def role_of(self, token: str) -> Role | None:
        return self._match(token, self._current())

    def role_of_cookie(self, cookie: str) -> Role | None:
        return self._match(cookie, {role: cookie_for(token) for role, token in self._current().items()})

    def _current(self) -> dict[Role, str]:
        """The tokens by role. The files are read again often, so that a replaced token stops working at once."""
        if time.monotonic() >= self._read_at + _READ_AGAIN_AFTER:
            self._known = {role: token for role in ROLES if (token := self._given.get(role) or self.stored(role))}
            self._read_at = time.monotonic()
        return self._known

    @staticmethod
    def _match(offered: str, expected: Mapping[Role, str]) -> Role | None:
        matches = [role for role, secret in expected.items() if hmac.compare_digest(offered.encode(), secret.encode())]
        return matches[0] if matches else None

    def _file(self, role: Role) -> Path:
        return self._folder / ("token" if role == "main" else f"{role}-token")

    def _write(self, role: Role, replace: bool) -> str:
        """Writes a token's file, whole and 0600. Of two processes that make one at once, both use the first's."""
        token = secrets.token_hex(24)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=self._folder)
        try:
            with os.fdopen(descriptor, "w") as file:
                file.write(token + "\n")
            (os.replace if replace else os.link)(name, self._file(role))
        except OSError:
            if replace:
                raise
        finally:
            Path(name).unlink(missing_ok=True)
        return token


def cookie_for(token: str) -> str:
    """The cookie for a token. Browsers send a cookie to every port of a host, so it is not the token itself."""
    return hmac.new(token.encode(), b"followspot cookie", "sha256").hexdigest()
