"""Reads what agents' hooks post. They add only what the agents' files lack: permission prompts and session ends.

Calls and results are left to the files, which alone always have the exit code.
"""

from followspot.adapters.registry import ADAPTERS
from followspot.adapters.validation import validate
from followspot.errors import BadRecord
from followspot.events import Event, SessionInfo
from followspot.util import jsontext
from followspot.util.text import decoded

AGENTS = {adapter.name: adapter.hook for adapter in ADAPTERS if adapter.hook}
"""The hook reader of each agent that has one."""


def read_hook(agent: str, body: bytes) -> list[Event]:
    """Returns the events of a payload, and none for a hook that tells nothing new. Raises BadRecord."""
    payload = jsontext.parse(decoded(body))
    if not isinstance(payload, dict):
        raise BadRecord("a hook's payload is a JSON object")
    event = AGENTS[agent](payload)
    if event is None:
        return []
    validate(event)
    return [SessionInfo(session_id=event.session_id, id="hook", agent=agent), event]
