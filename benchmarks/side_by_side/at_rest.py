"""The stage of a first start with no transcripts, and of doing nothing after it."""

import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.side_by_side.comparison import Figure, ProductAt

_SETTLING = 2


def measure(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    walls, cpus = [], []
    for run in range(options.repeats):
        with product_at(_new_home(folder / str(run))) as product:
            walls.append(time.monotonic() - product.launched)
            cpus.append(product.usage().cpu)
    yield Figure(f"Start, median of {options.repeats}", statistics.median(walls), "time")
    yield Figure("Start, CPU", statistics.median(cpus), "time")

    with product_at(_new_home(folder / "idle")) as product:
        time.sleep(_SETTLING)
        before = product.usage()
        time.sleep(options.idle)
        after = product.usage()
    yield Figure("Idle memory, all processes", after.memory_mb, "MB")
    yield Figure(f"Idle CPU over {options.idle:g} s, of one core", 100 * (after.cpu - before.cpu) / options.idle, "%")


def _new_home(home: Path) -> Path:
    (home / ".claude" / "projects").mkdir(parents=True)
    return home
