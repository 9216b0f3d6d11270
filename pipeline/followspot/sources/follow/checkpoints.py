"""How far each file has been read. Saving lags a little, which can only cause repeats, and those change nothing."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from followspot.errors import Unavailable
from followspot.sources.files.reader import Bookmark, FileStat
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow.protocols import Bookmarks
from followspot.sources.parsing.recording import printable
from followspot.util.retry import retry

_SAVE_AFTER = 0.2
_SAVING_SHARE = 0.1
_LONGEST_SAVE_AFTER = 5
_LAST_SAVE_WITHIN = 2
_DECODER = msgspec.msgpack.Decoder(Bookmark)


class Checkpoints:
    """Every file's bookmark, kept encoded since most are cold. `get`, `is_read` and `keys` may run in a thread."""

    def __init__(self, bookmarks: Bookmarks, snapshots: Snapshots | None = None) -> None:
        self._bookmarks, self._snapshots = bookmarks, snapshots
        self._saved: dict[str, bytes] = {}
        self._unsaved: dict[str, bytes | None] = {}
        self._moved = asyncio.Event()

    async def load(self) -> None:
        self._saved = dict(await self._bookmarks.load())

    def get(self, path: Path | str) -> Bookmark | None:
        try:
            return _DECODER.decode(self._saved[printable(path)])
        except (KeyError, msgspec.DecodeError):
            return None

    def is_read(self, path: str, stamp: FileStat) -> bool:
        """Whether the file was read to its end when it had this stamp."""
        return (bookmark := self.get(path)) is not None and bookmark.stamp == stamp

    def keys(self) -> set[str]:
        return set(self._saved)

    def move(self, path: Path, bookmark: Bookmark) -> None:
        key = printable(path)
        self._saved[key] = self._unsaved[key] = msgspec.msgpack.encode(bookmark)
        self._moved.set()

    def drop(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._saved.pop(key, None)
            self._unsaved[key] = None
            self._moved.set()
            if self._snapshots:
                self._snapshots.remove(key)

    async def keep_saving(self) -> None:
        took = 0.0
        try:
            while await self._moved.wait():
                await asyncio.sleep(min(max(_SAVE_AFTER, took / _SAVING_SHARE), _LONGEST_SAVE_AFTER))
                self._moved.clear()
                began = time.monotonic()
                await retry(self._save, report=None)
                took = time.monotonic() - began
        finally:
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._save(), _LAST_SAVE_WITHIN)

    async def _save(self) -> None:
        if changed := self._unsaved.copy():
            await self._bookmarks.save(changed)
            self._unsaved = {key: new for key, new in self._unsaved.items() if changed.get(key, b"") != new}
