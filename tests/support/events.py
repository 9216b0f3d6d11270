"""Events as a sender writes them."""

import json


def call(session, call_id, command="pytest", **more):
    event = {"type": "tool_call", "session_id": session, "call_id": call_id, "tool": "bash"}
    return event | {"arguments": {"command": command}} | more


def result(session, call_id, exit_code=0, output="done", **more):
    return {
        "type": "tool_result",
        "session_id": session,
        "call_id": call_id,
        "output": output,
        "exit_code": exit_code,
    } | more


def run(session, call_id, command="pytest", exit_code=0, output="done", **more):
    """A call and its result."""
    return [call(session, call_id, command, **more), result(session, call_id, exit_code, output, **more)]


def use(session, call_id, tool, arguments, output="ok", **more):
    """A call of any tool, and its result, which gets `more`."""
    return [call(session, call_id, tool=tool, arguments=arguments), result(session, call_id, None, output, **more)]


def message(session, text, role="user", **more):
    return {"type": "message", "session_id": session, "role": role, "text": text} | more


def info(session, **fields):
    return {"type": "session", "session_id": session} | fields


def ndjson(*events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()
