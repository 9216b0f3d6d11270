"""Requests in OTLP/JSON, as an exporter writes them."""

import json

from followspot.adapters.otlp import as_json
from followspot.adapters.otlp.traces import Traces
from followspot.fold.replay import Replay

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
START = 1_790_000_000


def wrapped(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [*map(wrapped, value)]}}
        case dict():
            return {"kvlistValue": {"values": pairs(value)}}
    return {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": wrapped(value)} for key, value in attributes.items()]


def span(number, attributes, parent=99, trace=TRACE, **more):
    """Span N runs during the Nth second."""
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "work",
        "startTimeUnixNano": str((START + number) * 10**9),
        "endTimeUnixNano": (START + number) * 10**9 + 5 * 10**8,
        "attributes": pairs(attributes),
    } | more


def tool(arguments=None, result=None, name="bash", call_id=None, conversation=None):
    """The attributes of a tool's span in OpenTelemetry GenAI."""
    given = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": result,
        "gen_ai.conversation.id": conversation,
    }
    return {key: value for key, value in given.items() if value is not None}


def request(*spans, service="shop-agent"):
    resource = {"attributes": pairs({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def exported(body, traces=None):
    return (traces or Traces()).read(as_json.decode(json.dumps(body).encode()))


def sessions_after(*requests):
    traces, replay = Traces(), Replay()
    for body in requests:
        replay.take(exported(body, traces).events, START)
    return replay.sessions
