"""What the scripted model says."""

from typing import Any

from msgspec import Struct

PORT = 8399
"""Each run has a network of its own, so the port is always free."""
URL = f"http://127.0.0.1:{PORT}"
SERVED = "served.txt"
"""Beside the script: for each reply that was given, a line with its prompt."""
FRESH, CACHED, WRITTEN = 600, 400, 20
"""The tokens that each scripted reply reports."""
CACHE_WRITE = 50
"""The part of the fresh ones that goes into the cache, where the API can say so."""


class Call(Struct):
    id: str
    tool: str
    arguments: Any
    """An object, or the free text of a custom tool."""
    namespace: str | None = None


class Reply(Struct):
    text: str = ""
    calls: list[Call] = []
    error: str | None = None
    """The API refuses this request, and every later one, with status 400 and this message."""


Script = dict[str, list[Reply]]
"""The replies to each prompt. A conversation gets those of the last prompt here that its user has said."""
