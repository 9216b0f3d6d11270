"""A cache for functions of paths and commands, which agents repeat often."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Value = TypeVar("Value")

_ENTRIES = 256
_SHORT = 256
_LONGEST = 16_000


def cached_if_short(function: Callable[[str, str | None], Value]) -> Callable[[str, str | None], Value]:
    """Caches a function of a text and a folder. `lru_cache` counts entries, so of long texts only the last is kept."""
    short, long = lru_cache(_ENTRIES)(function), lru_cache(1)(function)

    @wraps(function)
    def call(text: str, folder: str | None) -> Value:
        length = len(text) + len(folder or "")
        return (short if length <= _SHORT else long if length <= _LONGEST else function)(text, folder)

    return call
