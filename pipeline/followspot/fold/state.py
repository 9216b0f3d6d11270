"""A session's state as a table of small entries, of which only those in use need to be at hand."""

from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse
from typing import TypeVar

from followspot.events import OF_A_CALL, Event, ToolProgress
from followspot.fold.entries import Entry, Page

Load = Callable[[Sequence[str]], Iterable[Entry | None]]
"""Gives the stored entries of these keys, with None for each that has none."""

AnEntry = TypeVar("AnEntry", bound=Entry)

HEAD = "head"
JOURNAL = "journal"
REDS = "reds"
CONCERNS = "concerns"
ALWAYS_NEEDED = (HEAD, JOURNAL, CONCERNS)
_PAGE_LENGTH = 32


def action_key(call_id: str) -> str:
    return "call:" + call_id


def note_key(event_type: type[Event], event_id: str) -> str:
    return f"{event_type.__struct_config__.tag}:{event_id}"


def file_key(identity: str) -> str:
    return "file:" + identity


def turn_key(number: int) -> str:
    return f"turn:{number}"


def subagent_key(session_id: str) -> str:
    return "subagent:" + session_id


def journal_page_key(number: int) -> str:
    return f"{JOURNAL}:{number}"


def page_key(name: str, index: int) -> str:
    """The key of the page that holds this item of the named list."""
    return f"page:{index // _PAGE_LENGTH}:{name}"


def keys_needed_by(events: Iterable[Event]) -> list[str]:
    """The entries that these events are sure to look for, so that they can be fetched in one go."""
    keys = [*ALWAYS_NEEDED]
    for event in events:
        if isinstance(event, OF_A_CALL) and event.call_id:
            keys.append(action_key(event.call_id))
        if event.id and (isinstance(event, ToolProgress) or not isinstance(event, OF_A_CALL)):
            keys.append(note_key(type(event), event.id))
    return keys


class SessionState:
    """The entries of one session. `recall` loads those that are not at hand; without it, there are no others."""

    def __init__(self, load: Load | None = None) -> None:
        self.load = load
        self.loaded: dict[str, Entry | None] = {}
        self._changed: dict[str, Entry | None] = {}

    def get(self, key: str, expected: type[AnEntry]) -> AnEntry | None:
        if key not in self.loaded and self.load is not None:
            self.fetch([key])
        entry = self.loaded.get(key)
        return entry if isinstance(entry, expected) else None

    def fetch(self, keys: Iterable[str]) -> None:
        if self.load is not None and (missing := self.missing(keys)):
            self.loaded.update(zip(missing, self.load(missing), strict=True))

    def missing(self, keys: Iterable[str]) -> list[str]:
        return [*dict.fromkeys(filterfalse(self.loaded.__contains__, keys))]

    def put(self, key: str, entry: Entry | None) -> None:
        """Sets an entry, or removes it with None. An entry that is changed in place must be put again."""
        self.loaded[key] = self._changed[key] = entry

    def take_changed(self) -> dict[str, Entry | None]:
        changed, self._changed = self._changed, {}
        return changed

    def append(self, name: str, length: int, call_id: str) -> None:
        """Adds to the named list of call ids, whose length the caller keeps."""
        key = page_key(name, length)
        page = (self.get(key, Page) if length % _PAGE_LENGTH else None) or Page([])
        page.call_ids.append(call_id)
        self.put(key, page)

    def slice(self, name: str, start: int, stop: int) -> list[str]:
        if start >= stop:
            return []
        first = start - start % _PAGE_LENGTH
        keys = [page_key(name, index) for index in range(first, stop, _PAGE_LENGTH)]
        self.fetch(keys)
        call_ids = [call_id for key in keys if (page := self.get(key, Page)) for call_id in page.call_ids]
        return call_ids[start - first : stop - first]
