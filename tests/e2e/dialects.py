"""A scripted reply as the server-sent events of each model API."""

import json
import uuid

from tests.e2e.script import CACHE_WRITE, CACHED, FRESH, WRITTEN


def anthropic_messages(request, reply):
    usage = {"input_tokens": FRESH - CACHE_WRITE, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    usage["cache_creation_input_tokens"] = CACHE_WRITE
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": []}
    yield {"type": "message_start", "message": message | {"stop_reason": None, "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    for call in reply.calls:
        opening = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        blocks.append((opening, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}))
    for index, (opening, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": WRITTEN}}
    yield {"type": "message_stop"}


def openai_chat(request, reply):
    chunk = {"id": _id("chatcmpl"), "object": "chat.completion.chunk", "created": 0, "model": request["model"]}
    calls = [
        {"index": n, "id": call.id, "type": "function"}
        | {"function": {"name": call.tool, "arguments": json.dumps(call.arguments)}}
        for n, call in enumerate(reply.calls)
    ]
    yield chunk | {
        "choices": [{"index": 0, "delta": {"role": "assistant", "content": reply.text, "tool_calls": calls}}]
    }
    usage = {"prompt_tokens": FRESH + CACHED, "completion_tokens": WRITTEN, "total_tokens": FRESH + CACHED + WRITTEN}
    yield chunk | {
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": CACHED}},
    }


def openai_responses(_request, reply):
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    content = [{"type": "output_text", "text": reply.text}]
    items = [{"type": "message", "id": _id("msg"), "role": "assistant", "content": content}] if reply.text else []
    for call in reply.calls:
        item = {"id": _id("fc"), "call_id": call.id, "name": call.tool, "namespace": call.namespace}
        if isinstance(call.arguments, str):
            items.append(item | {"type": "custom_tool_call", "input": call.arguments})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(call.arguments)})
    for index, item in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": FRESH + CACHED, "output_tokens": WRITTEN, "total_tokens": FRESH + CACHED + WRITTEN}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def gemini(_request, reply):
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}} for call in reply.calls]
    usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED, "candidatesTokenCount": WRITTEN}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


BY_PATH = {
    "/v1/messages": anthropic_messages,
    "/v1/chat/completions": openai_chat,
    "/v1/responses": openai_responses,
    ":streamGenerateContent": gemini,
}


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex}"
