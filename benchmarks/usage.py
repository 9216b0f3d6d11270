"""What a process and all of its descendants use of the machine."""

from contextlib import suppress
from typing import NamedTuple

import psutil

_STORES = ("redis-server", "valkey-server")


class Usage(NamedTuple):
    cpu: float = 0
    """Seconds so far, with those of children that have ended."""
    memory_mb: float = 0
    """Resident sizes added up, so that a page which two processes share counts twice."""
    descriptors: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(own + theirs for own, theirs in zip(self, other, strict=True)))


def process_tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def usage_of(pid: int) -> Usage:
    return sum(own_and_redis_usage(pid), Usage())


def own_and_redis_usage(pid: int) -> tuple[Usage, Usage]:
    own = redis = Usage()
    for process in process_tree(pid):
        with suppress(psutil.NoSuchProcess), process.oneshot():
            usage = Usage(sum(process.cpu_times()[:4]), process.memory_info().rss / 1e6, process.num_fds())
            if process.name() not in _STORES:
                own += usage
            elif psutil.Process(process.ppid()).name() in _STORES:
                redis += usage._replace(descriptors=0)  # the fork that rewrites the journal holds only copies
            else:
                redis += usage
    return own, redis
