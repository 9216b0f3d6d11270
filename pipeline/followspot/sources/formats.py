"""The known formats: every adapter that the adapters package holds."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module

from followspot import adapters
from followspot.adapters.base import Adapter
from followspot.jsontext import JsonObject


@cache
def known_adapters() -> tuple[type[Adapter], ...]:
    """In the order in which they are asked."""
    found = [
        member
        for _, name, _ in pkgutil.iter_modules(adapters.__path__, f"{adapters.__name__}.")
        for _, member in inspect.getmembers(import_module(name), inspect.isclass)
        if issubclass(member, Adapter) and not inspect.isabstract(member) and member.__module__ == name
    ]
    return tuple(sorted(found, key=lambda adapter: adapter.last_resort))


def adapter_for(record: JsonObject) -> type[Adapter] | None:
    return next((adapter for adapter in known_adapters() if adapter.recognises(record)), None)


def no_known_format() -> str:
    titles = sorted({adapter.title for adapter in known_adapters()}, key=str.lower)
    return f"not in a known format. Known formats: {'; '.join(titles)}"
