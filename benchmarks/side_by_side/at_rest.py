"""The stages of a first start with no transcripts, and of doing nothing after it."""

import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.side_by_side.comparison import Figure, ProductAt

_SETTLING = 2


def measure_start(product_at: ProductAt, folder: Path, _: Namespace) -> Iterator[Figure]:
    with product_at(_new_home(folder)) as product:
        took, usage = time.monotonic() - product.launched, product.usage()
    yield Figure("Start", took, "time")
    yield Figure("Start, CPU", usage.cpu, "time")


def measure_idle(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    with product_at(_new_home(folder)) as product:
        time.sleep(_SETTLING)
        before = product.usage()
        time.sleep(options.idle)
        after = product.usage()
    yield Figure("Idle memory, all processes", after.memory_mb, "MB")
    yield Figure(f"Idle CPU over {options.idle:g} s, of one core", 100 * (after.cpu - before.cpu) / options.idle, "%")


def _new_home(home: Path) -> Path:
    (home / ".claude" / "projects").mkdir(parents=True)
    return home
