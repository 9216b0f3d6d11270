"""Finds a Redis server to run: one on PATH, or else conda-forge's build, fetched once."""

import asyncio
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from followspot.errors import FollowspotError

logger = logging.getLogger(__name__)

_PROGRAMS = ("redis-server", "valkey-server")
_OLDEST = (6, 2)
_PACKAGE = "redis-server >=8,<9"
_FETCH_TIMEOUT = 300


async def find_or_fetch(cache: Path) -> Path:
    if program := installed(cache):
        return program
    logger.info("no redis-server 6.2 or newer is on PATH; fetching conda-forge's build, once, into %s", cache)
    try:
        async with asyncio.timeout(_FETCH_TIMEOUT):
            await _fetch(cache)
    except (FollowspotError, OSError) as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise FollowspotError(
            f"no Redis was found, and fetching one failed ({cause}). "
            "Install it (apt install redis-server, or brew install redis), or give --redis URL"
        ) from None
    return _fetched(cache)


def installed(cache: Path) -> Path | None:
    on_path = (Path(found) for name in _PROGRAMS if (found := shutil.which(name)))
    return next((program for program in (*on_path, _fetched(cache)) if _is_new_enough(program)), None)


def _fetched(cache: Path) -> Path:
    return cache / "redis" / "bin" / "redis-server"


def _is_new_enough(program: Path) -> bool:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    version = re.search(r"v=(\d+)\.(\d+)", said)
    return version is not None and (int(version[1]), int(version[2])) >= _OLDEST


async def _fetch(cache: Path) -> None:
    """In a process of its own, so that the solver's memory is given back. -P keeps the working folder's code out."""
    cache.mkdir(parents=True, exist_ok=True)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, cache, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    try:
        _, complaint = await process.communicate()
    except BaseException:
        process.kill()
        raise
    if not _is_new_enough(_fetched(cache)):
        raise FollowspotError(complaint.decode(errors="replace").strip().rpartition("Error: ")[2])


async def _install(cache: Path) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        downloads, target = Path(scratch, "downloads"), Path(scratch, "redis")
        packages = await rattler.solve(
            ["conda-forge"],
            [_PACKAGE],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, target, cache_dir=downloads, show_progress=False)
        # Moved into place whole, so that a fetch that is cut off leaves nothing half made.
        if not _is_new_enough(_fetched(cache)):
            shutil.rmtree(cache / "redis", ignore_errors=True)
            target.rename(cache / "redis")


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1])))
