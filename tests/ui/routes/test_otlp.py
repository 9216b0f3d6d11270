import gzip
import json
import subprocess
import sys

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

from tests.adapters.otlp.spans import request, span, tool
from tests.support.waiting import eventually

JSON, PROTOBUF = "application/json", "application/x-protobuf"


def post(server, body, media_type, **headers):
    return server.http.post("/v1/traces", content=body, headers={"Content-Type": media_type, **headers})


@pytest.mark.parametrize(
    ("processor", "compression"),
    [(BatchSpanProcessor, Compression.Gzip), (SimpleSpanProcessor, Compression.NoCompression)],
)
def test_the_real_exporter(server, session_id, processor, compression, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    headers = {"Authorization": f"Bearer {(server.data_dir / 'ingest-token').read_text().strip()}"}
    provider = TracerProvider(resource=Resource({"service.name": "shop-agent"}), shutdown_on_exit=False)
    provider.add_span_processor(
        processor(OTLPSpanExporter(f"{server.url}/v1/traces", headers=headers, compression=compression))
    )
    within = provider.get_tracer("test").start_as_current_span
    with within("invoke_agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
        with within("chat", attributes={"gen_ai.conversation.id": session_id, "gen_ai.request.model": "m-1"}):
            pass
        with within("execute_tool bash", attributes=tool('{"command": "pytest"}', '{"exit_code": 2}')):
            pass
        with pytest.raises(OSError, match="no such"), within("read", attributes={"openinference.span.kind": "TOOL"}):
            raise OSError("no such file")
    provider.shutdown()

    eventually(lambda: server.settled(session_id, 2)["state"] == "idle", "the turn ends")
    session = server.whole(session_id)
    assert (session["agent"], session["model"]) == ("shop-agent", "m-1")
    assert [(row["kind"], row["status"], row["exit_code"], row["error"]) for row in session["actions"]] == [
        ("terminal", "failed", 2, None),
        ("read", "error", None, "no such file"),
    ]


def test_gzipped_json_with_partial_success(server, session_id):
    good, bad = span(1, tool(conversation=session_id)), span(2, tool(call_id="x" * 257, conversation=session_id))
    body = gzip.compress(json.dumps(request(good, bad)).encode())
    answer = post(server, body, f"{JSON}; charset=utf-8", **{"Content-Encoding": "gzip"})
    assert (answer.status_code, answer.headers["content-type"]) == (200, JSON)
    assert answer.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert server.settled(session_id, 1)["exit_codes"] is False


def test_partial_success_in_protobuf(server):
    body = ExportTraceServiceRequest()
    body.resource_spans.add().scope_spans.add().spans.add(name="ai.toolCall")
    partial = ExportTraceServiceResponse.FromString(post(server, body.SerializeToString(), PROTOBUF).content)
    assert partial.partial_success.rejected_spans == 1
    assert "no trace id" in partial.partial_success.error_message


@pytest.mark.parametrize(("body", "media_type"), [(b"{}", JSON), (b"", PROTOBUF)])
def test_an_empty_export_succeeds_with_an_empty_answer(server, body, media_type):
    answer = post(server, body, media_type)
    assert (answer.status_code, answer.content) == (200, body)


@pytest.mark.parametrize(
    ("body", "media_type", "status", "cause"),
    [
        (b"{", JSON, 400, "not valid JSON"),
        (b'{"resourceLogs": []}', JSON, 400, "resourceSpans"),
        (b"[" * 500 + b"]" * 500, JSON, 400, "200 deep"),
        (b"{}", "text/plain", 415, PROTOBUF),
        (b"\xff\xff", PROTOBUF, 400, "protobuf"),
        (gzip.compress(b"\n")[:-4], PROTOBUF, 400, "cut off"),
        (gzip.compress(bytes(2**20)) * 65, PROTOBUF, 413, "64 MiB"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_refusal_names_its_cause_in_the_requests_encoding(server, body, media_type, status, cause):
    answer = post(server, body, media_type)
    assert answer.status_code == status
    assert cause in (Status.FromString(answer.content).message if media_type == PROTOBUF else answer.json()["error"])


def test_an_exporter_is_told_to_retry_while_redis_is_down(own_server, redis_server):
    own_server.start("--redis", redis_server.url)
    redis_server.kill()
    answer = post(own_server, json.dumps(request(span(1, tool()))), JSON)
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")


def test_the_gateway_starts_without_protobuf_and_httpx():
    late = {"google.protobuf", "httpx"}
    probe = f"import sys, followspot_cli.server.composition; sys.exit(any(map(sys.modules.get, {late})))"
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0
