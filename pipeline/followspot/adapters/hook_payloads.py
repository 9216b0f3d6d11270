"""The hook payload that Claude Code defined, and that other agents have taken over."""

from followspot.adapters import fields
from followspot.errors import BadRecord
from followspot.events import Event, SessionEnd, ToolProgress
from followspot.util.jsontext import JsonObject

_PERMISSION_NOTICES = ("permission_prompt", "ToolPermission")


def named_hook(payload: JsonObject) -> Event | None:
    """Reads a payload with a `hook_event_name`. A subagent's session is known by its `agent_id`."""
    name, session_id = required(payload, "hook_event_name"), required(payload, "session_id")
    session_id = fields.text(payload.get("agent_id")) or session_id
    is_notice = name == "Notification" and payload.get("notification_type") in _PERMISSION_NOTICES
    if name == "PermissionRequest" or is_notice:
        return ToolProgress(session_id=session_id, call_id=fields.text(payload.get("tool_use_id")), waiting=True)
    return SessionEnd(session_id=session_id) if name == "SessionEnd" else None


def required(payload: JsonObject, name: str) -> str:
    """Returns an id or a name that the payload must have. Raises BadRecord."""
    value = fields.identifier(payload.get(name))
    if value is None:
        raise BadRecord(f"the payload has no `{name}`")
    return value
