"""Tells a git worktree's repository from its path, for the layouts that agents and editors use."""

import re

_IN_A_SHARED_FOLDER = re.compile(r"/(?:\.codex/worktrees/[^/]+|\.cursor/worktrees|conductor/workspaces)/([^/]+)(?:/|$)")
_BY_THE_CHECKOUT = re.compile(r"(?:/\.(?:claude|gemini|qwen|kilo)/|/?\.|-)worktrees/[^/]")


def repository_of(folder: str) -> str | None:
    """Returns the main checkout's folder, or else the repository's name. None if the path shows no worktree."""
    path = folder.replace("\\", "/")
    if shared := _IN_A_SHARED_FOLDER.search(path):
        return shared[1]
    found = _BY_THE_CHECKOUT.search(path)
    return (folder[: found.start()] or None) if found else None
