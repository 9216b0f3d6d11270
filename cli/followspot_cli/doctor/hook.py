"""The check of Claude Code's hook. It is run here, because under the agent it fails in silence."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from followspot.util.text import decoded
from followspot_cli.connect.agents import installed_hook
from followspot_cli.doctor.findings import Finding

_TRIAL = json.dumps({"hook_event_name": "Trial", "session_id": "trial"}).encode()
_TIMEOUT = 20


def claude_code_hook() -> Iterator[Finding]:
    if (command := installed_hook(Path.home(), os.environ)) is None:
        return
    if failure := _failure_of(command):
        yield Finding("problem", f"claude-code: its hook fails: {failure}", "Run `followspot connect claude-code`.")
    else:
        yield Finding("ok", "claude-code: its hook runs")


def _failure_of(command: str) -> str | None:
    try:
        done = subprocess.run(command, shell=True, input=_TRIAL, capture_output=True, timeout=_TIMEOUT, check=False)
    except subprocess.TimeoutExpired:
        return f"it did not end within {_TIMEOUT} seconds"
    last_line = decoded(done.stderr).strip().rpartition("\n")[2]
    return (last_line or f"it exited with {done.returncode}") if done.returncode else None
