"""Other APIs' messages, respelt as those of OpenAI chat or Anthropic."""

from typing import Any

from followspot.adapters import fields
from followspot.util.jsontext import JsonObject, objects_in


def as_chat(item: JsonObject) -> JsonObject:
    """Restates an item of OpenAI's Responses API, which has no role, as a chat message."""
    match item.get("type", item.get("object")):
        case "function_call" | "custom_tool_call":
            return {"role": "assistant", "tool_calls": [item | {"id": item.get("call_id")}]}
        case "function_call_output" | "custom_tool_call_output":
            return item | {"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")}
        case "response":
            parts = [as_chat(part) for part in objects_in(item.get("output"))]
            said = [fields.words(part.get("content")) for part in parts if part.get("type") == "message"]
            calls = [call for part in parts for call in objects_in(part.get("tool_calls"))]
            return item | {"role": "assistant", "content": said, "tool_calls": calls}
    if role := fields.text(item.get("role")):
        item = item | {"role": role.strip().lower()}
    if isinstance(content := item.get("content"), list):
        return item | {"content": [*map(_as_block, content)]}
    return item


def _as_block(part: Any) -> Any:
    """Restates a block of the AI SDK or of Amazon Bedrock as Anthropic's, which differs only in its names."""
    match part:
        case {"type": "tool-call"}:
            return part | {"type": "tool_use", "id": part.get("toolCallId"), "name": part.get("toolName")}
        case {"type": "tool-result"}:
            output = fields.mapping(part.get("output"))
            content = output.get("value", part.get("output", part.get("result")))
            failed = part.get("isError") is True or fields.words(output.get("type")).startswith("error")
            return _result_block(part.get("toolCallId"), content, failed=failed)
        case {"toolUse": dict(call)}:
            return call | {"type": "tool_use", "id": call.get("toolUseId")}
        case {"toolResult": dict(answer)}:
            parts = objects_in(answer.get("content"))
            content = parts[0]["json"] if len(parts) == 1 and "json" in parts[0] else fields.words(parts)
            return _result_block(answer.get("toolUseId"), content, failed=answer.get("status") == "error")
    return part


def _result_block(call_id: Any, content: Any, *, failed: bool) -> JsonObject:
    """A result as Anthropic's block. The flag is never cleared: a tool that worked may have run a failing command."""
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed or None}
