"""OTLP/JSON. It is not protobuf's own JSON: ids are in hex."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from followspot.adapters import fields
from followspot.adapters.otlp.spans import STATUS_ERROR, Span, seconds
from followspot.errors import BadRecord
from followspot.util import jsontext
from followspot.util.jsontext import JsonObject, objects_in
from followspot.util.text import decoded

_INTEGER = re.compile(r"-?[0-9]{1,19}")
_NO_ID = re.compile("0*")


def decode(body: bytes) -> list[Span]:
    """Decodes a request's spans. Raises BadRecord."""
    request = jsontext.parse(decoded(body))
    if not isinstance(request, dict) or (request and not isinstance(request.get("resourceSpans"), list)):
        raise BadRecord("not an export of traces: expected an object with a list under `resourceSpans`")
    return [span for group in objects_in(request.get("resourceSpans")) for span in _spans(group)]


def success(rejected: int, reason: str) -> bytes:
    partial = {"partialSuccess": {"rejectedSpans": str(rejected), "errorMessage": reason}}
    return orjson.dumps(partial if rejected else {})


def failure(message: str) -> bytes:
    """OTLP's `Status`, with the `error` that every other route gives."""
    return orjson.dumps({"message": message, "error": message})


def _spans(group: JsonObject) -> Iterator[Span]:
    resource = _attributes(fields.mapping(group.get("resource")).get("attributes"))
    for scope in objects_in(group.get("scopeSpans")):
        for span in objects_in(scope.get("spans")):
            status, events = fields.mapping(span.get("status")), objects_in(span.get("events"))
            yield Span(
                trace_id=_id(span.get("traceId")),
                id=_id(span.get("spanId")),
                parent_id=_id(span.get("parentSpanId")),
                name=fields.text(span.get("name")) or "",
                start=seconds(_integer(span.get("startTimeUnixNano"))),
                end=seconds(_integer(span.get("endTimeUnixNano"))),
                failed=status.get("code") in (STATUS_ERROR, "STATUS_CODE_ERROR"),
                status_message=fields.text(status.get("message")) or "",
                attributes=_attributes(span.get("attributes")),
                events={fields.words(event.get("name")): _attributes(event.get("attributes")) for event in events},
                resource=resource,
            )


def _id(value: Any) -> str:
    return value.lower() if isinstance(value, str) and not _NO_ID.fullmatch(value) else ""


def _integer(value: Any) -> int | None:
    """A 64-bit number, which comes as text or as a number, and from JavaScript perhaps as a float."""
    text = f"{value:.0f}" if isinstance(value, float) else str(value)
    return int(text) if _INTEGER.fullmatch(text) and abs(int(text)) < 2**63 else None


def _attributes(pairs: Any) -> JsonObject:
    return {pair["key"]: _value(pair.get("value")) for pair in objects_in(pairs) if fields.text(pair.get("key"))}


def _value(wrapped: Any) -> Any:
    match wrapped:
        case {"stringValue": str(value)} | {"boolValue": bool(value)} | {"bytesValue": str(value)}:
            return value
        case {"doubleValue": int() | float() as value}:
            return value
        case {"intValue": str() | int() | float() as value}:
            return _integer(value)
        case {"arrayValue": dict(array)}:
            return [_value(item) for item in objects_in(array.get("values"))]
        case {"kvlistValue": dict(table)}:
            return _attributes(table.get("values"))
    return None
