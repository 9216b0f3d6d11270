"""What connecting each agent changes.

Each gets a small program of its own, which goes on working when followspot is moved or removed. It is
told only of a folder, from which it reads the server's address and the ingest token each time.
"""

import json
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from followspot.errors import FollowspotError
from followspot_cli.config.settings import expanded
from followspot_cli.connect.changes import Change, content_of
from followspot_cli.connect.json_file import JsonFile

_SIGNATURE = b"Installed by `followspot connect"
_CLAUDE_CODE_HOOK = "hooks/followspot-hook.py"
_CLAUDE_CODE_EVENTS = ("PermissionRequest", "SessionEnd")
_NEVER_FAILING = " || true"


def installed_hook(home: Path, environ: Mapping[str, str]) -> str | None:
    """The command of our hook in Claude Code's settings, without the ending that hides its failure."""
    with suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
        hooks = JsonFile((_claude_code_folder(home, environ) / "settings.json").read_bytes()).value["hooks"]
        commands = [entry["command"] for group in hooks[_CLAUDE_CODE_EVENTS[0]] for entry in _ours_in(group)]
        return str(commands[0]).removesuffix(_NEVER_FAILING)
    return None


def _claude_code_folder(home: Path, environ: Mapping[str, str]) -> Path:
    return expanded(environ.get("CLAUDE_CONFIG_DIR") or str(home / ".claude"))


def _hook_command(script: Path, folder: Path) -> str:
    """Runs the script with this Python, or, once an upgrade has moved that, with the one on PATH."""
    python = shlex.quote(Path(sys.executable).resolve().as_posix())  # a virtual environment may be a passing one
    arguments = shlex.join(["-I", "-S", script.as_posix(), folder.as_posix()])
    return f'"$(command -v {python} || echo python3)" {arguments}{_NEVER_FAILING}'


def _claude_code(home: Path, environ: Mapping[str, str], folder: Path | None) -> list[Change]:
    config = _claude_code_folder(home, environ)
    script, settings = config / _CLAUDE_CODE_HOOK, config / "settings.json"
    hook = {"type": "command", "command": _hook_command(script, folder), "async": True} if folder else None
    before = content_of(settings)
    try:
        saved = JsonFile(before or b"")
        old = saved.value.get("hooks")
        new = _with_hook({} if old is None else old, hook)
    except (ValueError, RecursionError) as error:
        raise FollowspotError(f"{settings} cannot be read as settings, so nothing was changed: {error}") from None
    after = before if new == (old or {}) else saved.with_member("hooks", new or None)
    return [_own_file(script, _packaged("claude_code_hook.py") if folder else None), Change(settings, before, after)]


def _with_hook(hooks: Any, hook: dict[str, Any] | None) -> dict[str, Any]:
    """The person's hooks, with ours once under each event, or with None nowhere."""
    if not isinstance(hooks, dict):
        raise ValueError("`hooks` is not an object")
    changed = dict(hooks)
    for event in _CLAUDE_CODE_EVENTS:
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"`hooks.{event}` is not a list")
        if [entry for group in groups for entry in _ours_in(group)] == ([hook] if hook else []):
            continue
        changed[event] = [kept for group in groups for kept in _without_ours(group)]
        if hook:
            changed[event].append({"hooks": [hook]})
        elif not changed[event]:
            del changed[event]
    return changed


def _ours_in(group: Any) -> list[Any]:
    match group:
        case {"hooks": list(entries)}:
            return [one for one in entries if isinstance(one, dict) and _CLAUDE_CODE_HOOK in str(one.get("command"))]
    return []


def _without_ours(group: Any) -> list[Any]:
    if not (ours := _ours_in(group)):
        return [group]
    others = [entry for entry in group["hooks"] if entry not in ours]
    return [group | {"hooks": others}] if others else []


def _opencode(home: Path, environ: Mapping[str, str], folder: Path | None) -> list[Change]:
    usual = Path(environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    config = expanded(environ.get("OPENCODE_CONFIG_DIR") or str(usual))
    plugin = _packaged("opencode_plugin.js").replace(b'"FOLDER"', json.dumps(str(folder)).encode())
    return [_own_file(config / "plugins" / "followspot.js", plugin if folder else None)]


def _own_file(path: Path, content: bytes | None) -> Change:
    change = Change.to(path, content)
    if change.before and _SIGNATURE not in change.before:
        raise FollowspotError(f"followspot did not write {path}, so nothing was changed: move that file away first")
    return change


def _packaged(name: str) -> bytes:
    return files(__package__).joinpath(name).read_bytes()


AGENTS: dict[str, Callable[[Path, Mapping[str, str], Path | None], list[Change]]] = {
    "claude-code": _claude_code,
    "opencode": _opencode,
}
"""Each takes the home, the environment and the folder with the address and token, which is None to remove."""
