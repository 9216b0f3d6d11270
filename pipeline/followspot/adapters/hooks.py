"""Agents' hook payloads. They add only what the agents' files lack: permission prompts and session ends.

Calls and results are left to the files, which alone always have the exit code.
"""

from collections.abc import Callable

from followspot.adapters import fields
from followspot.adapters.validation import validate
from followspot.errors import BadRecord
from followspot.events import Event, SessionEnd, SessionInfo, ToolProgress
from followspot.util import jsontext
from followspot.util.jsontext import JsonObject
from followspot.util.text import decoded

_PERMISSION_NOTICES = ("permission_prompt", "ToolPermission")


def _named_hook(payload: JsonObject) -> Event | None:
    """Claude Code's shape, which Codex and Gemini CLI share. A subagent's session is known by its `agent_id`."""
    name, session_id = _required(payload, "hook_event_name"), _required(payload, "session_id")
    session_id = fields.text(payload.get("agent_id")) or session_id
    is_notice = name == "Notification" and payload.get("notification_type") in _PERMISSION_NOTICES
    if name == "PermissionRequest" or is_notice:
        return ToolProgress(session_id=session_id, call_id=fields.text(payload.get("tool_use_id")), waiting=True)
    return SessionEnd(session_id=session_id) if name == "SessionEnd" else None


def _opencode_event(payload: JsonObject) -> Event | None:
    """An event of OpenCode's, bare or under `event`. `session.ended` is our plugin's own: OpenCode has none."""
    event = fields.mapping(payload.get("event")) or payload
    name, about = event.get("type"), fields.mapping(event.get("properties"))
    if name in ("permission.asked", "permission.replied"):
        call_id, waiting = fields.text(fields.mapping(about.get("tool")).get("callID")), name == "permission.asked"
        return ToolProgress(session_id=_required(about, "sessionID"), call_id=call_id, waiting=waiting)
    return SessionEnd(session_id=_required(about, "sessionID")) if name == "session.ended" else None


AGENTS: dict[str, Callable[[JsonObject], Event | None]] = {
    "claude-code": _named_hook,
    "codex": _named_hook,
    "gemini-cli": _named_hook,
    "opencode": _opencode_event,
}


def read_hook(agent: str, body: bytes) -> list[Event]:
    """No events for a hook that tells nothing new. Raises BadRecord."""
    payload = jsontext.parse(decoded(body))
    if not isinstance(payload, dict):
        raise BadRecord("a hook's payload is a JSON object")
    event = AGENTS[agent](payload)
    if event is None:
        return []
    validate(event)
    return [SessionInfo(session_id=event.session_id, id="hook", agent=agent), event]


def _required(record: JsonObject, name: str) -> str:
    value = fields.identifier(record.get(name))
    if value is None:
        raise BadRecord(f"the payload has no `{name}`")
    return value
