"""Normalises paths, so that each file has one spelling. Windows paths are understood on any host."""

import ntpath
import posixpath
import re

from followspot.util.caching import cached_if_short

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_GIT_BASH_DRIVE = re.compile(r"\A/([A-Za-z])/")
_LONG_FORM = re.compile(r"\A\\\\\?\\(?=[A-Za-z]:\\)")


def is_windows(path: str) -> bool:
    return _WINDOWS_ROOT.match(path) is not None


@cached_if_short
def resolve(path: str, folder: str | None) -> str:
    """`path` as seen from `folder`, with `.` and `..` collapsed. It stays relative while the folder is unknown."""
    if folder and is_windows(folder):
        path = _GIT_BASH_DRIVE.sub(r"\1:/", path)
    rooted = is_windows(path) or path.startswith(("/", "~/"))
    if folder and not rooted:
        path = ntpath.join(folder, path) if is_windows(folder) else posixpath.join(folder, path)
    if is_windows(path):
        path = ntpath.normpath(_LONG_FORM.sub("", path))
        return path[0].upper() + path[1:]
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def identity(resolved: str) -> str:
    """The key of a resolved path, in lower case for Windows, which ignores case."""
    return resolved.lower() if is_windows(resolved) else resolved


def relative(resolved: str, folder: str | None) -> str | None:
    """The path from the folder to a file under it, with forward slashes. None for a file elsewhere."""
    if not (is_windows(resolved) or resolved.startswith(("/", "~/"))):
        return None if resolved.split("/")[0] in (".", "..") else resolved
    if folder is None:
        return None
    separator = "\\" if is_windows(resolved) else "/"
    base = resolve(folder, None).rstrip(separator) + separator
    return (
        resolved[len(base) :].replace(separator, "/") or None if identity(resolved).startswith(identity(base)) else None
    )
