"""A client of an OpenAI-compatible server's chat completions."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from followspot import limits
from followspot.adapters.usage import api_usage
from followspot.errors import FollowspotError
from followspot.events import Usage
from followspot.util.http_variables import naming_bad_variables
from followspot.util.jsontext import JsonObject, as_text
from followspot.util.text import clip, decoded

_CONNECT_SECONDS = 10
_LONGEST_REPLY = 30_000
"""Characters. Servers disagree on the name of `max_tokens`, so the client stops reading instead."""
_LONGEST_STREAM = 16 * limits.MIB
_REASON_LENGTH = 300
_ADVICE = {
    401: "check FOLLOWSPOT_MODEL_KEY",
    403: "check FOLLOWSPOT_MODEL_KEY",
    404: "check --model, and that --model-url ends as the server expects, often in /v1",
    429: "it limits requests, so try again later",
}


class ModelError(FollowspotError):
    """The model's server gave no usable reply."""


@dataclass(slots=True)
class Call:
    """A tool call, as far as it has been streamed."""

    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass(slots=True)
class Reply:
    """A model's reply, as far as it has been streamed."""

    text: str = ""
    calls: dict[int | str | None, Call] = field(default_factory=dict)
    usage: Usage | None = None
    finish_reason: str | None = None
    accepted: bool = False
    """The server has the request and has not refused it, so it may charge, even if nothing has come."""

    @property
    def length(self) -> int:
        return len(self.text) + sum(len(call.name) + len(call.arguments) + 1 for call in self.calls.values())


class _Function(Struct):
    name: str | None = None
    arguments: str | JsonObject | None = None


class _CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function = msgspec.field(default_factory=_Function)


class _Delta(Struct):
    content: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None
    """The whole reply, from a server that does not stream."""
    finish_reason: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: JsonObject | None = None
    error: Any = None


class Model:
    """One model on one server. It follows no redirect, so the key goes nowhere else."""

    def __init__(self, url: str, name: str, key: str, *, is_local: bool) -> None:
        self.name = name
        self._key = key = key.strip()
        self._url = httpx.URL(url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._options: JsonObject = {"stream_options": {"include_usage": True}}
        self.host = self._url.netloc.decode()
        if not (key.isascii() and key.isprintable()):
            raise FollowspotError("FOLLOWSPOT_MODEL_KEY has a character that no key has, such as a line end")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        with naming_bad_variables():
            self._client = httpx.AsyncClient(headers=headers, timeout=timeout, trust_env=not is_local)

    async def complete(self, request: JsonObject, reply: Reply, on_text: Callable[[str], None]) -> None:
        """Streams into `reply`, which keeps what came if this raises ModelError or is cancelled."""
        try:
            await self._post(request, reply, on_text)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reply.accepted = False
            cause = self._reason(str(error) or "it timed out")
            raise ModelError(f"cannot connect to the model's server at {self.host}: {cause}") from None
        except httpx.HTTPError:
            raise ModelError("the model's server broke off its reply") from None
        if reply.finish_reason is None:
            raise ModelError("the model's server ended its reply early; is --model-url that of its API?")

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _post(self, request: JsonObject, reply: Reply, on_text: Callable[[str], None]) -> None:
        options, reply.accepted = self._options, True
        body = request | options | {"model": self.name, "stream": True}
        async with self._client.stream("POST", self._url, json=body) as response:
            if response.is_success:
                async for data in _events(response):
                    if data == b"[DONE]":
                        reply.finish_reason = reply.finish_reason or "stop"
                        break
                    self._take(_chunk_in(data), reply, on_text)
                return
            reply.accepted = False
            refusal = decoded(await anext(response.aiter_bytes(4096), b""))
        if not (options and response.is_client_error and "stream_options" in refusal):
            raise self._refusal(response, refusal)
        self._options = {}
        await self._post(request, reply, on_text)

    def _take(self, chunk: _Chunk, reply: Reply, on_text: Callable[[str], None]) -> None:
        if chunk.error:
            raise ModelError(f"the model's server failed: {self._reason(chunk.error)}")
        reply.usage = api_usage(chunk.usage) or reply.usage
        for choice in (chunk.choices or [])[:1]:
            reply.finish_reason = choice.finish_reason or reply.finish_reason
            delta = choice.delta or choice.message or _Delta()
            if text := (delta.content or "")[: _LONGEST_REPLY + 1]:
                reply.text += text
                on_text(text)
            for piece in delta.tool_calls or ():
                call = reply.calls.setdefault(piece.id if piece.index is None else piece.index, Call())
                call.id, call.name = piece.id or call.id, piece.function.name or call.name
                call.arguments += as_text(piece.function.arguments or "")
        if reply.length > _LONGEST_REPLY:
            raise ModelError(f"the model's reply was cut off at {_LONGEST_REPLY:,} characters")

    def _refusal(self, response: httpx.Response, body: str) -> ModelError:
        try:
            reason = msgspec.json.decode(body)
        except (msgspec.DecodeError, RecursionError):
            reason = None
        said = f"the model's server answered {response.status_code}: {self._reason(reason or response.reason_phrase)}"
        return ModelError("; ".join(filter(None, (said, _ADVICE.get(response.status_code)))))

    def _reason(self, error: Any) -> str:
        """Returns an error's own words, under whichever names the server nests them, and without the key."""
        match error:
            case {"error": inner} | {"message": inner} | {"detail": inner} | [inner] if inner:
                return self._reason(inner)
        reason = as_text(error)
        return clip(reason.replace(self._key, "‹masked›") if self._key else reason, _REASON_LENGTH)


async def _events(response: httpx.Response) -> AsyncIterator[bytes]:
    """Yields the data of each server-sent event, which is one line here; or the whole of a JSON body."""
    rest, size = bytearray(), 0
    async for piece in response.aiter_bytes():
        if (size := size + len(piece)) > _LONGEST_STREAM:
            raise ModelError("the model's server sent far too much")
        rest += piece
        if b"\n" in piece and not rest.startswith(b"{"):
            *lines, rest = rest.split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                    yield bytes(data)
    if rest.startswith(b"{"):
        yield bytes(rest)


def _chunk_in(data: bytes) -> _Chunk:
    try:
        return msgspec.json.decode(data, type=_Chunk)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ModelError(f"the model's server sent something that is no chat completion: {error}") from None
