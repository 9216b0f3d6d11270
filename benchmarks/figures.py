"""Turns samples into figures, and prints them as Markdown."""

import math
import os
import platform
from collections.abc import Iterable, Sequence

import psutil


class WorkNotDone(SystemExit):
    """Ends a benchmark whose figures would describe less work than they claim."""


def verify(what: str, found: float, expected: float) -> None:
    if found != expected:
        raise WorkNotDone(f"the figures are void. {what}: {found:,.0f}, where {expected:,.0f} were expected")


def percentile(samples: Iterable[float], rank: float) -> float:
    """By nearest rank, so that under 100 samples the 99th is the largest."""
    ordered = sorted(samples)
    return ordered[max(0, math.ceil(rank * len(ordered) / 100) - 1)]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With the machine and its load below it: on a busy machine, times mean little."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    load = ", ".join(f"{average:.1f}" for average in os.getloadavg())
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GiB"
    print(f"\n{machine}, {memory}, Python {platform.python_version()}. Load (1, 5, 15 minutes): {load}.\n", flush=True)
