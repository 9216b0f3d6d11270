"""A cache for functions of paths and commands, which agents repeat often."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Value = TypeVar("Value")

_ENTRIES = 4096
_LONGEST = 256


def cached_if_short(function: Callable[[str, str | None], Value]) -> Callable[[str, str | None], Value]:
    """For a function of a text and a folder. `lru_cache` counts entries, so of long texts only the last is kept."""
    short, long = lru_cache(_ENTRIES)(function), lru_cache(1)(function)

    @wraps(function)
    def call(text: str, folder: str | None) -> Value:
        return (short if len(text) + len(folder or "") <= _LONGEST else long)(text, folder)

    return call
