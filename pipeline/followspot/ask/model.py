"""A client of an OpenAI-compatible server's streamed chat completions."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from followspot import limits
from followspot.adapters.usage import api_usage
from followspot.ask.record import Json
from followspot.errors import FollowspotError
from followspot.events import Usage
from followspot.util.http_variables import naming_bad_variables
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
    """The server took the request, and so may charge for it."""

    @property
    def length(self) -> int:
        return len(self.text) + sum(len(call.name) + len(call.arguments) + 1 for call in self.calls.values())


class _Function(Struct):
    name: str | None = None
    arguments: str | None = None


class _CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function = msgspec.field(default_factory=_Function)


class _Delta(Struct):
    content: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(Struct):
    delta: _Delta = msgspec.field(default_factory=_Delta)
    finish_reason: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] = []
    usage: Json | None = None
    error: Any = None


class Model:
    """One model on one server. It follows no redirect, so the key goes nowhere else."""

    def __init__(self, url: str, name: str, key: str, *, is_local: bool) -> None:
        self.name, self._key = name, key
        self._url = httpx.URL(url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self.host = self._url.netloc.decode()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        with naming_bad_variables():
            self._client = httpx.AsyncClient(headers=headers, timeout=timeout, trust_env=not is_local)

    async def complete(self, request: Json, reply: Reply, on_text: Callable[[str], None]) -> None:
        """Streams into `reply`, which keeps what came if this raises ModelError or is cancelled."""
        body = request | {"model": self.name, "stream": True, "stream_options": {"include_usage": True}}
        try:
            async with self._client.stream("POST", self._url, json=body) as response:
                if not response.is_success:
                    raise self._refusal(response, decoded(await anext(response.aiter_bytes(4096), b"")))
                reply.accepted = True
                async for chunk in _chunks(response):
                    self._take(chunk, reply, on_text)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise ModelError(f"cannot connect to the model's server at {self.host}") from None
        except httpx.HTTPError:
            raise ModelError("the model's server broke off its reply") from None
        if reply.finish_reason is None:
            raise ModelError("the model's server ended its reply early, or did not stream it")

    async def aclose(self) -> None:
        await self._client.aclose()

    def _take(self, chunk: _Chunk, reply: Reply, on_text: Callable[[str], None]) -> None:
        if chunk.error:
            raise ModelError(f"the model's server failed: {self._reason(chunk.error)}")
        reply.usage = api_usage(chunk.usage) or reply.usage
        for choice in chunk.choices[:1]:
            reply.finish_reason = choice.finish_reason or reply.finish_reason
            if text := choice.delta.content:
                reply.text += text
                on_text(text)
            for delta in choice.delta.tool_calls or ():
                call = reply.calls.setdefault(delta.id if delta.index is None else delta.index, Call())
                call.id, call.name = delta.id or call.id, delta.function.name or call.name
                call.arguments += delta.function.arguments or ""
        if reply.length > _LONGEST_REPLY:
            raise ModelError(f"the model's reply was cut off at {_LONGEST_REPLY:,} characters")

    def _refusal(self, response: httpx.Response, body: str) -> ModelError:
        try:
            reason = msgspec.json.decode(body, type=_Chunk).error
        except msgspec.DecodeError:
            reason = None
        said = f"the model's server answered {response.status_code}: {self._reason(reason or response.reason_phrase)}"
        return ModelError("; ".join(filter(None, (said, _ADVICE.get(response.status_code)))))

    def _reason(self, error: Any) -> str:
        reason = str(error.get("message", error) if isinstance(error, dict) else error)
        return clip(reason.replace(self._key, "‹masked›") if self._key else reason, _REASON_LENGTH)


async def _chunks(response: httpx.Response) -> AsyncIterator[_Chunk]:
    """Parses server-sent events, each of which is one line here."""
    rest, size = b"", 0
    async for piece in response.aiter_bytes():
        if (size := size + len(piece)) > _LONGEST_STREAM:
            raise ModelError("the model's server sent far too much")
        *lines, rest = (rest + piece).split(b"\n")
        for data in (line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:")):
            if data == b"[DONE]":
                return
            try:
                yield msgspec.json.decode(data, type=_Chunk)
            except (msgspec.DecodeError, RecursionError) as error:
                raise ModelError(f"the model's server sent something that is no chat completion: {error}") from None
