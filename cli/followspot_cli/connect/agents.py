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
from typing import Any, NamedTuple

from followspot.errors import FollowspotError
from followspot_cli.config.settings import expanded
from followspot_cli.connect.changes import Change, content_of
from followspot_cli.connect.json_file import JsonFile

_SIGNATURE = b"Installed by `followspot connect"
_SCRIPT = "hooks/followspot-hook.py"
_NEVER_FAILING = " || true"

Hooks = dict[str, dict[str, Any] | None]
"""Our hook under each of an agent's events, with None where there is to be none."""


class Wanted(NamedTuple):
    """What a connection is to be."""

    folder: Path | None
    """Where the server's address and the token are. None removes the connection."""
    gate: bool = False


class HookedAgent(NamedTuple):
    """An agent whose settings list hooks in the form that Claude Code's do."""

    variable: str
    """Names its folder."""
    usual_folder: str
    settings: str
    stop_event: str
    reported_events: tuple[str, ...] = ()
    variable_names_home: bool = False

    def folder(self, home: Path, environ: Mapping[str, str]) -> Path:
        if not (named := environ.get(self.variable)):
            return home / self.usual_folder
        return expanded(named) / self.usual_folder if self.variable_names_home else expanded(named)

    def changes(self, home: Path, environ: Mapping[str, str], wanted: Wanted) -> list[Change]:
        if not self.reported_events:
            _require_gate(wanted)
        script, settings = (self.folder(home, environ) / name for name in (_SCRIPT, self.settings))
        before = content_of(settings)
        try:
            saved = JsonFile(before or b"")
            old = saved.value.get("hooks")
            new = _with_hooks({} if old is None else old, self._hooks(script, wanted))
        except (ValueError, RecursionError) as error:
            raise FollowspotError(f"{settings} cannot be read as settings, so nothing was changed: {error}") from None
        after = before if new == (old or {}) else saved.with_member("hooks", new or None)
        return [_own_file(script, _packaged("hook.py") if wanted.folder else None), Change(settings, before, after)]

    def _hooks(self, script: Path, wanted: Wanted) -> Hooks:
        if wanted.folder is None:
            return dict.fromkeys((*self.reported_events, self.stop_event))
        hooks: Hooks = dict.fromkeys(self.reported_events, _hook(script, wanted.folder) | {"async": True})
        return hooks | {self.stop_event: _hook(script, wanted.folder, "gate") if wanted.gate else None}


_CLAUDE_CODE = HookedAgent("CLAUDE_CONFIG_DIR", ".claude", "settings.json", "Stop", ("PermissionRequest", "SessionEnd"))


def installed_hook(home: Path, environ: Mapping[str, str]) -> str | None:
    """The command of our hook in Claude Code's settings, without the ending that hides its failure."""
    with suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
        hooks = JsonFile((_CLAUDE_CODE.folder(home, environ) / _CLAUDE_CODE.settings).read_bytes()).value["hooks"]
        commands = [entry["command"] for group in hooks[_CLAUDE_CODE.reported_events[0]] for entry in _ours_in(group)]
        return str(commands[0]).removesuffix(_NEVER_FAILING)
    return None


def _require_gate(wanted: Wanted) -> None:
    if wanted.folder and not wanted.gate:
        raise FollowspotError("this agent is followed with no hook; only --gate adds anything")


def _hook(script: Path, folder: Path, *job: str) -> dict[str, Any]:
    return {"type": "command", "command": _command(script, folder, *job)}


def _command(script: Path, folder: Path, *job: str) -> str:
    """Runs the script with this Python, or, once an upgrade has moved that, with the one on PATH."""
    python = shlex.quote(Path(sys.executable).resolve().as_posix())  # a virtual environment may be a passing one
    arguments = shlex.join(["-I", "-S", script.as_posix(), folder.as_posix(), *job])
    return f'"$(command -v {python} || echo python3)" {arguments}{_NEVER_FAILING}'


def _with_hooks(hooks: Any, ours: Hooks) -> dict[str, Any]:
    """The person's hooks, with ours once under each event that is to have one."""
    if not isinstance(hooks, dict):
        raise ValueError("`hooks` is not an object")
    changed = dict(hooks)
    for event, hook in ours.items():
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
            return [one for one in entries if isinstance(one, dict) and _SCRIPT in str(one.get("command"))]
    return []


def _without_ours(group: Any) -> list[Any]:
    if not (ours := _ours_in(group)):
        return [group]
    others = [entry for entry in group["hooks"] if entry not in ours]
    return [group | {"hooks": others}] if others else []


def _copilot(home: Path, environ: Mapping[str, str], wanted: Wanted) -> list[Change]:
    """The changes for Copilot. It reads every file in its folder of hooks, so ours has one to itself."""
    _require_gate(wanted)
    script = expanded(environ.get("COPILOT_HOME") or str(home / ".copilot")) / _SCRIPT
    listing = script.with_suffix(".json")
    if wanted.folder is None:
        return [_own_file(script, None), Change.to(listing, None)]
    hooks = {"agentStop": [{"type": "command", "bash": _command(script, wanted.folder, "gate")}]}
    content = json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"
    return [_own_file(script, _packaged("hook.py")), Change.to(listing, content.encode())]


def _opencode(home: Path, environ: Mapping[str, str], wanted: Wanted) -> list[Change]:
    if wanted.gate:
        raise FollowspotError("OpenCode has no hook that can send it back, so it cannot have --gate")
    usual = Path(environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    config = expanded(environ.get("OPENCODE_CONFIG_DIR") or str(usual))
    plugin = _packaged("opencode_plugin.js").replace(b'"FOLDER"', json.dumps(str(wanted.folder)).encode())
    return [_own_file(config / "plugins" / "followspot.js", plugin if wanted.folder else None)]


def _own_file(path: Path, content: bytes | None) -> Change:
    change = Change.to(path, content)
    if change.before and _SIGNATURE not in change.before:
        raise FollowspotError(f"followspot did not write {path}, so nothing was changed: move that file away first")
    return change


def _packaged(name: str) -> bytes:
    return files(__package__).joinpath(name).read_bytes()


AGENTS: dict[str, Callable[[Path, Mapping[str, str], Wanted], list[Change]]] = {
    "claude-code": _CLAUDE_CODE.changes,
    "codex": HookedAgent("CODEX_HOME", ".codex", "hooks.json", "Stop").changes,
    "copilot": _copilot,
    "gemini-cli": HookedAgent(
        "GEMINI_CLI_HOME", ".gemini", "settings.json", "AfterAgent", variable_names_home=True
    ).changes,
    "opencode": _opencode,
    "qwen-code": HookedAgent("QWEN_HOME", ".qwen", "settings.json", "Stop").changes,
}
"""Each takes the home and the environment, and gives the changes to its files."""
