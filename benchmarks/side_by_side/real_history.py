"""The stage of real transcripts: their first import until all are listed, the memory that it takes, and searches."""

import os
import shutil
import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.side_by_side.comparison import Figure, ProductAt
from benchmarks.side_by_side.products import Product

_DAY = 24 * 60 * 60
_REST = 10
_SEARCHES = 3
_MOST_HITS = 50
_NOWHERE = "a phrase that no transcript has"


def measure(product_at: ProductAt, folder: Path, options: Namespace) -> Iterator[Figure]:
    history = folder.parent / "real-history"
    if not history.exists():
        _copy_as_old(options.transcripts, history / ".claude" / "projects")
    sizes = [path.stat().st_size for path in history.rglob("*.jsonl")]
    title = f"{len(sizes):,} real transcripts, {sum(sizes) / 1e6:,.0f} MB"
    shutil.copytree(history, folder, copy_function=os.link, dirs_exist_ok=True)
    os.sync()
    with product_at(folder) as product:
        product.wait_for_files(len(sizes))
        yield Figure(f"{title}: from launch until all are listed", time.monotonic() - product.launched, "time")
        yield Figure("Its CPU", product.usage().cpu, "time")
        time.sleep(_REST)
        yield Figure("Its peak memory", product.peak_memory_mb, "MB")
        yield Figure(f"Memory {_REST} s after it", product.usage().memory_mb, "MB")
        yield Figure("Its size on disk", product.stored_bytes() / 1e6, "MB")
        yield Figure("Actions stored with their results", product.finished_actions(), "")
        for phrase in (*options.phrases, _NOWHERE):
            yield from _search(product, phrase)
    shutil.rmtree(folder)


def _copy_as_old(source: Path, target: Path) -> None:
    """Both products take a file that has just changed for a session at work."""
    shutil.copytree(source, target)
    for path in target.rglob("*"):
        os.utime(path, (time.time() - _DAY,) * 2)


def _search(product: Product, phrase: str) -> Iterator[Figure]:
    times = []
    for _ in range(_SEARCHES):
        began = time.monotonic()
        hits = product.search(phrase, _MOST_HITS)
        times.append(time.monotonic() - began)
    yield Figure(f"Search for `{phrase}`", statistics.median(times), "time")
    yield Figure(f"Hits for `{phrase}`, of at most {_MOST_HITS}", hits, "")
