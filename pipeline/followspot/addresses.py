"""The paths at which a server offers a session. Ids may hold any character, so they are escaped here."""

from urllib.parse import quote


def session_path(session_id: str, *below: str) -> str:
    """The path of a session, or of something below it, from the root of the API or of the page."""
    return "/".join(["sessions", *map(_escaped, (session_id, *below))])


def page_path(session_id: str, action_id: str | None = None) -> str:
    """The path of the page that shows a session, with this action open."""
    return f"/{session_path(session_id)}" + ("" if action_id is None else f"?action={_escaped(action_id)}")


def _escaped(name: str) -> str:
    """Escapes an id. A client would take a bare `..` for a step up."""
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="", errors="replace")
