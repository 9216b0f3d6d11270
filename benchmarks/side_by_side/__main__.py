"""Measures followspot and agentsview on the same transcripts, in about a quarter of an hour.

agentsview is installed from PyPI into a scratch folder, and the run then goes on in a private network (Linux).
Stages: start, idle, import (generated transcripts), real (the import and search of --transcripts),
latency (a line to a client and to the screen), and open and long (5,000 actions).
Paces: a command every 6 s (sparse), every second (busy), or ten a second (rapid).
"""

import argparse
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.side_by_side import at_rest, first_import, following, peer, real_history
from benchmarks.side_by_side.comparison import Figure, ProductAt, Stage, print_comparison
from benchmarks.side_by_side.products import Agentsview, Followspot

_STAGES: dict[str, Stage] = {
    "start": at_rest.measure_start,
    "idle": at_rest.measure_idle,
    "import": first_import.measure,
    "real": real_history.measure,
    "latency": following.measure_latency,
    "open": following.measure_opening,
    "long": following.measure_long_session,
}
_REPEATED = ("start", "import", "real", "open")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.transcripts and not any(options.transcripts.rglob("*.jsonl")):
        parser.error(f"there are no *.jsonl files under {options.transcripts}")
    if not options.transcripts and "real" in (options.stages or ()):
        parser.error("the stage `real` needs --transcripts")
    options.stages = options.stages or [stage for stage in _STAGES if options.transcripts or stage != "real"]
    products: dict[str, ProductAt] = {
        "followspot": partial(Followspot, options.followspot),
        "agentsview": partial(Agentsview, options.agentsview),
    }
    if options.only:
        products = {options.only: products[options.only]}
    with tempfile.TemporaryDirectory(prefix="side-by-side-") as scratch:
        if "agentsview" in products and not peer.is_isolated():
            program = (options.agentsview or peer.install(Path(scratch, "peer"))).absolute()
            return peer.run_isolated([*sys.argv[1:], "--agentsview", str(program)], Path(scratch))
        _compare(products, Path(scratch), options)
    return 0


def _compare(products: dict[str, ProductAt], scratch: Path, options: argparse.Namespace) -> None:
    figures: dict[str, list[Figure]] = {name: [] for name in products}
    for stage in options.stages:
        # They take turns, so that a slow spell of the machine falls on both.
        for name, product_at in [*products.items()] * (options.repeats if stage in _REPEATED else 1):
            folder, began = Path(tempfile.mkdtemp(dir=scratch)), time.monotonic()
            figures[name] += _STAGES[stage](product_at, folder, options)
            took, load = time.monotonic() - began, os.getloadavg()[0]
            print(f"{stage}: {name} done in {took:.0f} s, at load {load:.1f}", file=sys.stderr)
    print_comparison(figures)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.side_by_side", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", choices=["followspot", "agentsview"], help="measure one product")
    add("--followspot", type=Path, metavar="PROGRAM", help="use this installed one, and not the checkout")
    add("--agentsview", type=Path, metavar="PROGRAM", help=f"use this, and do not install {peer.REQUIREMENT}")
    add("--stages", nargs="+", choices=_STAGES, help="default: all, and real only with --transcripts")
    add("--transcripts", type=Path, metavar="FOLDER", help="real ones, laid out as in ~/.claude/projects")
    add("--phrases", nargs="+", default=["no such file"], metavar="TEXT", help="to find in their output (no such file)")
    add("--paces", nargs="+", choices=following.PACES, default=list(following.PACES), help="default: all")
    add("--share", type=float, default=1, help="append this share of the usual number of commands (1)")
    add("--sessions", nargs="+", type=int, default=[60, 200], metavar="N", help="sessions in each import (60 200)")
    add("--actions", type=int, default=500, metavar="N", help="actions in each imported session (500)")
    add("--long", type=int, default=5000, metavar="N", help="actions in the long session (5000)")
    add("--repeats", type=int, default=5, metavar="N", help="runs of start, the imports and open, for a median (5)")
    add("--idle", type=float, default=10, metavar="SECONDS", help="how long to watch it idle (10)")
    return parser


if __name__ == "__main__":
    sys.exit(main())
