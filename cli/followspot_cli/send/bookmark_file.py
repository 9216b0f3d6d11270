"""The file in which `send --follow` saves how far it has read each recording."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from followspot.errors import FollowspotError, Unavailable


class BookmarkFile:
    """Bookmarks in one file. If it is lost or damaged, everything is sent again, which changes nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise FollowspotError(f"cannot keep bookmarks in {path.parent}: {error.strerror}") from None
        self._bookmarks: dict[str, bytes] = {}

    async def load(self) -> dict[str, bytes]:
        try:
            self._bookmarks = msgspec.msgpack.decode(self._path.read_bytes(), type=dict[str, bytes])
        except (OSError, ValueError, msgspec.DecodeError):
            self._bookmarks = {}
        return self._bookmarks

    async def save(self, changed: Mapping[str, bytes | None]) -> None:
        self._bookmarks = {key: value for key, value in {**self._bookmarks, **changed}.items() if value is not None}
        draft = self._path.with_suffix(".draft")
        try:
            draft.write_bytes(msgspec.msgpack.encode(self._bookmarks))
            draft.replace(self._path)
        except OSError as error:
            raise Unavailable(f"cannot write {self._path}: {error.strerror}") from error
