"""How many cores this process may use. `os.cpu_count()` gives the host's, whatever a container's limit."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""Of cgroups version 2 and version 1. Each gives a quota and then its period."""


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # without a limit, the quota is "max" or -1
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores
