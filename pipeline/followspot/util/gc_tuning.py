"""How the garbage collector runs in a process that lives long."""

import gc


def tune_gc(*, serves_sockets: bool = True) -> None:
    """Importing, reading and folding make few cycles or none, so there the collector would search in vain."""
    gc.set_threshold(20_000 if serves_sockets else 500_000, 5, 5)


def freeze_heap() -> None:
    """What start-up made will stay, and need never be searched."""
    gc.freeze()
