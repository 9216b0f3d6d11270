"""Writes synthetic work as Claude Code's transcripts, under a scratch home. An action is two tool events."""

import random
import time
import uuid
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import orjson

from benchmarks.workload import ACTIONS_IN_A_TURN, Action, Agent

_SECONDS_A_LINE = 0.2
_CONTEXT_LINES = 3


class Transcript:
    """`id` is the session's. Lines are made first and appended later, so that making them is never timed."""

    def __init__(self, home: Path, name: str, project: str = "shop") -> None:
        self._name, self._random, self._cwd = name, random.Random(name), f"/srv/synthetic/{project}"
        self._agent = Agent(name, self._cwd)
        self._parent: str | None = None
        self._past: float | None = None
        self.id = self._uuid()
        self.path = home / ".claude" / "projects" / self._cwd.replace("/", "-") / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.call_ids: list[str] = []

    def fill(self, actions: int) -> Self:
        """Appends a history that ends just before now."""
        self._past = time.time() - 2.1 * _SECONDS_A_LINE * actions - 1
        lines: list[bytes] = []
        for number in range(actions):
            turn, within = divmod(number, ACTIONS_IN_A_TURN)
            if turn and not within:
                lines.append(self._line("assistant", [{"type": "text", "text": "That step is done."}], "end_turn"))
            if not within:
                lines.append(self._line("user", f"{self._name}: fix the checkout, step {turn + 1}"))
            lines += self.lines(self._agent.act())
        self._past = None
        self.append(*lines)
        return self

    def append(self, *lines: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(b"".join(lines))

    def bash(self, command: str, output: str = "ok", exit_code: int = 0) -> tuple[bytes, bytes]:
        return self.lines(Action("Bash", {"command": command}, output, exit_code))

    def lines(self, action: Action) -> tuple[bytes, bytes]:
        """The call's line and the result's."""
        self.call_ids.append(call_id := f"toolu_{self.id[:8]}_{len(self.call_ids):06d}")
        text = f"Exit code {action.exit_code}\n{action.output}" if action.exit_code else action.output
        use = {"type": "tool_use", "id": call_id, "name": action.tool, "input": action.arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": bool(action.exit_code)}
        detail = f"Error: {text}" if action.exit_code else _detail(action)
        return self._line("assistant", [use]), self._line("user", [result], toolUseResult=detail)

    def _line(self, role: str, content: object, stop_reason: str = "tool_use", **more: object) -> bytes:
        if self._past is not None:
            self._past += _SECONDS_A_LINE
        stamp = datetime.fromtimestamp(self._past or time.time(), UTC).isoformat(timespec="milliseconds")
        parent, self._parent = self._parent, self._uuid()
        message = {"role": role, "content": content}
        if role == "assistant":
            message |= {"id": f"msg_{self._parent[-12:]}", "type": "message", "model": "claude-sonnet-4-5"}
            message |= {"stop_reason": stop_reason, "usage": {"input_tokens": 1200, "output_tokens": 80}}
        record = {
            "parentUuid": parent,
            "isSidechain": False,
            "userType": "external",
            "cwd": self._cwd,
            "sessionId": self.id,
            "version": "2.1.0",
            "gitBranch": "main",
            "type": role,
            "message": message,
            "uuid": self._parent,
            "timestamp": stamp.replace("+00:00", "Z"),
        }
        return orjson.dumps(record | more, option=orjson.OPT_APPEND_NEWLINE)

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))


def write_history(home: Path, sessions: int, actions: int) -> list[Transcript]:
    return [Transcript(home, f"job-{n}", f"project{n % 10}").fill(actions) for n in range(sessions)]


def _detail(action: Action) -> dict[str, Any]:
    """What Claude Code records beside the text that the model is given."""
    if action.after is None:
        return {"stdout": action.output, "stderr": "", "interrupted": False, "isImage": False}
    arguments, file = action.arguments, {"filePath": action.arguments["file_path"]}
    if action.tool == "Read":
        lines = action.after.count("\n")
        file |= {"content": action.after, "numLines": lines, "startLine": 1, "totalLines": lines}
        return {"type": "text", "file": file}
    patch = [_hunk(action.before, action.after)] if action.before else []
    file |= {"originalFile": action.before, "structuredPatch": patch}
    if action.tool == "Edit":
        return file | {"oldString": arguments["old_string"], "newString": arguments["new_string"]}
    return file | {"type": "update" if action.before else "create", "content": action.after}


def _hunk(before: str, after: str) -> dict[str, Any]:
    """For texts that differ in one place."""
    old, new = before.splitlines(), after.splitlines()
    start = _lines_in_common(old, new)
    end = _lines_in_common(old[start:][::-1], new[start:][::-1])
    removed, added = old[start : len(old) - end], new[start : len(new) - end]
    above, below = old[:start][-_CONTEXT_LINES:], old[len(old) - end :][:_CONTEXT_LINES]
    first, context = start - len(above) + 1, len(above) + len(below)
    marked = ((" ", above), ("-", removed), ("+", added), (" ", below))
    return {
        "oldStart": first,
        "oldLines": context + len(removed),
        "newStart": first,
        "newLines": context + len(added),
        "lines": [mark + line for mark, lines in marked for line in lines],
    }


def _lines_in_common(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
