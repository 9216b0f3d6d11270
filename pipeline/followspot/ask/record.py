"""The record as a model may read it: through the API's GET routes, within a scope, and with secrets masked."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import httpx
import msgspec

from followspot.addresses import session_path
from followspot.masking import LONGEST_SECRET, Masker
from followspot.util.jsontext import JsonObject, as_object, as_text

Scope = Mapping[str, Sequence[str]]
"""The fleet's filters, as a query gives them. Empty means all sessions."""

_LONGEST_OBJECT = 200_000
"""Characters. Longer JSON is masked only as text, and only around the part that is wanted."""


class ToolError(Exception):
    """A tool cannot answer. The message is for the model, which may try another way."""


class Record:
    """Reads sessions with a client of followspot's own API."""

    def __init__(self, client: httpx.AsyncClient, masker: Masker, scope: Scope | None = None) -> None:
        self._client, self._masker, self._scope = client, masker, scope or {}

    async def listing(self, route: str, **query: Any) -> JsonObject:
        """Gets a route that takes the fleet's filters. The scope wins over the query, except for a search's `q`."""
        scope = {name: values for name, values in self._scope.items() if (route, name) != ("search", "q")}
        return await self._get(route, {name: value for name, value in query.items() if value} | scope)

    async def of_session(self, session_id: str, *path: str, **query: Any) -> JsonObject:
        """Gets a route of one session, if the scope holds it."""
        if not await self.has(session_id):
            raise ToolError("there is no such session among those that the question is about")
        return await self._get(session_path(session_id, *path), query)

    async def has(self, session_id: str) -> bool:
        """Whether the scope holds this session."""
        if not session_id:
            return False
        return not self._scope or bool((await self.listing("sessions", session=session_id))["sessions"])

    async def excerpt(self, text: str, start: int, stop: int) -> str:
        """Returns about `text[start:stop]`. It is masked before it is cut, since half a secret matches no pattern."""
        return await asyncio.to_thread(self._excerpt, text, max(start, 0), stop)

    async def with_fields_masked(self, text: str) -> str:
        """Masks a JSON object by its structure, which shows more secrets than its text does. Other text is kept."""
        if len(text) > _LONGEST_OBJECT or not (given := as_object(text)):
            return text
        masked = await asyncio.to_thread(self._masker.value, given)
        return text if masked == given else as_text(masked)

    def masked(self, value: Any) -> Any:
        """Masks any JSON value."""
        return self._masker.for_rows.value(value)

    def _excerpt(self, text: str, start: int, stop: int) -> str:
        first = max(start - LONGEST_SECRET, 0)
        masked = self._masker.text(text[first : stop + LONGEST_SECRET])
        # Masks change the length of the text, so the place is found again by masking what precedes it.
        place = len(self._masker.text(text[first:start]))
        end = place + stop - start
        return ("… " if start else "") + masked[place:end] + (" …" if end < len(masked) else "")

    async def _get(self, route: str, query: JsonObject) -> JsonObject:
        try:
            answer = await self._client.get(f"/api/v1/{route}", params=query)
            content = await asyncio.to_thread(msgspec.json.decode, answer.content, type=JsonObject)
        except httpx.HTTPError as error:
            raise ToolError(f"followspot cannot be reached ({type(error).__name__}); is it running?") from None
        except msgspec.DecodeError:
            raise ToolError(f"followspot answered {answer.status_code}, and not with JSON") from None
        if answer.is_error:
            raise ToolError(str(content.get("error")))
        return content
