"""Garbage collector settings for long-running processes."""

import gc


def tune_gc(*, serves_sockets: bool = True) -> None:
    """Makes collections rarer, since parsing and folding create few cycles."""
    gc.set_threshold(20_000 if serves_sockets else 500_000, 5, 5)


def freeze_heap() -> None:
    """Exempts the objects made at start-up from future collections."""
    gc.freeze()
