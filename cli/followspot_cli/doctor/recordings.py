"""Reads an agent's newest recordings, to notice a version of it whose calls or exit codes cannot be read."""

import heapq
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from followspot.fold.replay import Replay
from followspot.rows import BlindSpot
from followspot.sources.files.discovery import Root
from followspot.sources.inputs import Inputs, Unreadable
from followspot_cli.doctor.findings import Finding

_NEWEST_FILES = 3
_CHUNKS = 4
"""Of about a megabyte each. A database gives its newest sessions first."""
_UPGRADE = "The agent's format may have changed. Upgrade followspot, and report it if this stays."
_NO_PROOF = "A command may have failed although nothing is red."
_FINDINGS: dict[BlindSpot, Finding] = {
    "unread_calls": Finding("problem", "has tool calls that could not be read", _UPGRADE),
    "no_exit_codes": Finding("note", "has no exit code for any command", _NO_PROOF),
    "unrecorded_commands": Finding("note", "lacks the exit codes of commands that scripts ran", _NO_PROOF),
}


def blind_spots(root: Root) -> Iterator[Finding]:
    """Yields a finding for each kind of blind spot, with the newest file that has it."""
    found: dict[BlindSpot, Path] = {}
    for path in heapq.nlargest(_NEWEST_FILES, root.files(), key=_modified):
        replay = Replay()
        with suppress(Unreadable):  # a running server tells what it skips
            for chunk in islice(Inputs([str(path)]), _CHUNKS):
                replay.take(chunk.reading.events, time.time())
        for session in replay.sessions.values():
            if session.row.blind_spot:
                found.setdefault(session.row.blind_spot, path)
    for spot, path in found.items():
        yield _FINDINGS[spot]._replace(fact=f"{path} {_FINDINGS[spot].fact}")


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
