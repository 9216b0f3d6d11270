"""Reads and packs history in a child process, so that a large import has a second core and leaves no memory behind."""

import os
import sys
from collections.abc import Callable
from functools import partial

from followspot.child import Child
from followspot.sources.ports import Packer, Parcel
from followspot.sources.reader import Step
from followspot.sources.readers import Order, Readers

_FILES_UNDER_WAY = 8
_NICENESS = 5


def packed_step(readers: Readers, pack: Packer[Parcel], order: Order) -> tuple[Step, Parcel | None]:
    """The step's events, if it has any, are moved to the parcel. Raises OSError."""
    step = readers.step(order)
    events, step.reading.events = step.reading.events, []
    return step, pack(events) if events else None


class Importer(Child[Order, tuple[Step, Parcel | None]]):
    """Answers as `packed_step` does."""

    def __init__(self, pack: Packer[Parcel]) -> None:
        super().__init__("importer", partial(_set_up, pack))


def _set_up(pack: Packer[Parcel]) -> Callable[[Order], tuple[Step, Parcel | None]]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    return partial(packed_step, Readers(_FILES_UNDER_WAY), pack)
