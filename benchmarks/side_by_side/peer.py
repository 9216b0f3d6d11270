"""Installs agentsview, and keeps it away from the network and from the user's own files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.processes import redis_program

REQUIREMENT = "agentsview==0.46.1"

_ISOLATED = "BENCHMARK_IS_ISOLATED"


def install(folder: Path) -> Path:
    """Gives the Go program itself, so that its start is timed without the package's Python launcher."""
    uv = shutil.which("uv")
    pip = [uv, "pip", "install", "--python", sys.executable] if uv else [sys.executable, "-m", "pip", "install"]
    if subprocess.call([*pip, "--quiet", "--no-deps", "--target", str(folder), REQUIREMENT]):
        raise SystemExit(f"cannot install {REQUIREMENT}: give --agentsview PROGRAM, or --only followspot")
    return folder / "agentsview" / "bin" / "agentsview"


def is_isolated() -> bool:
    return _ISOLATED in os.environ


def run_isolated(arguments: list[str], home: Path) -> int:
    """Runs the benchmark again with nothing of this environment, in a network that has only its own loopback."""
    path = os.pathsep.join([str(redis_program().parent), "/usr/sbin", "/usr/bin", "/sbin", "/bin"])
    if not (shutil.which("unshare", path=path) and shutil.which("ip", path=path)):
        raise SystemExit("a private network for agentsview needs Linux, `unshare` and `ip`: or give --only followspot")
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return subprocess.call(
        [*unshare, *with_loopback, sys.executable, "-m", __package__, *arguments],
        env={"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", _ISOLATED: "1"},
    )
