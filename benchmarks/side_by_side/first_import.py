"""The stage of a first import: from the launch until every action is stored with its result."""

import os
import shutil
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.side_by_side.comparison import Figure, ProductAt
from benchmarks.transcripts import write_history


def measure(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    for sessions in options.sessions:
        history, actions = folder.parent / f"history-{sessions}", sessions * options.actions
        if not history.exists():
            write_history(history, sessions, options.actions)
        took, cpu, peak_mb = _import(product_at, history, folder / str(sessions), actions)
        title = f"Import of {sessions} × {options.actions} actions"
        yield Figure(f"{title}, from launch", 2 * actions / took, "events/s")
        yield Figure(f"{title}, CPU", cpu, "time")
        yield Figure(f"{title}, peak memory", peak_mb, "MB")


def _import(product_at: ProductAt, history: Path, home: Path, actions: int) -> tuple[float, float, float]:
    """Gives the seconds that it took, its CPU, and its peak memory."""
    shutil.copytree(history, home, copy_function=os.link)
    os.sync()  # or writing the transcripts out would slow whichever product comes first
    with product_at(home) as product:
        product.wait_for_actions(actions)
        took, usage = time.monotonic() - product.launched, product.usage()
    shutil.rmtree(home)
    return took, usage.cpu, product.peak_memory_mb
