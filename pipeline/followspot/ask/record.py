"""The record as a model may read it: through the API's GET routes, within a scope, and with secrets masked."""

import asyncio
import string
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from followspot.masking import LONGEST_SECRET, Masker

Json = dict[str, Any]
Scope = Mapping[str, Sequence[str]]
"""The fleet's filters, as a query gives them. Empty means all sessions."""

_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


class ToolError(Exception):
    """A tool cannot answer. The message is for the model, which may try another way."""


class Record:
    """Reads sessions with a client of followspot's own API."""

    def __init__(self, client: httpx.AsyncClient, masker: Masker, scope: Scope | None = None) -> None:
        self._client, self._masker, self._scope = client, masker, scope or {}

    async def listing(self, route: str, **query: Any) -> Json:
        """Gets a route that takes the fleet's filters. The scope wins over the query, except for a search's `q`."""
        scope = {name: values for name, values in self._scope.items() if (route, name) != ("search", "q")}
        return await self._get(route, {name: value for name, value in query.items() if value} | scope)

    async def of_session(self, session_id: str, *path: str, **query: Any) -> Json:
        if not await self.has(session_id):
            raise ToolError("there is no such session among those that the question is about")
        # A dot is encoded too, or a client would resolve an id of ".." as a path.
        segments = (quote(segment, safe="").replace(".", "%2E") for segment in (session_id, *path))
        return await self._get("/".join(("sessions", *segments)), query)

    async def has(self, session_id: str) -> bool:
        """Whether the scope holds this session."""
        if not session_id:
            return False
        return not self._scope or bool((await self.listing("sessions", session=session_id))["sessions"])

    async def excerpt(self, text: str, start: int, stop: int) -> str:
        """Returns about `text[start:stop]`. It is masked before it is cut, since half a secret matches no pattern."""
        return await asyncio.to_thread(self._excerpt, text, max(start, 0), stop)

    def masked(self, value: Any) -> Any:
        """Masks any JSON value."""
        return _without_cut_words(self._masker.value(value))

    def _excerpt(self, text: str, start: int, stop: int) -> str:
        first = max(start - LONGEST_SECRET, 0)
        masked = self._masker.text(text[first : stop + LONGEST_SECRET])
        # Masks change the length of the text, so the place is found again by masking what precedes it.
        place = len(self._masker.text(text[first:start]))
        end = place + stop - start
        return ("… " if start else "") + masked[place:end] + (" …" if end < len(masked) else "")

    async def _get(self, route: str, query: Json) -> Json:
        try:
            answer = await self._client.get(f"/api/v1/{route}", params=query)
            content = await asyncio.to_thread(msgspec.json.decode, answer.content, type=Json)
        except httpx.HTTPError as error:
            raise ToolError(f"followspot cannot be reached ({type(error).__name__}); is it running?") from None
        except msgspec.DecodeError:
            raise ToolError(f"followspot answered {answer.status_code}, and not with JSON") from None
        if answer.is_error:
            raise ToolError(str(content.get("error")))
        return content


def _without_cut_words(value: Any) -> Any:
    """Drops the last word of each text that the fold has clipped, which may be the start of a secret."""
    match value:
        case str() if value.endswith("…"):
            return value[:-1].rstrip(_WORD_CHARACTERS) + "…"
        case dict():
            return {key: _without_cut_words(item) for key, item in value.items()}
        case list():
            return [*map(_without_cut_words, value)]
    return value
