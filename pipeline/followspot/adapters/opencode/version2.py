"""Restates OpenCode 2's messages and tool parts in the shapes of OpenCode 1, so that one reader serves both."""

from followspot.adapters import fields
from followspot.util.jsontext import JsonObject, objects_in

_TO_A_SUBAGENT = "You are a subagent spawned by another session.\n"


def restated(message: JsonObject) -> JsonObject:
    """Returns a message as `{info, parts}`. One of OpenCode 1 is returned as it is."""
    kind, message_id = message.get("type"), fields.text(message.get("id"))
    if "info" in message or kind is None:
        return message
    times, model = fields.mapping(message.get("time")), fields.mapping(message.get("model"))
    info = message | {"role": "assistant", "modelID": model.get("id")}
    at_once = {"time": times | {"completed": times.get("created")}}
    content: list[JsonObject] = []
    match kind:
        case "assistant":
            content = _content(objects_in(message.get("content")), has_streamed="streamed" in times)
        case "idle":
            info |= at_once | {"finish": "stop"}
        case "compaction" if message.get("status") == "completed":
            info |= at_once | {"summary": True}
            content = [{"type": "text", "text": message.get("summary") or "Conversation compacted"}]
        case "user":
            info["role"] = "user"
            content = [{"type": "text", "text": fields.words(message.get("text")).removeprefix(_TO_A_SUBAGENT)}]
        case _:  # a notice, a skill, or a command that the person ran
            info["role"] = "user"
            text = message.get("text") or message.get("command")
            content = [{"type": "text", "text": text, "synthetic": True, "metadata": message.get("metadata")}]
    earlier_ids = fields.mapping(message.get("part_ids"))
    unused = {kind: iter(fields.words(ids).split()) for kind, ids in earlier_ids.items()}
    for place, part in enumerate(content):
        part["id"] = next(unused.get(fields.words(part.get("type")), iter(())), message_id and f"{message_id}:{place}")
    return {"info": info, "parts": content}


def restated_part(part: JsonObject) -> JsonObject:
    """Returns a part of `run --format json`, where OpenCode 2 has moved a call's id, content and metadata."""
    if "partID" not in part:
        return part
    state = fields.mapping(part.get("state"))
    moved = fields.mapping(state.get("metadata"))
    state = state | {"metadata": moved.get("metadata"), "content": moved.get("content")}
    return part | {"id": part["partID"], "callID": part.get("id"), "state": state}


def _content(items: list[JsonObject], *, has_streamed: bool) -> list[JsonObject]:
    """A text is whole once anything follows it. The reply itself is complete only after its calls have run."""
    parts = []
    for place, item in enumerate(items, 1):
        times = fields.mapping(item.get("time"))
        span = {"start": times.get("created"), "end": times.get("completed")}
        if item.get("type") == "tool":
            state = fields.mapping(item.get("state")) | {"time": span}
            parts.append({"type": "tool", "tool": item.get("name"), "callID": item.get("id"), "state": state})
        else:
            parts.append(item | {"time": span if has_streamed or place < len(items) else None})
    return parts
