"""Finds a git worktree's repository: from its `.git` file or, if that is gone or elsewhere, from its path."""

import re
from pathlib import PurePath

from followspot.adapters.base import Neighbours

_IN_A_SHARED_FOLDER = re.compile(r"/(?:\.codex/worktrees/[^/]+|\.cursor/worktrees|conductor/workspaces)/([^/]+)(?:/|$)")
_LINK = re.compile(r"gitdir: ((?:/|[A-Za-z]:).{1,4096}?)(?:/\.git|/\.bare)?/worktrees/[^/\n]+\s*")
_BY_THE_CHECKOUT = re.compile(r"(?:/\.(?:claude|gemini|qwen|kilo)/|/?\.|-)worktrees/[^/]")


def repository_of(folder: str, neighbours: Neighbours | None = None) -> str | None:
    """Returns the main checkout's folder, or else the repository's name. None if it is no worktree."""
    path = folder.replace("\\", "/")
    is_local = PurePath(folder).is_absolute() and not path.startswith("//") and "\0" not in path
    if neighbours and is_local and (link := _LINK.fullmatch(neighbours.text(PurePath(folder, ".git")))):
        return str(PurePath(link[1]))
    if shared := _IN_A_SHARED_FOLDER.search(path):
        return shared[1]
    found = _BY_THE_CHECKOUT.search(path)
    return (folder[: found.start()] or None) if found else None
