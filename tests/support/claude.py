"""Records as Claude Code writes them. Each has a uuid made from its content, so an equal record is a replay."""

import json
import uuid

SESSION = "session-1"


def record(kind, **fields):
    whole = {"type": kind, "parentUuid": None, "sessionId": SESSION, "cwd": "/srv/shop"} | fields
    return {"uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(whole)))} | whole


def prompt(content, **more):
    return record("user", message={"role": "user", "content": content}, **more)


def reply(*blocks, message_id="msg-1", stop_reason=None, usage=None, **more):
    message = {"id": message_id, "role": "assistant", "model": "test-model", "content": list(blocks)}
    return record("assistant", message=message | {"stop_reason": stop_reason, "usage": usage}, **more)


def says(text, stop_reason="end_turn", **more):
    return reply({"type": "text", "text": text}, stop_reason=stop_reason, **more)


def calls(call_id, tool, arguments, **more):
    return reply({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, **more)


def answer(call_id, content, detail=None, is_error=False, **more):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
    return prompt([block], toolUseResult=detail, **more)


def bash(call_id, command="pytest", code=0, output="done", **more):
    """A call and its result."""
    text = f"Exit code {code}\n{output}" if code else output
    detail = f"Error: {text}" if code else {"stdout": output, "stderr": "", "interrupted": False}
    return [calls(call_id, "Bash", {"command": command}, **more), answer(call_id, text, detail, bool(code), **more)]


def streamed(*records):
    """The same records as `--output-format stream-json` prints them."""
    names = {"sessionId": "session_id", "toolUseResult": "tool_use_result"}
    return [{names.get(key, key): value for key, value in one.items() if key != "parentUuid"} for one in records]
