"""What a stage is given and what it gives, and the table of it all."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from benchmarks.figures import milliseconds, print_table
from benchmarks.side_by_side.products import Product

Unit = Literal["time", "events/s", "MB", "kB", "%", ""]
"""A figure with no unit is a count, and neither more nor less is better."""


class Figure(NamedTuple):
    measure: str
    value: float
    unit: Unit

    def __str__(self) -> str:
        if self.unit == "time":
            return milliseconds(self.value) if self.value < 1 else f"{self.value:.2f} s"
        if not self.unit:
            return f"{self.value:,.0f}"
        return f"{self.value:,.{1 if self.value < 100 else 0}f} {self.unit}"


ProductAt = Callable[[Path], Product]
"""Makes the product for a home folder."""

Stage = Callable[[ProductAt, Path, Namespace], Iterator[Figure]]
"""It is given an empty folder of its own. What all products share goes beside that."""


def print_comparison(figures: dict[str, list[Figure]]) -> None:
    """`figures` has a list for each product, followspot's first."""
    by_measure = [_medians(own) for own in figures.values()]
    compared = len(figures) > 1
    rows = []
    for measure in by_measure[0]:
        found = [own.get(measure) for own in by_measure]
        rows.append([measure, *(figure or "not shown" for figure in found), *([_lead(*found)] if compared else [])])
    print_table(["Measure", *figures, *(["Times better"] if compared else [])], rows)


def _medians(figures: list[Figure]) -> dict[str, Figure]:
    """By measure, over the runs that gave it."""
    return {
        figure.measure: figure._replace(value=median(one.value for one in figures if one.measure == figure.measure))
        for figure in figures
    }


def _lead(ours: Figure, theirs: Figure | None) -> str:
    if not (theirs and theirs.value and ours.value and ours.unit):
        return ""
    return f"{ours.value / theirs.value if ours.unit == 'events/s' else theirs.value / ours.value:,.1f}"
