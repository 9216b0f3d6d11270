"""Reads what our OpenCode plugin posts."""

from followspot.adapters import fields
from followspot.adapters.hook_payloads import required
from followspot.events import Event, SessionEnd, ToolProgress
from followspot.util.jsontext import JsonObject


def plugin_event(payload: JsonObject) -> Event | None:
    """Reads an event of OpenCode's, bare or under `event`. `session.ended` is our plugin's own: OpenCode has none."""
    event = fields.mapping(payload.get("event")) or payload
    name, about = event.get("type"), fields.mapping(event.get("properties"))
    if name in ("permission.asked", "permission.replied"):
        call_id, waiting = fields.text(fields.mapping(about.get("tool")).get("callID")), name == "permission.asked"
        return ToolProgress(session_id=required(about, "sessionID"), call_id=call_id, waiting=waiting)
    return SessionEnd(session_id=required(about, "sessionID")) if name == "session.ended" else None
