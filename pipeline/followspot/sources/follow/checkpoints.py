"""The tailer's place in each file. Saving lags a little, which can only cause repeats, and those change nothing."""

import asyncio
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec

from followspot.errors import Unavailable
from followspot.sources.files.reader import Bookmark
from followspot.sources.follow.protocols import Bookmarks
from followspot.sources.parsing.recording import printable
from followspot.util.retry import retry

_SAVE_AFTER = 0.2
_LAST_SAVE_WITHIN = 2


class Checkpoints:
    def __init__(self, bookmarks: Bookmarks) -> None:
        self._bookmarks = bookmarks
        self._saved: dict[str, bytes] = {}
        self._unsaved: dict[str, bytes | None] = {}
        self._moved = asyncio.Event()

    async def load(self) -> None:
        self._saved = dict(await self._bookmarks.load())

    def get(self, path: Path) -> Bookmark | None:
        try:
            return msgspec.msgpack.decode(self._saved[printable(path)], type=Bookmark)
        except (KeyError, msgspec.DecodeError):
            return None

    def move(self, path: Path, bookmark: Bookmark) -> None:
        key = printable(path)
        self._saved[key] = self._unsaved[key] = msgspec.msgpack.encode(bookmark)
        self._moved.set()

    def drop_missing(self, folder: Path, present: Container[str]) -> None:
        prefix = printable(folder / "_")[:-1]
        for key in [key for key in self._saved if key.startswith(prefix) and key not in present]:
            if not Path(key).exists():
                del self._saved[key]
                self._unsaved[key] = None
                self._moved.set()

    async def keep_saving(self) -> None:
        try:
            while await self._moved.wait():
                await asyncio.sleep(_SAVE_AFTER)
                self._moved.clear()
                await retry(self._save, report=None)
        finally:
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._save(), _LAST_SAVE_WITHIN)

    async def _save(self) -> None:
        if changed := self._unsaved.copy():
            await self._bookmarks.save(changed)
            self._unsaved = {key: new for key, new in self._unsaved.items() if changed.get(key, b"") != new}
