"""OTLP in protobuf. Import this module only when it is needed: protobuf is large."""

import base64
import math
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

from followspot.adapters.otlp.spans import STATUS_ERROR, Span, seconds
from followspot.errors import BadRecord
from followspot.util.jsontext import JsonObject


def decode(body: bytes) -> list[Span]:
    """Decodes a request's spans. Raises BadRecord."""
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise BadRecord("not an export of traces in protobuf, or nested more than protobuf's 100 deep") from None
    return [span for group in request.resource_spans for span in _spans(group)]


def success(rejected: int, reason: str) -> bytes:
    partial = ExportTracePartialSuccess(rejected_spans=rejected, error_message=reason) if rejected else None
    return bytes(ExportTraceServiceResponse(partial_success=partial).SerializeToString())


def failure(message: str) -> bytes:
    """A `google.rpc.Status`. Its message is field 2, as this type's is, which saves a dependency."""
    return bytes(ExportTracePartialSuccess(error_message=message).SerializeToString())


def _spans(group: ResourceSpans) -> Iterator[Span]:
    resource = _attributes(group.resource.attributes)
    for scope in group.scope_spans:
        for span in scope.spans:
            yield Span(
                trace_id=_id(span.trace_id),
                id=_id(span.span_id),
                parent_id=_id(span.parent_span_id),
                name=span.name,
                start=seconds(span.start_time_unix_nano),
                end=seconds(span.end_time_unix_nano),
                failed=span.status.code == STATUS_ERROR,
                status_message=span.status.message,
                attributes=_attributes(span.attributes),
                events={event.name: _attributes(event.attributes) for event in span.events},
                resource=resource,
            )


def _id(value: bytes) -> str:
    return value.hex() if any(value) else ""


def _attributes(pairs: Iterable[KeyValue]) -> JsonObject:
    return {pair.key: _value(pair.value) for pair in pairs if pair.key}


def _value(wrapped: AnyValue) -> Any:
    match kind := wrapped.WhichOneof("value"):
        case "string_value" | "bool_value" | "int_value":
            return getattr(wrapped, kind)
        case "double_value":
            return wrapped.double_value if math.isfinite(wrapped.double_value) else None
        case "bytes_value":
            return base64.b64encode(wrapped.bytes_value).decode()
        case "array_value":
            return [_value(item) for item in wrapped.array_value.values]
        case "kvlist_value":
            return _attributes(wrapped.kvlist_value.values)
    return None
